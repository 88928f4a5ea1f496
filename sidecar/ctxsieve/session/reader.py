"""Reads sessions straight from the store. It takes no session's lock, so no request waits on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import NotFoundError
from ctxsieve.privacy.redact import Redactor
from ctxsieve.progress import Progress
from ctxsieve.session.records import Record
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Message, Part

if TYPE_CHECKING:
    from ctxsieve.service import Service

_MOST_FOLLOWED = 128


class Session(NamedTuple):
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
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._followed: dict[SessionKeys, Followed] = {}  # least recently used first
        self._following = threading.Lock()

    def recent(self) -> list[Session]:
        ledger = self._service.ledger
        found = (Session(keys, s) for keys in ledger.session_keys() if (s := ledger.summary(keys)))
        return sorted(found, key=lambda session: -session.summary.updated)

    def find(self, name: str) -> Session:
        keys = self._service.keys.session(name)
        if summary := self._service.ledger.summary(keys):
            return Session(keys, summary)
        for session in self.recent():  # a name that held something private is listed redacted
            if self.name_of(session) == name:
                return session
        raise NotFoundError("this workspace has no session of that name")

    def name_of(self, session: Session) -> str:
        return self._service.guard.redactor().text(session.summary.name).text

    def messages(self, session: Session) -> Iterator[tuple[Message, dict[str, Part]]]:
        """The newest history, uncut and under today's rules, with the calls made so far."""
        calls: dict[str, Part] = {}
        redactor = self._service.guard.redactor()
        for record in self._since(session, ""):
            yield self._checked(record, redactor, calls), calls

    @contextmanager
    def follow(self, session: Session) -> Iterator[Followed]:
        """Reads only what is new, unless the history has branched or the rules have changed."""
        redactor = self._service.guard.redactor()
        rules = redactor.version
        with self._following:
            followed = self._followed.pop(session.keys, None)
            if followed is None or followed.rules != rules:
                followed = Followed(rules)
            records = self._since(session, followed.head)
            if (records[0].parent if records else session.summary.head) != followed.head:
                followed = Followed(rules)
            calls = followed.progress.work.waiting.copy()
            for record in records:
                index = len(followed.lengths) - 1
                followed.progress.add(index, self._checked(record, redactor, calls), calls)
                followed.head, followed.lengths[record.name] = record.name, index + 1
            yield followed
            self._followed[session.keys] = followed
            if len(self._followed) > _MOST_FOLLOWED:
                del self._followed[next(iter(self._followed))]

    def _since(self, session: Session, known: str) -> list[Record]:
        """The records after `known`; all of them when it is not in the history."""
        records: list[Record] = []
        name = session.summary.head
        while name and name != known:
            checkpoint()
            data = self._service.store.get(session.keys.entry(name))
            if data is None:  # forgotten meanwhile
                return []
            records.append(Record.load(name, data))
            name = records[-1].parent
        return records[::-1]

    def _checked(self, record: Record, redactor: Redactor, calls: dict[str, Part]) -> Message:
        checkpoint()
        if record.rules != redactor.version:
            record.recheck(redactor, self._service.handles, calls)
        calls.update(record.whole.calls())
        return record.whole
