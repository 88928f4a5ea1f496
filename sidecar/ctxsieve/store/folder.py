"""The store's files: `format.json`, and one numbered folder for each database.

The highest number is in use. A damaged database is set aside by making the next folder: any number
of processes can do that at once, and no open file is moved. The key stays, and with it every
placeholder and handle.
"""

import json
import os
import secrets
import sqlite3
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from ctxsieve.errors import StoreError
from ctxsieve.store import checksum
from ctxsieve.store.cache import PATIENCE, Cache, is_damage, readable_rows

FORMAT_VERSION = 1
_KEY_BYTES = 32
_RESCUED = ("memory/", "workspace/", "spend")  # what no agent would send again


class Folder:
    def __init__(self, path: Path, on_damage: Callable[[Path], None], key: bytes) -> None:
        self.path, self._header = path, path / "format.json"
        self.key = key
        self.cache: Cache | None = None
        self._on_damage = on_damage

    def current(self) -> Cache:
        cache = self.cache
        return cache if cache is not None and self.is_current(cache) else self._open()

    def is_current(self, cache: Cache) -> bool:
        return cache.is_in_place() and not _next(cache.folder).exists()

    def set_aside(self, database: Path) -> None:
        _next(database).mkdir(mode=0o700, exist_ok=True)

    def databases(self) -> list[Path]:
        """Oldest first. All but the last were set aside."""
        numbered = (path for path in self.path.iterdir() if path.name.isdecimal())
        return sorted(numbered, key=lambda path: int(path.name))

    def _open(self) -> Cache:
        self._stored_key()  # a newer store is refused before anything is made in it
        for folder in (self.path.parent, self.path, self.path / "locks"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path / "locks" / "open", PATIENCE, mode=0o600):
            before = self.cache
            if before is not None and self.is_current(before):
                return before
            if not self.databases():
                (self.path / "1").mkdir(mode=0o700)
            self._settle_key()
            try:
                cache, is_new = self._connect()
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if not is_damage(error):
                    raise
                self.set_aside(self.databases()[-1])
                cache, is_new = self._connect()
            self.cache = cache
        if is_new or (before is not None and before.folder != cache.folder):
            for damaged in self.databases()[-2:-1]:
                self._on_damage(damaged)
        return cache

    def _connect(self) -> tuple[Cache, bool]:
        *older, newest = self.databases()
        cache = Cache(newest)
        if is_new := cache.get("ready") is None:
            with cache.transact():
                for prefix in _RESCUED if older else ():
                    for key, record in readable_rows(older[-1], prefix):
                        if checksum.is_sound(key, record):
                            cache.set(key, record)
                cache.set("ready", checksum.pack("ready", True))
        return cache, is_new

    def _settle_key(self) -> None:
        key = self._stored_key()
        if key is None:
            newest = self.databases()[-1]
            if any(newest.iterdir()) and not self.key:  # its records cannot be found any more
                self.set_aside(newest)
            if self._header.exists():
                self._header.replace(newest / self._header.name)
            key = self.key or secrets.token_bytes(_KEY_BYTES)
            self._write_header(key)
        if self.key not in (b"", key):
            raise StoreError(f"the store in {self.path} was replaced: start ctxsieve again")
        self.key = key

    def _stored_key(self) -> bytes | None:
        """None when the header is missing or damaged."""
        try:
            header = json.loads(self._header.read_bytes())
            if header["version"] > FORMAT_VERSION:
                raise StoreError(
                    f"the store in {self.path} has format {header['version']}, from a newer "
                    f"ctxsieve; this one reads format {FORMAT_VERSION}. Upgrade, or set "
                    "CTXSIEVE_HOME to another folder"
                )
            key = bytes.fromhex(header["key"])
        except (FileNotFoundError, KeyError, TypeError, ValueError):
            return None
        return key if len(key) == _KEY_BYTES else None

    def _write_header(self, key: bytes) -> None:
        draft = self._header.with_suffix(".new")
        draft.touch(mode=0o600)
        with draft.open("w", encoding="ascii") as file:
            json.dump({"version": FORMAT_VERSION, "key": key.hex()}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._header)


def _next(database: Path) -> Path:
    return database.with_name(str(int(database.name) + 1))
