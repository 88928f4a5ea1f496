"""The index on disk, which all processes share: a list of the private files, and their segments.

Fingerprints belong to a file's name and not to one version of it. An edit adds those of the blocks
that are new, so what a file once held stays covered until no rule matches its name. A writer
makes its segments first and then replaces the list, so an interrupted one leaves a sound index.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ctxsieve.privacy.index.coverage import Coverage
from ctxsieve.workspace.busy import replace_file

if TYPE_CHECKING:  # numpy is loaded only once there is something to index
    from ctxsieve.privacy.index.fingerprints import Entries
    from ctxsieve.privacy.index.segment import Segment

_FORMAT = 2  # any other is built anew
_SEGMENT_ENTRIES = 4_000_000  # sorting this many takes some 130 MB
_SMALL_SEGMENT = 100_000


class Listed(NamedTuple):
    number: int
    stamp: str  # empty if it must be read again
    coverage: str
    version: str = ""  # a keyed hash of its bytes
    blocks: str = ""  # keyed hashes of the blocks of this version


class Catalog:
    """Use it under the folder's lock. `segments` stay readable afterwards."""

    def __init__(self, folder: Path, owner: str) -> None:
        """`owner` stands for the key of the fingerprints."""
        self._folder, self._path, self._owner = folder, folder / "files.json", owner
        self.files: dict[str, Listed] = {}
        self.segments: list[Segment] = []
        self._numbered = self._waiting = 0
        self._pending: list[Entries] = []
        self._seen: object = None

    def load(self) -> None:
        """Takes in what other processes have written. What is damaged is left to be built anew."""
        try:
            if (written := self._path.read_bytes()) == self._seen:
                return
            listing = json.loads(written)
            if (listing["format"], listing["owner"]) != (_FORMAT, self._owner):
                raise ValueError
            self.segments = [self._segment(name) for name in listing["segments"]]
            self.files = {name: Listed(*row) for name, row in listing["files"].items()}
            self._numbered, self._seen = listing["numbered"], written
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            self.clear()

    def clear(self) -> None:
        self.files, self.segments, self._seen = {}, [], None
        self._pending, self._waiting = [], 0

    def number_for(self, name: str) -> int:
        if name in self.files:
            return self.files[name].number
        self._numbered += 1
        self.files[name] = Listed(self._numbered, "", Coverage.UNREADABLE)
        return self._numbered

    def add(self, entries: "Entries") -> None:
        self._pending.append(entries)
        self._waiting += len(entries.keys)
        if self._waiting >= _SEGMENT_ENTRIES:
            self.save()

    def remove(self, names: Iterable[str]) -> None:
        """Their fingerprints leave the disk too."""
        for name in names:
            del self.files[name]
        rewritten = [self._written([segment.entries]) for segment in self.segments]
        self.segments = [segment for segment in rewritten if segment]

    def save(self) -> None:
        try:
            self._save()
        except BaseException:
            self.clear()  # or it would list files whose fingerprints were never written
            raise

    def _save(self) -> None:
        # Each segment costs every search, so a new one takes in those that are not much larger.
        while self._waiting and self.segments:
            newest = self.segments[-1].count
            if newest > max(_SMALL_SEGMENT, 4 * self._waiting):
                break
            if newest + self._waiting > _SEGMENT_ENTRIES:
                break
            self._pending.append(self.segments.pop().entries)
            self._waiting += newest
        if self._waiting and (segment := self._written(self._pending)):
            self.segments.append(segment)
        self._pending, self._waiting = [], 0
        names = [segment.name for segment in self.segments]
        header = {"format": _FORMAT, "owner": self._owner, "numbered": self._numbered}
        self._seen = written = json.dumps(
            header | {"segments": names, "files": self.files}
        ).encode()
        draft = self._path.with_suffix(".new")
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(written)
            file.flush()
            os.fsync(file.fileno())
        replace_file(draft, self._path)
        for path in self._folder.glob("*.segment"):
            if path.name not in names:
                with suppress(OSError):  # Windows keeps a file that another process has mapped
                    path.unlink()

    def _segment(self, name: str) -> "Segment":
        from ctxsieve.privacy.index.segment import Segment

        path = self._folder / name
        held = [segment for segment in self.segments if segment.name == name and path.exists()]
        return held[0] if held else Segment(path)

    def _written(self, several: "list[Entries]") -> "Segment | None":
        from ctxsieve.privacy.index.segment import write_segment

        return write_segment(self._folder, several, [file.number for file in self.files.values()])
