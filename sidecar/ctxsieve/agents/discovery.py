"""Finds the logs of the agent sessions that ran in a workspace."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.logs.records import parse, text_lines
from ctxsieve.agents.registry import AGENTS
from ctxsieve.agents.sources import Source, from_file, opened
from ctxsieve.errors import InputError

_OPENING_LINES = 100


def discover(
    roots: Sequence[Path],
    environ: Mapping[str, str],
    agents: Iterable[Agent] = AGENTS.values(),
    since: float = 0,
) -> list[Source]:
    """A log counts when it says that it ran in a root or below: folder names are ambiguous.

    Files that were last written before `since` are left out.
    """
    homes = [_normal(root) for root in roots]

    def wanted(folder: str) -> bool:
        return Path(folder).is_absolute() and any(map(_normal(folder).is_relative_to, homes))

    found: list[Source] = []
    for agent in agents:
        for path in agent.find_logs(environ):
            if since and path.suffix != ".db" and _modified(path) < since:
                continue
            folder = None if path.suffix == ".db" else (agent.log_folder or _working_folder)(path)
            if folder is None or wanted(folder):
                found += from_file(path, wanted)
    return found


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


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
