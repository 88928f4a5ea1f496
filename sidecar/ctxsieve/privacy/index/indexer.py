"""Brings the index on disk up to date with the private files. Whoever needs it first does that."""

import hashlib
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import LimitError, StoreError
from ctxsieve.privacy.index.catalog import Catalog, Listed
from ctxsieve.privacy.index.coverage import LARGEST_BINARY, LARGEST_TEXT, TEXT_IN_ALL, Coverage
from ctxsieve.privacy.index.progress import IndexProgress
from ctxsieve.privacy.index.reading import SQLITE_HEADER, blocks_of, texts_of
from ctxsieve.privacy.index.survey import Found
from ctxsieve.privacy.index.units import is_table, units_of
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.privacy.secrets import Detector
from ctxsieve.store import Store
from ctxsieve.text.encoding import SAMPLE, is_binary

if TYPE_CHECKING:  # numpy is loaded only once there is something to index
    from ctxsieve.privacy.index.content import Content
    from ctxsieve.privacy.index.fingerprints import Hasher

_MOST_ENTRIES = 150_000_000  # beyond these, earlier versions are dropped
_ROOT = "root"  # the file that names the workspace
_PATIENCE = 300  # seconds, for another process that is indexing


class Indexer:
    def __init__(self, store: Store, workspace: str, progress: IndexProgress) -> None:
        self._store, self._progress = store, progress
        self._folder = store.folder / "index" / workspace
        self._catalog = Catalog(self._folder, store.fingerprint("index"))

    def update(
        self, files: Mapping[str, Found], paths: Paths, detector: Detector
    ) -> "tuple[dict[str, Listed], Content | None]":
        """The files by name, with those that are gone but still private, and their content."""
        if not files and not self._folder.exists():
            return {}, None
        catalog = self._catalog
        with self._locked():
            catalog.load()
            if sum(segment.count for segment in catalog.segments) > _MOST_ENTRIES:
                catalog.clear()
            public = {n for n in catalog.files.keys() - files.keys() if not _is_private(n, paths)}
            # A process with further workspace folders may know rules for what lies outside.
            if removed := [name for name in public if not name.startswith(("../", "~/", "/"))]:
                catalog.remove(removed)
                catalog.save()
            if stale := self._stale(files):
                (self._folder / _ROOT).touch(mode=0o600)
                (self._folder / _ROOT).write_bytes(os.fsencode(paths.root))
                self._read_all(stale, detector)
            listed = {name: it for name, it in catalog.files.items() if name not in public}
        if not catalog.segments:
            return listed, None
        from ctxsieve.privacy.index.content import Content

        names = {file.number: name for name, file in listed.items()}
        return listed, Content(self._hasher, tuple(catalog.segments), names)

    @cached_property
    def _hasher(self) -> "Hasher":
        from ctxsieve.privacy.index.fingerprints import Hasher

        return Hasher(self._store.key)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        deadline = time.monotonic() + _PATIENCE
        try:
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(mode=0o700, exist_ok=True)
            lock = FileLock(self._folder / "lock", mode=0o600)
            while not _acquired(lock):
                checkpoint()
                self._progress.report("Waiting for another process to index the private files")
                if time.monotonic() > deadline:
                    raise LimitError(
                        "another ctxsieve process is still indexing the private files, and nothing "
                        "is sent unchecked: try again in a minute"
                    )
            try:
                yield
            finally:
                lock.release()
        except OSError as error:
            raise StoreError(
                f"the index of private files in {self._folder} cannot be written: {error.strerror}"
            ) from None

    def _stale(self, files: Mapping[str, Found]) -> list[tuple[str, Found, bool]]:
        """Each file to read, and whether there is room for it. Small files crowd out large ones."""
        stale, room = [], TEXT_IN_ALL
        for name, found in sorted(files.items(), key=lambda item: item[1].size):
            listed, fits = self._catalog.files.get(name), found.size <= room
            is_current = listed and listed.stamp and listed.stamp == found.version
            if not (listed and is_current) or (listed.coverage == Coverage.INDEX_FULL and fits):
                stale.append((name, found, fits))
            if fits and found.size <= LARGEST_TEXT:
                room -= found.size
        return stale

    def _read_all(self, stale: list[tuple[str, Found, bool]], detector: Detector) -> None:
        done, total = 0, sum(it.size for _, it, fits in stale if fits and it.size <= LARGEST_TEXT)
        task = f"Indexing {total / 1e6:,.0f} MB of private files"
        try:
            for name, found, fits in stale:
                for size in self._read(name, found, fits, detector):
                    checkpoint()
                    done += size
                    self._progress.report(task, min(1, done / max(total, 1)))
        finally:
            self._catalog.save()  # a request that was cancelled leaves its work to the next

    def _read(self, name: str, found: Found, fits: bool, detector: Detector) -> Iterator[int]:
        """Yields the size of each block as it is done."""
        files, number = self._catalog.files, self._catalog.number_for(name)
        listed, before = Listed(number, found.version, Coverage.TEXT), files[name]
        digest, marks = hashlib.sha256(), list[str]()
        try:
            coverage, is_database = _coverage_of(found, fits)
            is_read = coverage in (Coverage.TEXT, Coverage.BINARY)
            for block in blocks_of(Path(found.path), is_database=is_database) if is_read else ():
                digest.update(block)
                if coverage is Coverage.TEXT:
                    if (mark := self._mark(block)) not in before.blocks:
                        table, headed = is_database or is_table(name), not (marks or is_database)
                        self._add(block, number, detector, table=table, headed=headed)
                    marks.append(mark)
                    # If it is interrupted now, the next reader skips the blocks that are done.
                    files[name] = before._replace(
                        stamp="", blocks=" ".join([before.blocks, *marks])
                    )
                yield len(block)
        except (OSError, sqlite3.Error):
            # A database may only be busy, so it is tried again.
            files[name] = files[name]._replace(stamp="", coverage=Coverage.UNREADABLE)
            return
        version = self._store.fingerprint("version", digest.hexdigest()) if is_read else ""
        files[name] = listed._replace(coverage=coverage, version=version, blocks=" ".join(marks))

    def _mark(self, block: bytes) -> str:
        return hashlib.blake2b(block, key=self._store.key, digest_size=8).hexdigest()

    def _add(self, block: bytes, number: int, detector: Detector, **form: bool) -> None:
        for text in texts_of(block):
            entries = self._hasher.entries(units_of(text, detector, **form), number)
            try:
                self._catalog.add(entries)
            except OSError as error:  # the index's own disk, and not the file that is being read
                raise StoreError(f"the index cannot be written: {error.strerror}") from None


def drop_abandoned(store: Store, before: float) -> None:
    """Removes the indexes that were last changed before this time, if their workspace is gone."""
    for root in (store.folder / "index").glob(f"*/{_ROOT}"):
        with suppress(OSError):
            if root.stat().st_mtime < before and not Path(os.fsdecode(root.read_bytes())).exists():
                shutil.rmtree(root.parent)


def _coverage_of(found: Found, fits: bool) -> tuple[Coverage, bool]:
    """Also whether it is a SQLite file. Raises OSError."""
    if found.size > LARGEST_TEXT or not fits:
        return Coverage.TOO_LARGE if found.size > LARGEST_TEXT else Coverage.INDEX_FULL, False
    with Path(found.path).open("rb") as file:
        head = file.read(SAMPLE)
    if (is_database := head.startswith(SQLITE_HEADER)) or not is_binary(head):
        return Coverage.TEXT, is_database
    return Coverage.TOO_LARGE if found.size > LARGEST_BINARY else Coverage.BINARY, False


def _acquired(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0.2, poll_interval=0.02)
    except Timeout:
        return False
    return True


def _is_private(name: str, paths: Paths) -> bool:
    rule = paths.listed(paths.absolute(name))
    return bool(rule and rule.content)
