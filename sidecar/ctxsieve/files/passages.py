"""Splits a file into the pieces that a bundle shows whole: functions, sections and the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ctxsieve.text.file_kinds import is_prose
from ctxsieve.text.outline import Section, code_sections, markdown_sections

_LOOSE_CHARACTERS = 800  # of a passage that is no function or section, such as rows or constants
_SMALL_CLASS = 900  # characters; a larger class is split into its members
_PREFIXES = ("@", "#", "//", "/*", "*", "--", "[")  # decorators, comments and attributes
_TABLES = (".csv", ".tsv")


@dataclass(frozen=True, slots=True)
class Passage:
    start: int  # its first line, from 0
    end: int  # the line after its last
    heading: int | None = None  # the line that declares it, or its title
    context: tuple[int, ...] = ()  # lines to show with it: its class, or the headings above it


def split(name: str, lines: Sequence[str], largest: int) -> list[Passage]:
    """Every line is in exactly one. A passage is over `largest` characters only by a long line."""
    splitter = _Splitter(lines, largest, is_prose(name))
    sections = markdown_sections(lines) if splitter.prose else code_sections(lines)
    header = (0,) if name.lower().endswith(_TABLES) else ()
    return list(splitter.within(0, len(lines), sections, None, header))


class _Splitter:
    def __init__(self, lines: Sequence[str], largest: int, prose: bool) -> None:
        self.lines, self.largest, self.prose = lines, largest, prose
        self._offsets = [0, *accumulate(map(len, lines))]

    def within(
        self,
        start: int,
        end: int,
        sections: Sequence[Section],
        heading: int | None,
        context: tuple[int, ...],
    ) -> Iterator[Passage]:
        """`sections` are all that lie between `start` and `end`, in order."""
        inner_context = context if heading is None else (*context, heading)
        at = start
        for section, inner in _outermost(sections):
            first = max(at, section.start if self.prose else self._with_prefixes(section.start, at))
            last = self._with_blanks(section.end, end)
            yield from self._loose(at, first, heading, context)
            whole = {"function": self.largest, "class": min(_SMALL_CLASS, self.largest)}
            if self._size(first, last) <= whole.get(section.kind, 0):
                yield Passage(first, last, section.start, inner_context)
            else:
                yield from self.within(first, last, inner, section.start, inner_context)
            at = last
        yield from self._loose(at, end, heading, context)

    def _loose(
        self, start: int, end: int, heading: int | None, context: tuple[int, ...]
    ) -> Iterator[Passage]:
        """Lines that hold no further section. Too many are parted, at a blank line if possible."""
        is_section = self.prose and heading is not None and self._size(start, end) <= self.largest
        limit = self.largest if is_section else min(_LOOSE_CHARACTERS, self.largest // 3)
        while start < end:
            stop = start + 1
            while stop < end and self._size(start, stop + 1) <= limit:
                stop += 1
            if stop < end:
                later_half = range(stop, (start + stop) // 2, -1)
                stop = next((n for n in later_half if not self.lines[n - 1].strip()), stop)
            if heading is None or start <= heading < stop:
                yield Passage(start, stop, heading, context)
            else:
                yield Passage(start, stop, None, (*context, heading))
            start = stop

    def _with_prefixes(self, start: int, floor: int) -> int:
        while start > floor and self.lines[start - 1].lstrip().startswith(_PREFIXES):
            start -= 1
        return start

    def _with_blanks(self, end: int, ceiling: int) -> int:
        while end < ceiling and not self.lines[end].strip():
            end += 1
        return min(end, ceiling)

    def _size(self, start: int, end: int) -> int:
        return self._offsets[end] - self._offsets[start]


def _outermost(sections: Sequence[Section]) -> Iterator[tuple[Section, Sequence[Section]]]:
    """Each section that lies in no other, with those that lie in it."""
    index = 0
    while index < len(sections):
        after = index + 1
        while after < len(sections) and sections[after].start < sections[index].end:
            after += 1
        yield sections[index], sections[index + 1 : after]
        index = after
