"""Reads sessions straight from the store. It takes no session's lock, so no request waits on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import NotFoundError
from ctxsieve.progress import Progress
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.limits import Limits
from ctxsieve.session.message import SessionMessage
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.session.repository import Sessions
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Message, Part
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.session import SessionInfo

_MOST_FOLLOWED = 128


class SessionRef(NamedTuple):
    keys: SessionKeys
    summary: SessionSummary


@dataclass(slots=True)
class Followed:
    """A session's progress, without the text that it was read from."""

    rules: str
    progress: Progress = field(default_factory=Progress)
    head: str = ""
    lengths: dict[str, int] = field(default_factory=lambda: {"": 0})  # of the history, by state


class SessionReader:
    def __init__(self, sessions: Sessions, ledger: Ledger, limits: Limits) -> None:
        self._sessions, self._ledger, self._limits = sessions, ledger, limits
        self._followed: dict[SessionKeys, Followed] = {}  # least recently used first
        self._following = threading.Lock()

    def recent(self) -> list[SessionRef]:
        ledger = self._ledger
        found = (
            SessionRef(keys, s)
            for keys in ledger.keys.all_sessions()
            if (s := ledger.summary(keys))
        )
        return sorted(found, key=lambda session: -session.summary.updated)

    def find(self, name: str) -> SessionRef:
        keys = self._ledger.keys.session(name)
        if summary := self._ledger.summary(keys):
            return SessionRef(keys, summary)
        for session in self.recent():  # a name that held something private is listed redacted
            if self.name_of(session) == name:
                return session
        raise NotFoundError("this workspace has no session of that name")

    def name_of(self, session: SessionRef) -> str:
        return self._sessions.redactor().plain.text(session.summary.name).text

    def line(self, session: SessionRef) -> str:
        with self.follow(session) as followed:
            return self._sessions.redactor().plain.text(followed.progress.line()).text

    def info(self, session: SessionRef) -> SessionInfo:
        summary, redactor = session.summary, self._sessions.redactor().plain
        return SessionInfo(
            session=self.name_of(session),
            updated=summary.updated,
            model=summary.model,
            line=self.line(session),
            totals=summary.totals,
            paused=self._limits.is_paused(session.keys, summary.lead),
            alerts=[
                Alert(code=it.code, message=redactor.text(it.message).text, index=it.index)
                for it in summary.alerts
            ],
        )

    def messages(self, session: SessionRef) -> Iterator[tuple[Message, dict[str, Part]]]:
        """The newest history, uncut and under today's rules, with the calls made so far."""
        calls: dict[str, Part] = {}
        redactor = self._sessions.redactor()
        for message in self._since(session, ""):
            yield _checked(message, redactor, calls), calls

    @contextmanager
    def follow(self, session: SessionRef) -> Iterator[Followed]:
        """Reads only what is new, unless the history has branched or the rules have changed."""
        redactor = self._sessions.redactor()
        rules = redactor.version
        with self._following:
            followed = self._followed.pop(session.keys, None)
            if followed is None or followed.rules != rules:
                followed = Followed(rules)
            messages = self._since(session, followed.head)
            if (messages[0].parent if messages else session.summary.head) != followed.head:
                followed = Followed(rules)
            calls = followed.progress.work.waiting.copy()
            for message in messages:
                index = len(followed.lengths) - 1
                followed.progress.add(index, _checked(message, redactor, calls), calls)
                followed.head, followed.lengths[message.chain_hash] = message.chain_hash, index + 1
            yield followed
            self._followed[session.keys] = followed
            if len(self._followed) > _MOST_FOLLOWED:
                del self._followed[next(iter(self._followed))]

    def _since(self, session: SessionRef, known: str) -> list[SessionMessage]:
        return self._sessions.archive(session.keys).chain(session.summary.head, after=known)


def _checked(message: SessionMessage, redactor: SessionRedactor, calls: dict[str, Part]) -> Message:
    checkpoint()
    message.recheck(redactor, calls)
    calls.update(message.whole.calls())
    return message.whole
