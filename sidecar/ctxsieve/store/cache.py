"""diskcache without pickle, eviction or side files."""

import sqlite3
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import DBNAME, MODE_RAW


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """The stock class unpickles whatever a row asks it to (CVE-2025-69872)."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise sqlite3.DataError("a key is not plain text")
        return key

    def store(self, value: bytes, read: bool, key: Any = None) -> tuple[int, int, None, bytes]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        if mode != MODE_RAW or not isinstance(value, bytes):
            raise sqlite3.DataError("a record is not plain bytes")
        return value


class Cache(diskcache.Cache):  # type: ignore[misc]
    def keys_between(self, low: str, high: str, limit: int, reverse: bool) -> list[str]:
        order = "DESC" if reverse else "ASC"
        query = f"SELECT key FROM Cache WHERE key >= ? AND key < ? ORDER BY key {order} LIMIT ?"
        return [key for (key,) in self._sql(query, (low, high, limit)).fetchall()]

    def truncate_log(self) -> bool:
        self._sql("PRAGMA incremental_vacuum").fetchall()
        busy, _, _ = self._sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy


def open_cache(folder: Path) -> Cache:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    # SQLite gives its log files the mode of the database. Opening the file here when it exists
    # would drop this process's POSIX locks on it.
    if not (folder / DBNAME).exists():
        (folder / DBNAME).touch(mode=0o600)
    return Cache(
        str(folder),
        timeout=30,
        disk=_BytesOnly,
        eviction_policy="none",
        cull_limit=0,
        sqlite_auto_vacuum=2,
        sqlite_cache_size=256,
        sqlite_mmap_size=0,
        sqlite_secure_delete=1,
    )
