"""Keyed 64-bit fingerprints of many stretches of one text at once.

A file's text is normalized to its letters and digits, and cut into units: lines, cells, tokens.
A unit shorter than `GRAM` leaves one fingerprint. A longer one leaves one for every `STRIDE` bytes,
so any `GRAM + STRIDE - 1` bytes of it hold one. A text is searched by trying every stretch of
`GRAM` bytes, and every shorter one that begins and ends with a word.
"""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxsieve.privacy.index.units import Unit, Units

Keys = NDArray[np.uint64]
Places = NDArray[np.int64]
Tags = NDArray[np.uint32]

GRAM, STRIDE = 32, 8
LEAST_LINE, LEAST_VALUE, LEAST_CELL = 15, 8, 4  # bytes
_LEAST_PHRASE = 24  # a cell this long counts as a line

# A tag holds the file's number, above two flags and the kind of unit.
KIND, FIRST, LAST, FILE_SHIFT = 0b111, 0b1000, 0b10000, 5

_WINDOW = 1 << 16
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Entries(NamedTuple):
    keys: Keys
    tags: Tags


class Hasher:
    """A polynomial hash over keyed byte values, so each stretch costs one subtraction."""

    def __init__(self, key: bytes) -> None:
        secret = hashlib.shake_256(b"private content" + key).digest(257 * 8)
        self._values = np.frombuffer(secret, "<u8", 256)
        base = int.from_bytes(secret[-8:]) & ~7 | 5
        self._powers = _powers(base)
        self._inverses = _powers(pow(base, -1, 1 << 64))

    def keys(self, stream: bytes, starts: Places, ends: Places) -> Keys:
        """Of `stream[start:end]`, for stretches of at most `GRAM` bytes."""
        if len(stream) <= _WINDOW:
            return self._in_window(stream, starts, ends)
        keys = np.empty(len(starts), np.uint64)
        order = np.argsort(starts, kind="stable")
        lows = np.arange(0, len(stream), _WINDOW)
        groups = np.split(order, np.searchsorted(starts[order], lows[1:]))
        for low, own in zip(lows.tolist(), groups, strict=True):
            window = stream[low : low + _WINDOW + GRAM]
            keys[own] = self._in_window(window, starts[own] - low, ends[own] - low)
        return keys

    def _in_window(self, stream: bytes, starts: Places, ends: Places) -> Keys:
        terms = self._values.take(np.frombuffer(stream, np.uint8)) * self._powers[: len(stream)]
        sums = np.zeros(len(stream) + 1, np.uint64)
        np.cumsum(terms, out=sums[1:])
        return _mixed((sums[ends] - sums[starts]) * self._inverses[starts])

    def entries(self, units: Units, file: int) -> Entries:
        """What a piece of the file with this number leaves in the index."""
        found = []
        stream, starts, ends = _split(units.lines)
        is_short = ends - starts < LEAST_LINE
        found.append(self._members(stream, starts[is_short], ends[is_short], file, Unit.SHORT_LINE))
        # Lines too short to tell alone, as in a list of names, tell together.
        joined = is_short[:-1] & is_short[1:]
        if joined.any():
            starts, ends = starts[np.append(True, ~joined)], ends[np.append(~joined, True)]
        found.append(self._units(stream, starts, ends, LEAST_LINE, Unit.LINE))
        for kind, lines in ((Unit.VALUE, units.values), (Unit.TOKEN, units.tokens)):
            if lines:
                found.append(self._units(*_split(lines), LEAST_VALUE, kind))
        if units.cells:
            stream, starts, ends = _split(units.cells)
            found.append(self._units(stream, starts, ends, _LEAST_PHRASE, Unit.LINE))
            fits = (ends - starts >= LEAST_CELL) & (ends - starts < _LEAST_PHRASE)
            found.append(self._members(stream, starts[fits], ends[fits], file, Unit.CELL))
        keys, tags = joined_entries(found)
        return Entries(keys, tags | np.uint32(file << FILE_SHIFT))

    def _members(
        self, stream: bytes, starts: Places, ends: Places, file: int, kind: Unit
    ) -> Entries:
        keys = in_file(self.keys(stream, starts, ends), np.full(1, file))
        return Entries(keys, np.full(len(keys), kind, np.uint32))

    def _units(
        self, stream: bytes, starts: Places, ends: Places, least: int, kind: Unit
    ) -> Entries:
        fits = ends - starts >= least
        starts, ends = starts[fits], ends[fits]
        last_starts = np.maximum(starts, ends - GRAM)
        unit, step = spread((last_starts - starts + STRIDE - 1) // STRIDE + 1)
        lows = np.minimum(starts[unit] + step * STRIDE, last_starts[unit])
        highs = np.minimum(lows + GRAM, ends[unit])
        tags = np.where(step == 0, FIRST, 0) | np.where(highs == ends[unit], LAST, 0) | kind.value
        return Entries(self.keys(stream, lows, highs), tags.astype(np.uint32))


def in_file(keys: Keys, files: Places) -> Keys:
    """The keys under which these stretches stand only for the given files."""
    return _mixed(keys + (files + 1).astype(np.uint64) * _ODD)


def spread(counts: Places) -> tuple[Places, Places]:
    """For counts of 2 and 3: their indexes 0 0 1 1 1, and the steps 0 1 0 1 2."""
    indexes = np.repeat(np.arange(len(counts)), counts)
    return indexes, np.arange(len(indexes)) - (np.cumsum(counts) - counts)[indexes]


def joined_entries(several: list[Entries]) -> Entries:
    keys, tags = zip(*several, strict=True)
    return Entries(np.concatenate(keys), np.concatenate(tags))


def _split(lines: bytes) -> tuple[bytes, Places, Places]:
    """The lines run together, with where each that is not empty starts and ends."""
    breaks = np.flatnonzero(np.frombuffer(b"\n" + lines + b"\n", np.uint8) == ord("\n"))
    edges = breaks - np.arange(len(breaks))
    filled = edges[1:] > edges[:-1]
    return lines.replace(b"\n", b""), edges[:-1][filled], edges[1:][filled]


def _powers(base: int) -> Keys:
    return np.cumprod(np.full(_WINDOW + GRAM, base, np.uint64), dtype=np.uint64)


def _mixed(keys: Keys) -> Keys:
    keys = (keys ^ (keys >> np.uint64(32))) * _ODD
    return keys ^ (keys >> np.uint64(29))
