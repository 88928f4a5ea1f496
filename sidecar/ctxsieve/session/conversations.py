"""Finds the session of a request that names none.

Requests that begin with the same user message form a *family*, and 120 runs of one prompt are 120
sessions in it: `NAME`, `NAME-2` and so on. A request is placed by the first rule that fits.

1. It holds the first reply of a session: it belongs there.
2. It goes on from a session's opening request with a reply that we do not know, as when a harness
   edits its history: it belongs to the latest session that opened so.
3. It holds tool calls, so it is under way: it belongs to the family's latest session.
4. It opens a new session, unless the same opening has failed and this is its retry. Examples in a
   prompt count as part of the opening.

The links are in the store, as keyed hashes, so they hold over a restart and between proxies.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ctxsieve.store import Store
from ctxsieve.store.keys import CONVERSATIONS, SESSIONS, WorkspaceKeys
from ctxsieve.transcript import Kind, Message, Part, Role

_TELLING = 80  # characters; a shorter reply, such as "yes", counts only after the same request
_MOST_ALIKE = 1000  # sessions that one link remembers


class _Reply(NamedTuple):
    asked: str  # a hash of all before it
    marks: list[str]  # one for each of its calls and texts
    answer: str  # what the harness said to it


@dataclass
class Opening:
    """The first request of a session. It is to be told how its reply went."""

    session: str
    links: "_Links"
    asked: str
    settled: bool = False  # its reply has begun, or it has failed

    def heard(self, part: Part) -> None:
        """A call or a whole text of the reply, before the agent has it."""
        if mark := _mark(part, self.asked):
            self.links.add(self.session, "waiting", mark)
            self.settled = True

    def ended(self) -> None:
        """If it has had no reply, its retry may have the session."""
        if not self.settled:
            self.settled = True
            self.links.add(self.session, "failed", self.asked)


class Conversations:
    def __init__(self, store: Store, keys: WorkspaceKeys) -> None:
        self._store, self._keys = store, keys

    def place(
        self, family: str, start: Sequence[Message], whole: Callable[[], Sequence[Message]]
    ) -> str | Opening:
        """`start` is the first few messages, which nearly always settle it."""
        links = _Links(self._store, self._keys, family)
        if session := _followed(links, self._read(start)[0][:-1]):
            return session
        messages = whole()
        replies, asked = self._read(messages)
        with self._store.transaction():
            if session := (
                _followed(links, replies[:-1])
                or _take_waiting(links, replies)
                or _followed(links, replies[-1:])
            ):
                return session
            if replies and self._is_unlinked(links):
                return family
            for reply in reversed(replies):
                if opened := links.get("opening", reply.asked):
                    _follow(links, opened[-1], reply)
                    return opened[-1]
            if any(message.of(Kind.CALL) or message.of(Kind.RESULT) for message in messages):
                return links.latest or self._open(links, asked).session
            if failed := links.get("failed", asked):
                links.remove(failed[0], "failed", asked)
                return Opening(failed[0], links, asked)
            return self._open(links, asked)

    def find(self, family: str, messages: Sequence[Message]) -> str:
        """For a request that only counts tokens, and so opens nothing."""
        links = _Links(self._store, self._keys, family)
        return _followed(links, self._read(messages)[0]) or family

    def _is_unlinked(self, links: "_Links") -> bool:
        """Whether the family's first session is one that an earlier release began."""
        return self._exists(links.family) and not links.get("first")

    def _exists(self, session: str) -> bool:
        return self._store.get(self._keys.session(session).summary) is not None

    def _open(self, links: "_Links", asked: str) -> Opening:
        latest, session = links.latest, links.family
        number = int(latest.removeprefix(session).lstrip("-") or 1) if latest else 1
        while (latest and session == links.family) or self._exists(session):
            number += 1
            session = f"{links.family}-{number}"
        if session == links.family:
            links.add(session, "first")
        links.put([session], "latest")
        links.put([session], "opening", asked)
        return Opening(session, links, asked)

    def _read(self, messages: Sequence[Message]) -> tuple[list[_Reply], str]:
        """Its replies, and a hash of it all. System text is left out, as it may tell the time."""
        said = [message for message in messages if message.role is not Role.SYSTEM]
        replies, asked = [], ""
        for is_reply, run, following in _runs(said):
            parts = [part for message in run for part in message.parts]
            if is_reply:
                parts.sort(key=lambda part: part.kind is not Kind.CALL)  # an id tells the most
                marks = [mark for part in parts if (mark := _mark(part, asked))]
                replies.append(_Reply(asked, marks, _words(following)))
            asked = self._store.fingerprint(asked, _words(run))
        return replies, asked


