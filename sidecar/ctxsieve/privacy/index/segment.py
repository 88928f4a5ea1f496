"""One file of the index: a Bloom filter, sorted fingerprints, and their tags. It never changes."""

import mmap
import os
import secrets
import zlib
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from ctxsieve.privacy.index.fingerprints import FILE_SHIFT, Entries, Keys, Places, Tags, spread

_KEYS_PER_WORD = 4  # of the filter: with three bits a key, about one miss in a hundred gets past
_MAPPED = 1 << 20  # bytes; a smaller file is read, and so holds no descriptor
_SLICE = 1 << 18
_MOST_ALIKE = 4  # how many of the entries under one key a search returns


class Segment:
    def __init__(self, path: Path) -> None:
        """Raises OSError or ValueError if the file is missing or damaged."""
        count, checksum, _ = path.stem.split("-")
        self.name, self.count = path.name, int(count)
        words = _filter_words(self.count)
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size != words * 8 + self.count * 12:
                raise ValueError("the segment was cut short")
            # Read apart from the mapping, so that pages which no search needs stay on disk.
            if _checksum(iter(partial(file.read, _MAPPED), b"")) != int(checksum):
                raise ValueError("the segment is damaged")
            file.seek(0)
            data = (
                file.read()
                if size < _MAPPED
                else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            )
        self._filter: Keys = np.frombuffer(data, np.uint64, words)
        self.entries = Entries(
            np.frombuffer(data, np.uint64, self.count, words * 8),
            np.frombuffer(data, np.uint32, self.count, (words + self.count) * 8),
        )

    def find(self, keys: Keys, bits: Keys) -> tuple[Places, Tags]:
        """The indexes of the keys that it holds, with their tags. `bits` is `filter_bits(keys)`."""
        words = self._filter.take(_word_of(keys, len(self._filter)))
        maybe = np.flatnonzero(words & bits == bits)
        own, tags = self.entries
        first = np.searchsorted(own, keys[maybe])
        held = own.take(first, mode="clip") == keys[maybe]
        if not held.any():
            return maybe[:0], tags[:0]
        maybe, first = maybe[held], first[held]
        alike = np.searchsorted(own, keys[maybe], "right") - first
        which, step = spread(np.minimum(alike, _MOST_ALIKE))
        return maybe[which], tags[first[which] + step]


def filter_bits(keys: Keys) -> Keys:
    one, low = np.uint64(1), np.uint64(63)
    bits = one << (keys & low)
    for shift in (6, 12):
        bits |= one << (keys >> np.uint64(shift) & low)
    return bits


def write_segment(folder: Path, several: list[Entries], files: Collection[int]) -> Segment | None:
    """Of the entries of these files, if there are any. Empties `several`, to spare memory."""
    keys, tags = _sorted(several, np.fromiter(files, np.uint32, len(files)))
    if not len(keys):
        return None
    words = np.zeros(_filter_words(len(keys)), np.uint64)
    for start in range(0, len(keys), _SLICE):
        some = keys[start : start + _SLICE]
        np.bitwise_or.at(words, _word_of(some, len(words)), filter_bits(some))
    arrays = words.data, keys.data, tags.data
    path = folder / f"{len(keys)}-{_checksum(arrays)}-{secrets.token_hex(6)}.segment"
    path.touch(mode=0o600)
    with path.open("wb") as file:
        file.writelines(arrays)
        file.flush()
        os.fsync(file.fileno())
    return Segment(path)


def _sorted(several: list[Entries], files: Tags) -> Entries:
    """By key, and each entry once."""
    keys = np.concatenate([entries.keys for entries in several])
    tags = np.concatenate([entries.tags for entries in several])
    several.clear()
    order = np.argsort(keys)
    tags = tags[order]
    del order
    keys.sort()
    kept = np.isin(tags >> FILE_SHIFT, files)
    kept[1:] &= (keys[1:] != keys[:-1]) | (tags[1:] != tags[:-1])
    return Entries(keys[kept], tags[kept])


def _checksum(pieces: Iterable[bytes | memoryview]) -> int:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return checksum


def _filter_words(count: int) -> int:
    return 1 << max(1, (count // _KEYS_PER_WORD).bit_length())


def _word_of(keys: Keys, words: int) -> Places:
    return (keys >> np.uint64(65 - words.bit_length())).view(np.int64)
