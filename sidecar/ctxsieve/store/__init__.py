"""Durable JSON records under string keys: owner-only, versioned, and shared between processes."""

import hashlib
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ctxsieve.errors import StoreError
from ctxsieve.store import checksum
from ctxsieve.store.cache import LAST, PATIENCE, Cache, is_damage
from ctxsieve.store.folder import FORMAT_VERSION, Folder
from ctxsieve.text.encoding import to_bytes

__all__ = ["FORMAT_VERSION", "SetAsideError", "Store"]

_PAGE = 200


class SetAsideError(StoreError):
    """The database was damaged. Work that starts over gets a new one."""

    def __init__(self, database: Path) -> None:
        super().__init__(f"the store in {database} is damaged and was set aside: try again")


class Store:
    def __init__(
        self, folder: Path, on_damage: Callable[[Path], None] = lambda _: None, *, key: bytes = b""
    ) -> None:
        """`on_damage` is told of each database that is set aside, by whichever process.

        A new store gets a random key, unless it is a scratch one that must repeat its results.
        """
        self.folder = folder
        self._files = Folder(folder, on_damage, key)
        self._thread = threading.local()
        with self._using():
            self.key = self._files.key

    @property
    def database(self) -> Path:
        """The folder of the database in use."""
        with self._using() as cache:
            return cache.folder

    def fingerprint(self, *texts: str) -> str:
        """A keyed hash in 32 hex digits: it names text without giving it away."""
        digest = hashlib.blake2b(key=self.key, digest_size=16)
        for data in map(to_bytes, texts):
            digest.update(len(data).to_bytes(8))
            digest.update(data)
        return digest.hexdigest()

    def get(self, key: str) -> Any:
        """None when there is no such record."""
        with self._using() as cache:
            record = cache.get(key)
            if record is not None and not checksum.is_sound(key, record):
                raise sqlite3.DataError("a record is damaged")
        return None if record is None else checksum.unpack(record)

    def put(self, key: str, value: Any) -> None:
        with self._using() as cache:
            cache.set(key, checksum.pack(key, value))

    def delete(self, key: str) -> None:
        with self._using() as cache:
            cache.delete(key)

    def keys(self, prefix: str, *, reverse: bool = False) -> Iterator[str]:
        """In order, a page at a time, so records may change meanwhile."""
        low, high = prefix, prefix + LAST
        while True:
            with self._using() as cache:
                page = cache.keys_between(low, high, _PAGE, reverse)
            yield from page
            if len(page) < _PAGE:
                return
            low, high = (low, page[-1]) if reverse else (page[-1] + "\x01", high)

    def items(self, prefix: str, *, reverse: bool = False) -> Iterator[tuple[str, Any]]:
        for key in self.keys(prefix, reverse=reverse):
            if (value := self.get(key)) is not None:
                yield key, value

    def count(self, prefix: str) -> int:
        with self._using() as cache:
            return cache.count_between(prefix, prefix + LAST)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is written or none, and no other thread or process writes meanwhile."""
        with self.steady(), ExitStack() as writing:
            with self._using() as cache:
                writing.enter_context(cache.transact())
            yield
            with self._using():
                if not self._files.is_current(cache):
                    raise SetAsideError(cache.folder)
                writing.close()

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Keeps this thread to one database, so that half a history never lands in a new one."""
        outer = getattr(self._thread, "cache", None)
        with self._using() as cache:
            self._thread.cache = cache
        try:
            yield
        finally:
            self._thread.cache = outer

    def damaged(self) -> StoreError:
        """Sets the database aside, and gives the error to raise."""
        with self._using() as cache:
            self._files.set_aside(cache.folder)
            return SetAsideError(cache.folder)

    def check(self) -> list[Path]:
        """Reads everything, so that any damage is found. Gives all that was ever set aside."""
        try:
            with self._using() as cache:
                cache.check_pages()
                for key in self.keys(""):
                    self.get(key)
        except SetAsideError:
            pass
        with self._using():
            return self._files.databases()[:-1]

    def scrub(self) -> None:
        """Deleted values linger in SQLite's files until this has run."""
        deadline = time.monotonic() + PATIENCE
        with self._using() as cache:
            cache.shrink()
            while not cache.truncate_log():
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("another program keeps reading it")
                time.sleep(0.01)

    def close(self) -> None:
        if self._files.cache is not None:
            self._files.cache.close()

    @contextmanager
    def _using(self) -> Iterator[Cache]:
        """Only the store's own work goes in here: the error of another database is no damage."""
        cache = getattr(self._thread, "cache", None)
        try:
            cache = self._files.current() if cache is None else cache
            try:
                yield cache
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if not is_damage(error):
                    raise
                self._files.set_aside(cache.folder)
                raise SetAsideError(cache.folder) from None
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"the store in {self.folder} cannot be used: {cause}") from None
