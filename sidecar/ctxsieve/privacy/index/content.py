"""Recognises lines of private files in any text, whole or in part."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress, count, groupby

from ctxsieve.cancel import checkpoint
from ctxsieve.privacy.index.normalized import NormalizedText, squash
from ctxsieve.privacy.index.prefilter import SEED, NgramPrefilter
from ctxsieve.privacy.placeholders import PRIVATE_FILE, Span
from ctxsieve.privacy.rarity import is_telling

_STRIDE = 24  # between a line's seeds
_EXCERPT = 32  # the least part of a line that counts
_NUMBER = 7  # the most digits in a line number
_ALIKE = 4  # how many places are kept for one seed or line

_is_telling = lru_cache(maxsize=4096)(is_telling)


@dataclass(frozen=True, slots=True, eq=False)
class _IndexedLines:
    source: str
    lines: list[bytes]  # squashed, and none empty
    spelled: list[str]
    variables: bool  # an env file: a lone `NAME=value` is left to the masking of values
    public: bytes  # squashed: what it shares with a public file tells nothing


class Content:
    """Only grows, so a file's earlier versions stay covered, and threads may read meanwhile."""

    def __init__(self, seeded: NgramPrefilter) -> None:
        self.size = 0
        self._seeded = seeded
        self._seeds: dict[bytes, list[tuple[bytes, int]]] = {}
        self._places: dict[bytes, list[tuple[_IndexedLines, int]]] = {}
        self._newest: dict[str, _IndexedLines] = {}

    def add(
        self, source: str, text: str, variables: bool = False, public: Iterable[str] = ()
    ) -> None:
        self.size += len(text)
        blank = _IndexedLines(source, [], [], variables, b"\n".join(map(squash, public)))
        lines = text.replace("\\n", "\n").splitlines()
        if not text.isascii():
            self._add(blank, [json.dumps(line)[1:-1] for line in lines])
        file = self._newest[source] = self._add(blank, lines)
        # Lines too short to tell alone, as in a list of names, tell together.
        pairs = zip(file.lines, file.spelled, strict=True)
        for short, run in groupby(pairs, lambda pair: len(pair[0]) < SEED):
            if short and len(together := [spelled for _, spelled in run]) > 1:
                self._add(blank, ["\n".join(together)])

    def _add(self, blank: _IndexedLines, spelled: list[str]) -> _IndexedLines:
        lines = list(map(squash, spelled))
        file = replace(
            blank, lines=list(filter(None, lines)), spelled=list(compress(spelled, lines))
        )
        for index, line in enumerate(file.lines):
            if len(line) >= SEED and line not in file.public:
                known = self._places.get(line, [])
                self._places[line] = [(file, index), *known[: _ALIKE - 1]]
                if not known:
                    self._plant(line)
        return file

    def _plant(self, line: bytes) -> None:
        at, last, seeds = 0, len(line) - SEED, self._seeds
        while at <= last:
            # Lines often begin alike, so move on to where this one differs from all others.
            first = at
            while at <= last and line[at : at + SEED] in seeds:
                at += 1
            start = at if at <= last else first
            seed = line[start : start + SEED]
            others = seeds.get(seed, [])
            if not others or others[0][0] is not line:
                seeds[seed] = [(line, start), *others[: _ALIKE * 4]]
                self._seeded.add(seed)
            at += _STRIDE

    def find(self, view: NormalizedText) -> list[Span]:
        stream, seeds, done, spans = view.stream, self._seeds, 0, []
        for word in compress(count(0, 8), map(view.hits.__contains__, view.words)):
            checkpoint()
            for at in range(max(word - 7, done - SEED + 1, 0), word + 1):
                floor = done
                for line, offset in (
                    seeds.get(stream[at : at + SEED], ()) if at + SEED > done else ()
                ):
                    source, start, end = self._grown(view, line, at - offset, at, floor)
                    if source:
                        spans.append(Span(*view.span(start, end), PRIVATE_FILE, source))
                    if source or end - start > 2 * _EXCERPT:  # never read a long stretch twice
                        done = max(done, end)
        return spans

    def _grown(
        self, view: NormalizedText, line: bytes, origin: int, at: int, floor: int
    ) -> tuple[str | None, int, int]:
        """The stretch around a seed that text and file share; with the file's name if it tells."""
        stream = view.stream
        file, index = self._places[line][0]
        spelled = file.spelled[index]
        if origin >= 0 and stream.startswith(line, origin):
            own = origin, origin + len(line)
            if not _is_telling(spelled[:2000]):
                return None, *own
            spans = [_with_neighbours(view, *place, *own, floor) for place in self._places[line]]
            start, end = min(spans)[0], max(end for _, end in spans)
            alone = (start, end) == own and "\n" not in spelled
            is_variable = file.variables and alone and not spelled.lstrip().startswith("#")
            return None if is_variable else file.source, start, end
        start, end = at, at + SEED
        lowest, highest = max(origin, floor - _EXCERPT, 0), min(origin + len(line), len(stream))
        while start > lowest and line[start - 1 - origin] == stream[start - 1]:
            start -= 1
        while end < highest and line[end - origin] == stream[end]:
            end += 1
        if end - start < _EXCERPT or stream[start:end] in file.public:
            return None, start, end
        if not _is_telling(spelled[:2000]):
            return None, start, end
        low, high = view.span(start, end)
        return file.source if is_telling(view.text[low:high]) else None, start, end

    def find_any_line(self, sources: Iterable[str], text: str) -> Iterator[Span]:
        """For a text that is known to show these files: their short and common lines too."""
        files = filter(None, map(self._newest.get, dict.fromkeys(sources)))
        wanted = {line.lstrip(b"0123456789"): it.source for it in files for line in it.lines}
        at = 0
        for line in text.replace("\\n", "\n ").split("\n"):
            stream = squash(line)
            if stream and (source := wanted.get(stream.lstrip(b"0123456789"))):
                start, end = NormalizedText(line).span(0, len(stream))
                yield Span(at + start, at + end, PRIVATE_FILE, source)
            at += len(line) + 1


def _with_neighbours(
    view: NormalizedText, file: _IndexedLines, index: int, start: int, end: int, floor: int
) -> tuple[int, int]:
    """Takes in the file's lines above and below, however common, and the numbers between."""
    stream, lines = view.stream, file.lines

    def fits(at: int, line: bytes, gap: bytes) -> bool:
        between = not gap or gap.isdigit()
        return (
            at >= 0 and between and not (view.splits_word(at) or view.splits_word(at + len(line)))
        )

    for below in range(index + 1, len(lines)):
        line = lines[below]
        at = stream.find(line, end, end + len(line) + 3 * _NUMBER)
        if not fits(at, line, stream[end:at] if at >= 0 else b""):
            break
        end = at + len(line)
    for above in range(index - 1, -1, -1):
        line = lines[above]
        at = stream.rfind(line, max(floor, start - len(line) - 3 * _NUMBER), start)
        if not fits(at, line, stream[at + len(line) : start] if at >= 0 else b""):
            break
        start = at
    return start, end
