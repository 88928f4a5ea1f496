"""Finds the logs of the agent sessions that ran in a workspace."""

import os
import sys
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from ctxsieve.agents.logs.records import parse, text_lines
from ctxsieve.audit.sources import Source, from_bytes, from_file, opened
from ctxsieve.errors import InputError
from ctxsieve.service import Service
from ctxsieve_protocol.ledger import LIST_LEDGER, LedgerParams

# The variable that moves an agent's folder, its default under the home folder, and its logs there.
PLACES = (
    ("CLAUDE_CONFIG_DIR", ".claude", "projects/**/*.jsonl"),
    ("CODEX_HOME", ".codex", "*sessions/**/rollout-*.jsonl*"),
    ("XDG_DATA_HOME", ".local/share", "opencode/opencode*.db"),
)
_OPENING_LINES = 100
_COPIES = "copied from the editor"  # the extension's bundles for the clipboard, which no agent sent


def discover(roots: Sequence[Path], environ: Mapping[str, str]) -> list[Source]:
    """A log counts when it says that it ran in a root or below: folder names are ambiguous."""
    homes = [_normal(root) for root in roots]

    def wanted(folder: str) -> bool:
        return Path(folder).is_absolute() and any(map(_normal(folder).is_relative_to, homes))

    found: list[Source] = []
    for variable, default, pattern in PLACES:
        for path in sorted(Path(environ.get(variable) or Path.home() / default).glob(pattern)):
            folder = None if path.suffix == ".db" else _working_folder(path)
            if folder is None or wanted(folder):
                found += from_file(path, wanted)
    return found


def own_ledger(service: Service) -> list[Source]:
    if not (service.workspace.home / "store").exists():  # and an audit is no reason to create one
        return []
    ledger = service.call(LIST_LEDGER, LedgerParams(limit=sys.maxsize))
    ledger = ledger.model_copy(
        update={"entries": [entry for entry in ledger.entries if entry.session != _COPIES]}
    )
    return [from_bytes("ledger", ledger.model_dump_json().encode())] if ledger.entries else []


def _normal(folder: str | Path) -> Path:
    return Path(os.path.normcase(os.path.realpath(str(folder).replace("\0", ""))))


def _working_folder(path: Path) -> str | None:
    """None when the file cannot be opened: it may be ours, so the audit names it as skipped."""
    try:
        with opened(path) as stream:
            for record in map(parse, islice(text_lines(stream), _OPENING_LINES)):
                holder = record.get("payload", record) if isinstance(record, dict) else None
                if isinstance(holder, dict) and isinstance(holder.get("cwd"), str):
                    return str(holder["cwd"])
    except InputError:
        return None
    return ""
