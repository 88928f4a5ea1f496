"""Sessions in the store. They are opened under a lock, and the recent ones stay in memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import LimitError, NotFoundError
from ctxsieve.privacy.guard import Guard
from ctxsieve.session.first_sight import CutTexts
from ctxsieve.session.held import HeldSessions
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.locks import locked
from ctxsieve.session.message import SessionMessage
from ctxsieve.session.recall import Handles
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.session.state import LedgerRecord, Parent, SessionState
from ctxsieve.session.steps import newest_calls
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys, WorkspaceKeys
from ctxsieve.transcript import Message

MOST_SESSIONS = 20_000  # in one workspace


class Sessions:
    def __init__(
        self, store: Store, keys: WorkspaceKeys, ledger: Ledger, handles: Handles, guard: Guard
    ) -> None:
        self.store, self.keys = store, keys
        self._ledger, self._handles, self._guard = ledger, handles, guard
        self._held: HeldSessions[SessionState] = HeldSessions()

    @contextmanager
    def open(
        self, name: str, *, create: bool = True, scratch: bool = False
    ) -> Iterator[SessionState]:
        """The state as it was left; the caller brings it up to today's rules."""
        keys = self.keys.session(name)
        with locked(self.store, keys):
            summary = self._ledger.summary(keys)
            if summary is None and not create:
                raise NotFoundError("this workspace has no session of that name")
            summary = summary or self._new_summary(name)
            state = None if scratch else self.release(keys)
            if state is None or not state.catch_up(summary):
                state = self.load(keys, summary, scratch=scratch)
                if summary.head and not state.messages:  # a link of the chain is missing
                    raise self.store.damaged()
            else:
                # Usage may have been recorded meanwhile; an unsaved privacy change still counts.
                summary.invalidated_from = state.summary.invalidated_from
                state.summary = summary
            yield state  # after an error it is not held, so memory never outruns the store
            if not scratch:
                self._held.put(keys, state, state.whole_size + state.preamble.whole_size)

    def load(self, keys: SessionKeys, summary: SessionSummary, *, scratch: bool) -> SessionState:
        keep = CutTexts(self._handles.handle_of)
        return SessionState(self.archive(keys), summary, keep, scratch=scratch)

    def redactor(self) -> SessionRedactor:
        return self._handles.redactor(self._guard.snapshot())

    def redactor_for(self, state: SessionState, added: Sequence[Message]) -> SessionRedactor:
        """One that has learnt from the messages that are about to be appended."""
        calls = newest_calls([*(message.whole for message in state.messages[-2:]), *added])
        redactor = self._guard.learn(self._guard.snapshot(calls), added, state.calls)
        return self._handles.redactor(redactor)

    def archive(self, keys: SessionKeys) -> "StoredSession":
        return StoredSession(self.store, keys, self._ledger, self._handles)

    def release(self, keys: SessionKeys) -> SessionState | None:
        return self._held.take(keys)

    def _new_summary(self, name: str) -> SessionSummary:
        if self.store.count(self.keys.sessions) >= MOST_SESSIONS:
            raise LimitError(
                f"this workspace has {MOST_SESSIONS:,} sessions, which is the limit: "
                "remove idle ones with `ctxsieve gc --days 7`"
            )
        return SessionSummary(name=self._guard.redact(name).text)


@dataclass(frozen=True, slots=True)
class StoredSession:
    """The `Archive` of a session's state."""

    store: Store
    keys: SessionKeys
    ledger: Ledger
    handles: Handles

    def fingerprint(self, *texts: str) -> str:
        return self.store.fingerprint(*texts)

    def message(self, chain_hash: str) -> SessionMessage | None:
        data = self.store.get(self.keys.entry(chain_hash))
        return SessionMessage.load(chain_hash, data) if data else None

    def preamble(self, name: str) -> SessionMessage | None:
        data = self.store.get(self.keys.preamble(name))
        return SessionMessage.load(name, data) if data else None

    def chain(self, head: str, after: str = "") -> list[SessionMessage]:
        """The path to `head`: from behind `after`, if that is on it. Empty if a link is missing."""
        chain: list[SessionMessage] = []
        while head not in ("", after):
            checkpoint()
            if (message := self.message(head)) is None:
                return []
            chain.append(message)
            head = message.parent
        return chain[::-1]

    def chain_of_another(self, head: str, keep: CutTexts) -> Parent | None:
        """The other session's cut texts are copied too, so that they outlive it."""
        for keys in self.ledger.keys.all_sessions():
            chain = replace(self, keys=keys).chain(head)
            if chain and (summary := self.ledger.summary(keys)):
                for text, call in self.handles.texts_of(keys.owner):
                    keep.always(text, call)
                return summary, chain
        return None

    def write(
        self,
        summary: SessionSummary,
        messages: Iterable[SessionMessage],
        preambles: Iterable[SessionMessage],
        keep: CutTexts,
        record: LedgerRecord | None,
    ) -> None:
        with self.store.transaction():
            if record:
                self.ledger.add(self.keys, *record, summary.lead)
            for message in messages:
                self.store.put(self.keys.entry(message.chain_hash), message.dump())
            for preamble in preambles:
                self.store.put(self.keys.preamble(preamble.chain_hash), preamble.dump())
            for text, call in keep.take_unsaved():
                self.handles.keep(text, call, self.keys.owner)
            self.ledger.save(self.keys, summary)
