"""An open document's text, in the client's positions.

pygls's own document also breaks lines at form feeds and U+2028, which puts every later edit on
the wrong line, and it rebuilds the whole text in Python for each keystroke.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from lsprotocol import types

from ctxsieve.text.outline import split_lines

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Columns:
    """Converts between characters and the code units that the client counts."""

    encoding: str

    def units(self, line: str, column: int) -> int:
        codec, width = _CODECS[self.encoding]
        if line.isascii():
            return column
        return len(line[:column].encode(codec, "surrogatepass")) // width

    def characters(self, line: str, units: int) -> int:
        """A position past the line's end is its end, and one inside a character is its start."""
        columns = range(len(line) + 1)
        return bisect_right(columns, units, key=lambda column: self.units(line, column)) - 1


@dataclass(frozen=True)
class Snapshot:
    """The text at one moment, which a worker thread may read while edits go on."""

    lines: Sequence[str]  # with their ends
    columns: Columns

    def line(self, number: int) -> str:
        return self.lines[number].rstrip("\r\n")

    def locate(self, position: types.Position) -> tuple[int, int]:
        """The line, and the character in it."""
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        return position.line, self.columns.characters(self.line(position.line), position.character)

    def position(self, line: int, column: int) -> types.Position:
        return types.Position(line, self.columns.units(self.lines[line], column))

    def range(self, start: int, end: int) -> types.Range:
        """From offsets into the whole text."""
        return types.Range(self._at(start), self._at(end))

    def edited(self, changes: Sequence[types.TextDocumentContentChangeEvent]) -> "Snapshot":
        lines = list(self.lines)
        edited = Snapshot(lines, self.columns)
        for change in changes:
            if not isinstance(change, types.TextDocumentContentChangePartial):
                lines[:] = split_lines(change.text)
                continue
            ends = map(edited.locate, (change.range.start, change.range.end))
            (first, start), (last, end) = sorted(ends)
            text = lines[first][:start] + change.text + lines[last][end:]
            if first:  # the line before may end in a CR that now meets an LF
                first -= 1
                text = lines[first] + text
            changed = split_lines(text)
            lines[first : last + 1] = changed if last + 1 == len(lines) else changed[:-1]
        return edited

    def _at(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        return self.position(line, min(offset - self._starts[line], len(self.line(line))))

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self.lines[:-1]), initial=0))
