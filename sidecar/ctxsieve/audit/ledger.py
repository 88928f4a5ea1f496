"""What went through ctxsieve itself, as one more log to audit."""

import sys

from ctxsieve.agents.sources import Source, from_bytes
from ctxsieve.rpc import Call
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.ledger import LIST_LEDGER, LedgerParams

_COPIES = "copied from the editor"  # the extension's bundles for the clipboard, which no agent sent


def own_ledger(workspace: Workspace, call: Call) -> list[Source]:
    if not (workspace.home / "store").exists():  # and an audit is no reason to create one
        return []
    ledger = call(LIST_LEDGER, LedgerParams(limit=sys.maxsize))
    ledger = ledger.model_copy(
        update={"entries": [entry for entry in ledger.entries if entry.session != _COPIES]}
    )
    return [from_bytes("ledger", ledger.model_dump_json().encode())] if ledger.entries else []
