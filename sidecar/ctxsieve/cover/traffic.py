"""When each agent last came through, in any project, and which of its sessions did not."""

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.discovery import discover
from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.logs.run import Request, Run
from ctxsieve.agents.registry import AGENTS
from ctxsieve.agents.sources import Source
from ctxsieve.cover.places import cover_folder
from ctxsieve.errors import InputError

LOOK_BACK = 7 * 24 * 3600  # seconds
_SLACK = 1  # an agent may write its log a moment after its proxy has closed
_OPEN = b"open"
_replies: dict[str, tuple[tuple[int, float], dict[str, float]]] = {}  # by log, while unchanged


class TrafficLog:
    """One process's notes. A session is open until then, as its log may lag a request by hours."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._open: set[Path] = set()

    def note_agent(self, agent: str) -> None:
        _write(_folder(self._state, agent) / "last", b"")

    def note_session(self, name: str) -> None:
        """`name` is the ledger's, such as `claude-ID/auxiliary`."""
        agent, _, id = name.partition("/")[0].partition("-")
        if agent in AGENTS:
            self.note_agent(agent)
            if (marker := _marker(self._state, agent, id)) not in self._open:
                self._open.add(marker)
                _write(marker, _OPEN)

    def close(self) -> None:
        for marker in self._open:
            _write(marker, b"")
        for folder in {marker.parent for marker in self._open}:
            with suppress(OSError):
                for marker in folder.iterdir():
                    if marker.stat().st_mtime < time.time() - 10 * LOOK_BACK:
                        marker.unlink()


def last_traffic(state: Path, agent: str) -> float | None:
    try:
        return (_folder(state, agent) / "last").stat().st_mtime
    except OSError:
        return None


def unseen_sessions(
    agent: Agent, roots: Sequence[Path], state: Path, environ: Mapping[str, str], since: float
) -> Iterator[tuple[str, float]]:
    """Sessions whose logs show a reply after ctxsieve last saw them, with that reply's time."""
    latest: dict[str, float] = {}
    for source in discover(roots, environ, [agent], since):
        # An editor asks every minute, and a running session's log is long and ever new.
        sessions = _replies[source.name][1] if source.name in _replies else ()
        if sessions and all(_seen_until(_marker(state, agent.name, it)) == inf for it in sessions):
            continue
        for session, replied in _last_replies(source).items():
            latest[session] = max(replied, latest.get(session, 0))
    for session, replied in latest.items():
        own = [_marker(state, agent.name, session)]
        markers = own if agent.names_its_sessions else _folder(state, agent.name).glob("*")
        if replied > max([since, *map(_seen_until, markers)]):
            yield session, replied


def _last_replies(source: Source) -> dict[str, float]:
    stamp = source.size, source.modified
    if (known := _replies.get(source.name)) and known[0] == stamp:
        return known[1]
    found: dict[str, float] = {}

    def note(run: Run, request: Request) -> None:
        if run.session:
            found[run.session] = max(request.time or source.modified, found.get(run.session, 0))

    with suppress(InputError):
        source.read(Log(room=0, sink=note), lambda _: None)
    if not source.name.endswith(".db"):  # where a session grows without a new stamp
        _replies[source.name] = stamp, found
    return found


def _seen_until(marker: Path) -> float:
    try:
        return inf if marker.read_bytes() == _OPEN else marker.stat().st_mtime + _SLACK
    except OSError:
        return 0


def _folder(state: Path, agent: str) -> Path:
    return cover_folder(state) / "traffic" / agent


def _marker(state: Path, agent: str, session: str) -> Path:
    return _folder(state, agent) / hashlib.sha256(ascii(session).encode()).hexdigest()[:24]


def _write(file: Path, content: bytes) -> None:
    with suppress(OSError):  # no request is to fail for a note
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        file.touch()
