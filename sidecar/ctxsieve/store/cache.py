"""diskcache without pickle, eviction or side files, and with transactions that survive a fault."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import DBNAME, DEFAULT_SETTINGS, MODE_RAW

PATIENCE = 30  # seconds to wait for another process
LAST = "\U0010ffff"  # sorts after every key
_PAGE_BYTES = 1024
# When SQLite moves rows between pages it leaves copies that `secure_delete` never clears. The part
# of a row beyond its first page is never moved like that, so every value starts with a blank page.
_BLANK = bytes(_PAGE_BYTES)
_SETTINGS = DEFAULT_SETTINGS | {
    "eviction_policy": "none",
    "cull_limit": 0,
    "sqlite_auto_vacuum": 2,
    "sqlite_cache_size": 1024,
    "sqlite_mmap_size": 0,
    "sqlite_wal_autocheckpoint": 4096,
}
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT)
_DAMAGE_WORDS = ("no such ", "table ", "unsupported file format", "Could not decode")


def is_damage(error: Exception) -> bool:
    """As against a disk that is full, busy or read-only, which leaves the database sound."""
    if isinstance(error, sqlite3.OperationalError):
        return str(error).startswith(_DAMAGE_WORDS)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in _DAMAGE_CODES or isinstance(error, sqlite3.DataError | UnicodeDecodeError)


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """The stock class unpickles whatever a row asks it to (CVE-2025-69872)."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise sqlite3.DataError("a key is not plain text")
        return key

    def store(self, value: bytes, read: bool, key: Any = None) -> tuple[int, int, None, bytes]:
        return 0, MODE_RAW, None, _BLANK + value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        if mode != MODE_RAW or not isinstance(value, bytes):
            raise sqlite3.DataError("a record is not plain bytes")
        return value[_PAGE_BYTES:]


class Cache(diskcache.Cache):  # type: ignore[misc]
    # diskcache would expand any `$NAME` in the folder's name.
    _directory = property(lambda self: str(self.folder), lambda self, expanded: None)

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file: Path = folder / DBNAME
        # SQLite gives its log files the mode of the database. Opening the file here when it exists
        # would drop this process's POSIX locks on it.
        if not self._file.exists():
            self._file.touch(mode=0o600)
        if not self._file.stat().st_size:
            with closing(sqlite3.connect(self._file)) as db:
                db.executescript(f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = 2")
        self._inode: int = self._file.stat().st_ino
        try:
            super().__init__(folder.anchor, PATIENCE, _BytesOnly, **_SETTINGS)
        except (AttributeError, TypeError, ValueError, sqlite3.Error) as error:
            self.close()
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
                raise
            # diskcache keeps its settings in the database, and makes statements of them.
            raise sqlite3.DataError("the settings are garbled") from None

    def is_in_place(self) -> bool:
        try:
            return self._file.stat().st_ino == self._inode
        except FileNotFoundError:
            return False

    def keys_between(self, low: str, high: str, limit: int, reverse: bool) -> list[str]:
        order = "DESC" if reverse else "ASC"
        query = f"SELECT key FROM Cache WHERE key >= ? AND key < ? ORDER BY key {order} LIMIT ?"
        keys = [key for (key,) in self._sql(query, (low, high, limit)).fetchall()]
        if not all(isinstance(key, str) and low <= key < high for key in keys):
            raise sqlite3.DataError("the keys are out of order")
        return keys

    def count_between(self, low: str, high: str) -> int:
        query = "SELECT count(*) FROM Cache WHERE key >= ? AND key < ?"
        return int(self._sql(query, (low, high)).fetchall()[0][0])

    def check_pages(self) -> None:
        if self._sql("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise sqlite3.DataError("a page is damaged")

    def shrink(self) -> None:
        self._con.executescript("PRAGMA incremental_vacuum")  # `execute` would free one page

    def truncate_log(self) -> bool:
        ((busy, _, _),) = self._sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        return not busy

    @contextmanager
    def _transact(self, retry: bool = False, filename: None = None) -> Iterator[Any]:
        """The stock one hides why it failed, and keeps the write lock after a failed COMMIT."""
        connection = self._con
        tools = connection.execute, lambda side_file: None
        if getattr(self._local, "writing", False):
            if not connection.in_transaction:  # SQLite rolled back by itself
                raise sqlite3.OperationalError("an earlier write failed")
            yield tools
            return
        self._local.writing = True
        try:
            connection.execute("PRAGMA secure_delete = 1").fetchall()
            connection.execute("BEGIN IMMEDIATE")
            yield tools
            connection.execute("COMMIT")
        except BaseException as error:
            with suppress(sqlite3.Error):
                connection.rollback()
            # One that was opened while the disk was read-only would stay so.
            if connection.in_transaction or isinstance(error, sqlite3.OperationalError):
                self.close()
            raise
        finally:
            self._local.writing = False


def readable_rows(folder: Path, prefix: str) -> Iterator[tuple[Any, Any]]:
    """What a damaged database still yields. It is not written to."""
    address = f"{(folder / DBNAME).as_uri()}?mode=ro"
    query = "SELECT rowid, key FROM Cache WHERE key >= ? AND key < ?"
    fetch = f"SELECT substr(value, {_PAGE_BYTES + 1}) FROM Cache WHERE rowid = ?"
    with (
        suppress(sqlite3.Error, UnicodeDecodeError),
        closing(sqlite3.connect(address, uri=True)) as db,
    ):
        for row, key in db.execute(query, (prefix, prefix + LAST)).fetchall():
            with suppress(sqlite3.Error):
                for (value,) in db.execute(fetch, (row,)):
                    yield key, value
