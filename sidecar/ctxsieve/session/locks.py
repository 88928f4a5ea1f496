"""One writer at a time for each session. The system frees the lock of a process that dies."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ctxsieve.cancel import checkpoint, idle
from ctxsieve.errors import BusyError, StoreError
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys

PATIENCE = 20.0  # seconds


@contextmanager
def locked(store: Store, keys: SessionKeys) -> Iterator[None]:
    # Sessions share 256 files, since a lock file can never be removed safely.
    lock = _lock(store.folder, keys.owner[-2:])
    with store.steady():
        if not _acquired(lock, store, 0):
            with idle():
                _wait_for(lock, store)
        try:
            yield
        finally:
            lock.release()


def _wait_for(lock: BaseFileLock, store: Store) -> None:
    deadline = time.monotonic() + PATIENCE
    while not _acquired(lock, store, 0.1):
        if time.monotonic() > deadline:
            raise BusyError(
                f"another request has kept this session busy for {PATIENCE:g} seconds. Try again; "
                "if it goes on, resume or end the ctxsieve process that is stopped or stuck"
            )


def _acquired(lock: BaseFileLock, store: Store, seconds: float) -> bool:
    checkpoint()
    try:
        lock.acquire(timeout=seconds, poll_interval=0.002)
    except Timeout:
        return False
    except OSError as error:
        raise StoreError(f"the store in {store.folder} cannot be used: {error.strerror}") from None
    return True


@lru_cache(maxsize=1024)
def _lock(folder: Path, name: str) -> BaseFileLock:
    """Threads can share one, since it keeps its state by thread."""
    return FileLock(folder / "locks" / name, mode=0o600)
