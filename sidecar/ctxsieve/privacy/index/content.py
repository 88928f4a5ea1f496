"""Recognises the lines, rows and values of private files in any text, by their fingerprints."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ctxsieve.cancel import checkpoint
from ctxsieve.privacy.index import fingerprints as fp
from ctxsieve.privacy.index.normalized import KEPT, NormalizedText, cleaned, unescaped
from ctxsieve.privacy.index.reading import public_keys
from ctxsieve.privacy.index.segment import Segment, filter_bits
from ctxsieve.privacy.index.units import Unit
from ctxsieve.privacy.placeholders import PRIVATE_FILE, PRIVATE_VALUE, Span
from ctxsieve.privacy.rarity import is_commonplace, is_telling
from ctxsieve.privacy.secrets.values import is_random
from ctxsieve.text.patterns import lazy_regex

_PIECE, _OVERLAP = 1 << 17, 1 << 12  # characters; a long text is searched piece by piece
_NEAR_LINE, _NEAR_CELL = 2000, 200  # normalized bytes
_NUMBERS = 21  # the most digits between two lines: a diff may show several line numbers
_IDEOGRAPHS = 0xE3  # from this first byte on, scripts may put no blanks between words
_CLOSING = lazy_regex(r"[^\w\s\"'\\]{0,6}")
_BREAK = lazy_regex(rb"[\n\"]")


class Hit(NamedTuple):
    """A stretch of the normalized text that a file has too."""

    start: int
    end: int
    file: int
    kind: Unit
    flags: int = fp.FIRST | fp.LAST  # whether the unit begins and ends where the stretch does


class Content:
    def __init__(
        self, hasher: fp.Hasher, segments: Sequence[Segment], names: Mapping[int, str]
    ) -> None:
        """`names` are those of the files that are private now, by their numbers."""
        self._hasher, self._segments, self._names = hasher, segments, names
        self._is_private = np.zeros(max(names, default=0) + 2, bool)
        self._is_private[list(names)] = True

    def find(self, text: str) -> list[Span]:
        spans = _piecewise(text, self._find)
        if spans and (public := public_keys(text)):
            return [it for it in spans if not any(a <= it.start and it.end <= b for a, b in public)]
        return spans

    def find_parts(self, text: str, name: str) -> list[Span]:
        """For the output of a program that had this file: any one of its cells or short lines."""
        numbers = np.array([number for number, it in self._names.items() if it == name])

        def parts(piece: str) -> Iterator[Span]:
            view = NormalizedText(piece, data=cleaned(unescaped(piece, padded=True)))
            starts, ends = _Words(view).phrases(fp.LEAST_CELL, fp.GRAM)
            keys = fp.in_file(self._hasher.keys(view.stream, starts, ends), numbers)
            for at in np.unique(self._look_up(keys)[0]).tolist():
                start, end = view.span(int(starts[at]), int(ends[at]))
                if not is_commonplace(piece[start:end]):
                    yield Span(start, end, PRIVATE_VALUE, name)

        return _piecewise(text, parts) if len(numbers) else []

    def _find(self, text: str) -> Iterator[Span]:
        view = NormalizedText(text, data=cleaned(unescaped(text, padded=True)))
        if len(view.stream) < fp.LEAST_VALUE:
            return
        words = _Words(view)
        hits = self._units(words)
        telling = [hit for hit in hits if _tells(view, hit)]
        if not telling:
            return
        near = self._near(words, telling)
        lines = [hit for hit in telling if hit.kind is Unit.LINE]
        neighbours = [hit for hit in (*hits, *near) if hit.kind in (Unit.LINE, Unit.SHORT_LINE)]
        for hit in _with_neighbours(view.stream, lines, neighbours):
            yield Span(*view.span(*words.widened(hit)), PRIVATE_FILE, self._names[hit.file])
        for hit in (*telling, *near):
            if hit.kind not in (Unit.LINE, Unit.SHORT_LINE):
                start, end = view.span(*words.widened(hit))
                if hit.kind is not Unit.CELL or not is_commonplace(text[start:end]):
                    yield Span(start, end, PRIVATE_VALUE, self._names[hit.file])

    def _units(self, words: "_Words") -> list[Hit]:
        """The lines, values and tokens that the text holds, whole or in part."""
        stream = words.view.stream
        grams = np.arange(max(0, len(stream) - fp.GRAM + 1))
        starts, ends = words.phrases(fp.LEAST_VALUE, fp.GRAM)
        starts, ends = np.append(grams, starts), np.append(grams + fp.GRAM, ends)
        found, tags = self._look_up(self._hasher.keys(stream, starts, ends))
        return _joined(starts[found], ends[found], tags) if len(found) else []

    def _near(self, words: "_Words", telling: list[Hit]) -> list[Hit]:
        """The short lines and cells of the same file as the hit before or after them."""
        lows, highs, files = np.array(sorted(hit[:3] for hit in telling)).T
        starts, ends = words.phrases(1, fp.GRAM)
        keys = self._hasher.keys(words.view.stream, starts, ends)
        after = np.searchsorted(lows, starts, "right")
        hits = []
        for hit in (np.maximum(after - 1, 0), np.minimum(after, len(lows) - 1)):
            distance = np.maximum(lows[hit] - ends, starts - highs[hit])
            tried = np.flatnonzero((distance >= 0) & (distance < _NEAR_LINE))
            found, tags = self._look_up(fp.in_file(keys[tried], files[hit[tried]]))
            for at, tag in zip(tried[found].tolist(), tags.tolist(), strict=True):
                start, end, kind = int(starts[at]), int(ends[at]), Unit(tag & fp.KIND)
                if distance[at] < _NEAR_CELL if kind is Unit.CELL else words.ends_line(end):
                    hits.append(Hit(start, end, tag >> fp.FILE_SHIFT, kind))
        return hits

    def _look_up(self, keys: fp.Keys) -> tuple[fp.Places, fp.Tags]:
        bits = filter_bits(keys)
        indexes, own_tags = zip(*(it.find(keys, bits) for it in self._segments), strict=True)
        found, tags = np.concatenate(indexes), np.concatenate(own_tags)
        private = self._is_private.take(tags >> fp.FILE_SHIFT, mode="clip")
        return found[private], tags[private]


class _Words:
    """Where the words of a text meet in its normalized form."""

    def __init__(self, view: NormalizedText) -> None:
        self.view = view
        self._places = np.flatnonzero(np.frombuffer(view.data.translate(KEPT), bool))
        stream = np.frombuffer(view.stream, np.uint8)
        is_edge = np.ones(len(stream) + 1, bool)
        is_edge[1:-1] = self._places[1:] - self._places[:-1] > 1
        if not view.stream.isascii():
            is_edge[:-1] |= stream >= _IDEOGRAPHS
            is_edge[3:] |= stream[:-2] >> 4 == 0xE  # after a character of three bytes
        self._edges = np.flatnonzero(is_edge)

    def phrases(self, least: int, beyond: int) -> tuple[fp.Places, fp.Places]:
        """The start and end of each run of whole words whose length is in this range."""
        edges = self._edges
        first = np.searchsorted(edges, edges + least)
        word, step = fp.spread(np.searchsorted(edges, edges + beyond) - first)
        return edges[word], edges[first[word] + step]

    def ends_line(self, at: int) -> bool:
        """Whether more than a blank follows, so that no sentence goes on here."""
        return at == len(self._places) or self._gap(at) not in (b"", b" ")

    def widened(self, hit: Hit) -> tuple[int, int]:
        """Part of a unit may go on for less than a stride beyond its outermost fingerprints."""
        start, end, stream = hit.start, hit.end, self.view.stream
        if not hit.flags & fp.FIRST:
            while start > max(0, hit.start - fp.STRIDE + 1) and not self._breaks(start):
                start -= 1
        if not hit.flags & fp.LAST:
            while end < min(len(stream), hit.end + fp.STRIDE - 1) and not self._breaks(end):
                end += 1
        while start and stream[start] >> 6 == 0b10:  # inside a character
            start -= 1
        while end < len(stream) and stream[end] >> 6 == 0b10:
            end += 1
        return start, end

    def _breaks(self, at: int) -> bool:
        return _BREAK.search(self._gap(at)) is not None

    def _gap(self, at: int) -> bytes:
        return self.view.data[self._places[at - 1] + 1 : self._places[at]]


def _piecewise(text: str, find: Callable[[str], Iterator[Span]]) -> list[Span]:
    spans: list[Span] = []
    for low in range(0, len(text), _PIECE):
        checkpoint()
        start = max(0, low - _OVERLAP)
        found = find(text[start : low + _PIECE + _OVERLAP])
        spans += (it._replace(start=start + it.start, end=start + it.end) for it in found)
    return spans


def _joined(starts: fp.Places, ends: fp.Places, tags: fp.Tags) -> list[Hit]:
    """The fingerprints of one kind and file that overlap become one hit."""
    groups = (tags & ~np.uint32(fp.FIRST | fp.LAST)).astype(np.int64)
    order = np.lexsort((ends, starts, groups))
    starts, ends, tags, groups = starts[order], ends[order], tags[order], groups[order]
    # With each group lifted above all before it, one running maximum serves them all.
    lift = groups << 24
    reach = np.maximum.accumulate(ends + lift)
    firsts = np.flatnonzero(np.append(True, (starts + lift)[1:] >= reach[:-1]))
    run = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(starts)))
    lows, highs = starts[firsts], np.maximum.reduceat(ends, firsts)
    flags = np.where(starts == lows[run], tags & fp.FIRST, 0)
    flags |= np.where(ends == highs[run], tags & fp.LAST, 0)
    columns = lows, highs, groups[firsts], np.bitwise_or.reduceat(flags, firsts)
    hits: dict[tuple[int, int, int], Hit] = {}  # what several files share counts for the first
    for low, high, group, flag in zip(*(it.tolist() for it in columns), strict=True):
        kind = group & fp.KIND
        hits.setdefault((low, high, kind), Hit(low, high, group >> fp.FILE_SHIFT, Unit(kind), flag))
    return sorted(hits.values())


def _tells(view: NormalizedText, hit: Hit) -> bool:
    if hit.kind is Unit.VALUE:
        return hit.flags == fp.FIRST | fp.LAST or hit.end - hit.start > fp.GRAM
    start, end = view.span(hit.start, hit.end)
    if hit.kind is Unit.TOKEN:
        return is_random(view.text[start:end])
    closing = _CLOSING.match(view.text, end)  # its signs tell code from a sentence
    shown = view.text[start : closing.end() if closing else end]
    return is_telling(unescaped(shown).replace("\\n", "\n"))


def _with_neighbours(stream: bytes, lines: list[Hit], neighbours: list[Hit]) -> Iterator[Hit]:
    """Telling lines take in those around them, however common, and the numbers between."""
    chains: list[list[Hit]] = []
    reach = 0
    for hit in sorted(neighbours):
        gap = stream[reach : min(hit.start, reach + _NUMBERS + 1)]
        if not chains or (gap and not (gap.isdigit() and len(gap) <= _NUMBERS)):
            chains.append([])
        chains[-1].append(hit)
        reach = max(reach, hit.end)
    telling = set(lines)
    for chain in chains:
        if own := [hit for hit in chain if hit in telling]:
            first, last = chain[0], max(chain, key=lambda hit: (hit.end, hit.flags & fp.LAST))
            longest = max(own, key=lambda hit: hit.end - hit.start)
            flags = first.flags & fp.FIRST | last.flags & fp.LAST
            yield Hit(first.start, last.end, longest.file, Unit.LINE, flags)
