"""Recognises lines that a private file once held, from keyed fingerprints alone.

A fingerprint is 20 hex digits: 16 bits of a checksum of the line's end, its length, and a keyed
hash. The checksum is quick enough to try wherever a line, string or sentence ends.
"""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import accumulate
from zlib import crc32

from ctxsieve.privacy.index.normalized import DROPPED, NormalizedText, squash
from ctxsieve.privacy.placeholders import PRIVATE_FILE, Span
from ctxsieve.privacy.rarity import is_telling
from ctxsieve.text.patterns import lazy_regex

_TAIL = 12
_ENDINGS = b"\n\"'`?!"
_FULL_STOP = lazy_regex(rb"\. ")  # quicker than bytes.replace
_TO_BREAKS = bytes.maketrans(_ENDINGS, b"\n" * len(_ENDINGS))
_OTHERS = DROPPED.translate(None, _ENDINGS)


def length_of(fingerprint: str) -> int:
    return int(fingerprint[4:8], 16)


class PastVersionHashes:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._salt = int(self._hash(b"salt")[:8], 16)
        self._lengths: dict[int, set[int]] = {}
        self._sources: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._sources)

    def fingerprints(self, lines: Iterable[str]) -> list[str]:
        return [
            f"{crc32(line[-_TAIL:], self._salt) >> 16:04x}{len(line):04x}{self._hash(line)}"
            for line in dict.fromkeys(map(squash, lines))
            if _TAIL <= len(line) <= 0xFFFF
        ]

    def add(self, source: str, fingerprints: Iterable[str]) -> None:
        for mark in fingerprints:
            tail = int(mark[:4], 16)
            self._lengths[tail] = self._lengths.get(tail, set()) | {length_of(mark)}
            self._sources[mark[8:]] = source

    def find(self, text: str, data: bytes) -> Iterator[Span]:
        """`data` is the text, cleaned."""
        pieces = _FULL_STOP.sub(b"\n", data).translate(_TO_BREAKS, _OTHERS).split()
        stream, salt, lengths, view = b"".join(pieces), self._salt, self._lengths, None
        for end in accumulate(map(len, pieces)):
            if (tail := crc32(stream[end - _TAIL : end], salt) >> 16) in lengths:
                for length in lengths[tail]:
                    if length <= end and (
                        source := self._sources.get(self._hash(stream[end - length : end]))
                    ):
                        view = view or NormalizedText(text)
                        start, stop = view.span(end - length, end)
                        if is_telling(text[start:stop]):
                            yield Span(start, stop, PRIVATE_FILE, source)

    def _hash(self, data: bytes) -> str:
        return hashlib.blake2b(data, key=self._key, digest_size=6, person=b"line").hexdigest()
