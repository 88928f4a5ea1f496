"""Counts a goal's terms in thousands of files without reading them each time.

A file's sketch lists the 16-bit hash of each of its terms, with how often it occurs. Thousands of
words share each hash, so a sketch gives back no text; it only picks the files that are worth
reading, and those are then scored on their redacted text. Sketches are stored a folder to a record,
under a keyed hash of the file's name and stamp. Private files in a folder never get one.
"""

import base64
import math
import os
import time
import zlib
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from ctxsieve.cancel import checkpoint
from ctxsieve.files.ranking import Matches
from ctxsieve.files.selection import LARGEST_FILE, Candidate
from ctxsieve.store import Store
from ctxsieve.text.encoding import to_bytes
from ctxsieve.text.file_kinds import has_generated_text
from ctxsieve.text.terms import terms_in
from ctxsieve.workspace.files import read_text
from ctxsieve.workspace.stamps import stamp

_VERSION = "1"  # of the terms, the sketch and what counts as generated
_WORTH_STORING = 100  # files; fewer are read in a moment
_LEFT_OUT = "-"  # in place of a sketch: the file is binary, unreadable or generated


class FileIndex:
    def __init__(self, store: Store, state: str) -> None:
        """`state` is the prefix of the workspace's own records."""
        self._store, self._prefix = store, f"{state}sketches/"

    def matches(
        self, candidates: Sequence[Candidate], terms: Collection[str]
    ) -> dict[Candidate, Matches]:
        """In the order given. A file from a folder is missing if it is no text, or generated."""
        folders: dict[str, list[Candidate]] = defaultdict(list)
        sketches: dict[Candidate, str] = {}
        for candidate in candidates:
            if candidate.chosen or len(candidates) < _WORTH_STORING:
                sketches[candidate] = _sketch(candidate)
            else:
                folders[candidate.path.rpartition(os.sep)[0]].append(candidate)
        changed = {}
        for folder, files in folders.items():
            key = self._prefix + self._store.fingerprint("folder", folder)
            stored = (self._store.get(key) or {}).get("files", {})
            if (current := self._refreshed(stored, files, sketches)) != stored:
                changed[key] = {"time": time.time(), "files": current}
        if changed:
            with self._store.transaction():
                for key, record in changed.items():
                    self._store.put(key, record)
        wanted = [(term, _hash(term)) for term in terms]
        return {c: _matches(sketches[c], wanted) for c in candidates if sketches[c] != _LEFT_OUT}

    def drop(self, before: float = math.inf) -> None:
        """Removes the records that were last written before this time. They can be made again."""
        for key, record in self._store.items(self._prefix):
            if record["time"] < before:
                self._store.delete(key)

    def _refreshed(
        self, stored: Mapping[str, str], files: Sequence[Candidate], sketches: dict[Candidate, str]
    ) -> dict[str, str]:
        """A folder's record as it should be now. Adds its files to `sketches`."""
        current = {}
        for file in files:
            version = stamp(file.path)
            name = self._store.fingerprint(f"{_VERSION} {version} {file.path}")
            sketches[file] = stored.get(name) or _sketch(file)
            if isinstance(version, tuple):  # any other stamp vouches for nothing
                current[name] = sketches[file]
        return current


def _hash(term: str) -> int:
    return zlib.crc32(to_bytes(term)) & 0xFFFF


def _sketch(file: Candidate) -> str:
    """The sorted hashes, two bytes each, and then their counts, one byte each."""
    checkpoint()
    text = read_text(file.path, LARGEST_FILE)
    if not file.chosen and (not text.strip() or has_generated_text(file.name, text)):
        return _LEFT_OUT
    counts: dict[int, int] = defaultdict(int)
    for term, count in terms_in(text).items():
        counts[_hash(term)] += count
    hashes = sorted(counts)
    data = array("H", hashes).tobytes() + bytes([min(counts[each], 255) for each in hashes])
    return base64.b64encode(data).decode()


def _matches(sketch: str, wanted: Sequence[tuple[str, int]]) -> Matches:
    data = base64.b64decode(sketch)
    size = len(data) // 3
    hashes, counts = array("H", data[: 2 * size]), data[2 * size :]
    found = {
        term: counts[at]
        for term, hashed in wanted
        if (at := bisect_left(hashes, hashed)) < size and hashes[at] == hashed
    }
    return Matches(sum(counts), found)
