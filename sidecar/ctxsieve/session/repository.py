"""Opens sessions under a lock, and keeps the recent ones in memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import BaseFileLock, FileLock, Timeout

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import LimitError, NotFoundError, StoreError
from ctxsieve.session.state import Conversation
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys

if TYPE_CHECKING:
    from ctxsieve.service import Service

MOST_SESSIONS = 20_000  # in one workspace
MOST_HELD = 32
MOST_HELD_TOKENS = 2_500_000  # the newest session is held whatever its size


class Conversations:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._held: dict[str, Conversation] = {}  # least recently used first
        self._holding = threading.Lock()

    @contextmanager
    def open(self, name: str, *, create: bool = False) -> Iterator[Conversation]:
        """The session's newest history, under today's rules."""
        redactor = self._service.guard.redactor()
        with self.open_unchecked(name, create=create) as conversation:
            conversation.recheck(redactor)
            yield conversation

    @contextmanager
    def open_unchecked(
        self, name: str, *, create: bool = True, scratch: bool = False
    ) -> Iterator[Conversation]:
        """For a caller that goes on to `sync`. Changes to a `scratch` copy are not remembered."""
        keys = self._service.keys.session(name)
        with self.locked(keys):
            summary = self._service.ledger.summary(keys)
            if summary is None and not create:
                raise NotFoundError("this workspace has no session of that name")
            summary = summary or self._new_summary(name)
            with self._holding:
                conversation = None if scratch else self._held.pop(keys.owner, None)
            if conversation is None or conversation.summary.revision != summary.revision:
                conversation = Conversation(self._service, keys, summary)
                if summary.head and not conversation.records:  # a link of the chain is missing
                    raise self._service.store.damaged()
            else:
                # Usage may have been recorded meanwhile; an unsaved privacy change still counts.
                summary.broken = conversation.summary.broken
                conversation.summary = summary
            yield conversation  # after an error it is not held, so memory never outruns the store
            if not scratch:
                self._hold(conversation)

    @contextmanager
    def locked(self, keys: SessionKeys) -> Iterator[None]:
        """Excludes other threads and processes. The system frees the lock of one that dies."""
        store = self._service.store
        # Sessions share 256 files, since a lock file can never be removed safely.
        lock = _lock(store.folder, keys.owner[-2:])
        with store.steady():
            while True:
                checkpoint()
                try:
                    lock.acquire(timeout=0.1, poll_interval=0.002)
                    break
                except Timeout:
                    continue
                except OSError as error:
                    message = f"the store in {store.folder} cannot be used: {error.strerror}"
                    raise StoreError(message) from None
            try:
                yield
            finally:
                lock.release()

    def release(self, keys: SessionKeys) -> None:
        with self._holding:
            self._held.pop(keys.owner, None)

    def _new_summary(self, name: str) -> SessionSummary:
        service = self._service
        if service.store.count(service.keys.sessions) >= MOST_SESSIONS:
            raise LimitError(
                f"this workspace has {MOST_SESSIONS:,} sessions, which is the limit: "
                "remove idle ones with `ctxsieve gc --days 7`"
            )
        return SessionSummary(name=service.guard.redactor().text(name).text)

    def _hold(self, conversation: Conversation) -> None:
        with self._holding:
            held = self._held
            held[conversation.keys.owner] = conversation
            while len(held) > 1 and (
                len(held) > MOST_HELD
                or sum(each.history.whole_size for each in held.values()) > MOST_HELD_TOKENS
            ):
                del held[next(iter(held))]


@lru_cache(maxsize=1024)
def _lock(folder: Path, name: str) -> BaseFileLock:
    """Threads can share one, since it keeps its state by thread."""
    return FileLock(folder / "locks" / name, mode=0o600)