def collect(store: Store, oldest: float) -> None:
    """Removes the old links whose sessions are all gone."""
    for key, link in store.items(CONVERSATIONS):
        owners = (f"{SESSIONS}{owner}" for owner in link["owners"])
        if link["time"] < oldest and not any(map(store.get, owners)):
            store.delete(key)


class _Links:
    """One family's records. Each is a list of its sessions, the latest last."""

    def __init__(self, store: Store, keys: WorkspaceKeys, family: str) -> None:
        self.store, self._keys, self.family = store, keys, family

    @property
    def latest(self) -> str | None:
        return next(iter(self.get("latest")), None)

    def get(self, *name: str) -> list[str]:
        link: dict[str, Any] = self.store.get(self._key(name)) or {}
        return list(link.get("sessions", ()))

    def put(self, sessions: list[str], *name: str) -> None:
        owners = [self._keys.session(session).owner for session in sessions]
        link = {"sessions": sessions, "owners": owners, "time": time.time()}
        self.store.put(self._key(name), link)

    def add(self, session: str, *name: str) -> None:
        with self.store.transaction():
            if session not in (sessions := self.get(*name)):
                self.put([*sessions, session][-_MOST_ALIKE:], *name)

    def remove(self, session: str, *name: str) -> None:
        if session in (sessions := self.get(*name)):
            self.put([other for other in sessions if other != session], *name)

    def _key(self, name: tuple[str, ...]) -> str:
        return f"{CONVERSATIONS}{self._keys.owner}/{self.store.fingerprint(self.family, *name)}"


def _followed(links: _Links, replies: list[_Reply]) -> str | None:
    """The session that an earlier request with one of these replies went to."""
    for reply in replies:
        for mark in reply.marks:
            if any_answer := links.get("followed", mark):
                return (links.get("followed", mark, reply.answer) or any_answer)[0]
    return None


def _take_waiting(links: _Links, replies: list[_Reply]) -> str | None:
    """Several sessions may have had the very same first reply. Each follow-up takes one."""
    for reply in replies:
        for mark in reply.marks:
            if waiting := links.get("waiting", mark):
                _follow(links, waiting[-1], reply)
                return waiting[-1]
    return None


def _follow(links: _Links, session: str, reply: _Reply) -> None:
    for mark in reply.marks:
        links.remove(session, "waiting", mark)
        links.put([session], "followed", mark)
        links.put([session], "followed", mark, reply.answer)


def _mark(part: Part, asked: str) -> str | None:
    if part.kind is Kind.CALL and not part.is_implied:
        return f"call {part.tool} {part.call_id}"
    if part.kind is not Kind.TEXT or not (text := part.text.strip()):
        return None
    return f"text {text}" if len(text) >= _TELLING else f"text {asked} {text}"


def _runs(said: list[Message]) -> Iterator[tuple[bool, list[Message], list[Message]]]:
    """One reply may be several messages. Each run comes with the one after it."""
    runs = [(key, list(run)) for key, run in groupby(said, lambda it: it.role is Role.ASSISTANT)]
    for index, (is_reply, run) in enumerate(runs, 1):
        yield is_reply, run, runs[index][1] if index < len(runs) else []


def _words(messages: list[Message]) -> str:
    kinds = (Kind.TEXT, Kind.CALL, Kind.RESULT, Kind.MEDIA)
    return "".join(part.text for it in messages for part in it.parts if part.kind in kinds)
