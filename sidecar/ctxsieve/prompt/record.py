"""What each session was offered and what it used. It is kept, and forgotten, with the session."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from ctxsieve.actions import arguments_of
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.message import SessionMessage
from ctxsieve.session.repository import Sessions
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Part, Role

SKILL = "skill:"  # before a skill's name, among the names of tools
_SCRIPTED_CALL = lazy_regex(r"\btools\.(\w+)\(")
_SKILL_FILE = lazy_regex(r"[/\\]([\w.:-]+)[/\\]+SKILL\.md")


class Choice(BaseModel):
    """Made at a session's first request, and never again."""

    method: Literal["keep", "defer", "drop"] = "keep"
    deferrable: set[str] = set()
    droppable: set[str] = set()


class PromptRecord(BaseModel):
    """Its field names are part of the store's format."""

    choice: Choice = Choice()
    offered: set[str] = set()  # the tools that the harness wanted loaded
    used: set[str] = set()
    # Each tool that was left out: its tokens, and how many of them were still sent.
    left_out: dict[str, tuple[int, int]] = {}
    preamble: str = ""  # the name of the newest that had tools
    opening: str = ""  # the chain hash of the last message before the model's first
    # Fingerprints of the messages before the model's first, and of that one. A fork has the same.
    origin: tuple[str, str] = ("", "")


def names_used(calls: Iterable[Part]) -> Iterator[str]:
    """Each call's tool, the tools that its script calls, and the skills that it opens."""
    for call in calls:
        yield call.tool
        yield from _SCRIPTED_CALL.findall(call.text) if "tools." in call.text else ()
        if "SKILL.md" in call.text:
            yield from (SKILL + name for name in _SKILL_FILE.findall(call.text))
        if call.tool.lower() in ("skill", "activate_skill"):
            arguments = arguments_of(call.text)
            yield f"{SKILL}{arguments.get('skill') or arguments.get('name')}"


def calls_in(messages: Iterable[SessionMessage]) -> Iterator[Part]:
    return (call for message in messages for call in message.whole.of(Kind.CALL))


def opening_of(messages: Sequence[SessionMessage]) -> str:
    name = ""
    for message in messages:
        if message.whole.role is Role.ASSISTANT:
            break
        name = message.chain_hash
    return name


class PromptRecords:
    def __init__(self, store: Store, sessions: Sessions, ledger: Ledger) -> None:
        self.store, self.sessions, self._ledger = store, sessions, ledger

    def get(self, keys: SessionKeys) -> PromptRecord | None:
        data = self.store.get(keys.prompt)
        return PromptRecord.model_validate(data) if data else None

    def put(self, keys: SessionKeys, record: PromptRecord) -> None:
        with self.store.transaction():
            if self.store.get(keys.summary):  # else it was forgotten meanwhile
                stored = self.get(keys)
                record.used |= stored.used if stored else set()
                self.store.put(keys.prompt, record.model_dump(mode="json"))

    def note_call(self, session: str, call: Part) -> None:
        """From a reply, because no request ever holds the call that ends a session."""
        keys, names = self.sessions.keys.session(session), set(names_used([call]))
        if (record := self.get(keys)) and not names <= record.used:
            with self.store.transaction():
                if record := self.get(keys):
                    record.used |= names
                    self.put(keys, record)

    def all(self) -> list[tuple[SessionKeys, SessionSummary, PromptRecord]]:
        """Of every session in the workspace that has sent a history; the latest first."""
        found = [
            (keys, summary, self.get(keys) or self._from_history(keys, summary))
            for keys in self.sessions.keys.all_sessions()
            if (summary := self._ledger.summary(keys)) and summary.preamble
        ]
        return sorted(found, key=lambda each: -each[1].requested)

    def opening_with(self, opening: str) -> list[PromptRecord]:
        """Those whose `origin` begins with that fingerprint; the latest first."""
        found = [
            (summary.requested, record)
            for keys in self.sessions.keys.all_sessions()
            if (record := self.get(keys)) and record.origin[0] == opening
            if (summary := self._ledger.summary(keys))
        ]
        return [record for _, record in sorted(found, key=lambda each: -each[0])]

    def _from_history(self, keys: SessionKeys, summary: SessionSummary) -> PromptRecord:
        """For a session that an earlier release stored."""
        archive = self.sessions.archive(keys)
        messages, preamble = archive.chain(summary.head), archive.preamble(summary.preamble)
        record = PromptRecord(
            offered={part.tool for part in preamble.whole.of(Kind.TOOL)} if preamble else set(),
            used=set(names_used(calls_in(messages))),
            preamble=summary.preamble,
            opening=opening_of(messages),
        )
        with self.store.transaction():
            if self.get(keys) is None:
                self.put(keys, record)
        return record
