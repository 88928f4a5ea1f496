"""One writer at a time for each session. The system frees the lock of a process that dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import StoreError
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys


@contextmanager
def locked(store: Store, keys: SessionKeys) -> Iterator[None]:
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


@lru_cache(maxsize=1024)
def _lock(folder: Path, name: str) -> BaseFileLock:
    """Threads can share one, since it keeps its state by thread."""
    return FileLock(folder / "locks" / name, mode=0o600)
