"""What went through ctxsieve itself."""

import sys

from ctxsieve.agents.sources import Source, from_bytes
from ctxsieve.rpc import Call
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.ledger import LIST_LEDGER, LedgerEntry, LedgerParams, LedgerResult

_COPIES = "copied from the editor"  # the extension's bundles for the clipboard, which no agent sent


def own_entries(workspace: Workspace, call: Call) -> list[LedgerEntry]:
    if not (workspace.home / "store").exists():  # and an audit is no reason to create one
        return []
    ledger = call(LIST_LEDGER, LedgerParams(limit=sys.maxsize))
    return [entry for entry in ledger.entries if entry.session != _COPIES]


def as_log(entries: list[LedgerEntry]) -> list[Source]:
    ledger = LedgerResult(entries=entries)
    return [from_bytes("ledger", ledger.model_dump_json().encode())] if entries else []
