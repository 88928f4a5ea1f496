"""Durable JSON records under string keys: owner-only, versioned, and shared between processes."""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache

from ctxsieve.core import jsontext
from ctxsieve.core.encoding import to_bytes
from ctxsieve.core.errors import StoreError
from ctxsieve.store.cache import open_cache

FORMAT_VERSION = 1
_PAGE = 200


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._explained():
            self._cache = open_cache(folder)
        header = self.get("format")
        if header is None:
            with self.transaction():
                header = self.get("format")
                header = header or {"version": FORMAT_VERSION, "key": secrets.token_hex(32)}
                self.put("format", header)
        if header["version"] > FORMAT_VERSION:
            raise StoreError(
                f"the store in {folder} has format {header['version']}, from a newer ctxsieve; "
                f"this one reads format {FORMAT_VERSION}. Upgrade, or set CTXSIEVE_HOME"
            )
        self.key = bytes.fromhex(header["key"])

    def fingerprint(self, *texts: str) -> str:
        """A keyed hash in 32 hex digits: it names text without giving it away."""
        digest = hashlib.blake2b(key=self.key, digest_size=16)
        for data in map(to_bytes, texts):
            digest.update(len(data).to_bytes(8))
            digest.update(data)
        return digest.hexdigest()

    def get(self, key: str) -> Any:
        """None when there is no such record."""
        with self._explained():
            data = self._cache.get(key)
        return None if data is None else jsontext.loads(data)

    def put(self, key: str, value: Any) -> None:
        with self._explained():
            self._cache.set(key, jsontext.dump_bytes(value))

    def delete(self, key: str) -> None:
        with self._explained():
            self._cache.delete(key)

    def keys(self, prefix: str, *, reverse: bool = False) -> Iterator[str]:
        """In order, a page at a time, so records may change meanwhile."""
        low, high = prefix, prefix + "\U0010ffff"
        while True:
            with self._explained():
                page = self._cache.keys_between(low, high, _PAGE, reverse)
            yield from page
            if len(page) < _PAGE:
                return
            low, high = (low, page[-1]) if reverse else (page[-1] + "\x01", high)

    def items(self, prefix: str, *, reverse: bool = False) -> Iterator[tuple[str, Any]]:
        for key in self.keys(prefix, reverse=reverse):
            if (value := self.get(key)) is not None:
                yield key, value

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is written or none, and no other thread or process writes meanwhile."""
        with self._explained(), self._cache.transact():
            yield

    def scrub(self) -> None:
        """Deleted values linger in SQLite's write-ahead log until this has run."""
        deadline = time.monotonic() + 30
        with self._explained():
            while not self._cache.truncate_log():
                if time.monotonic() > deadline:
                    raise diskcache.Timeout

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except diskcache.Timeout:
            raise StoreError(f"the store in {self.folder} is locked or cannot be written") from None
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"the store in {self.folder} failed: {error}") from None
