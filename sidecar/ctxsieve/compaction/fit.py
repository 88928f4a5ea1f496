"""Keeps the lines that matter most, in their order, and marks each gap."""

from collections.abc import Iterable

from ctxsieve.compaction.draft import NOTICE, Draft, Line, counted, size_of
from ctxsieve.text.markers import marker

GAP = 34  # characters in a gap's marker
_WORTH_A_RECALL = 1500  # characters; a smaller saving is lost if one cut in ten is recalled


class Selection:
    """Lines are offered best first, and taken while they and their gaps fit."""

    def __init__(self, lines: list[Line], gap_size: int = GAP) -> None:
        self.lines, self.kept = lines, [False] * len(lines)
        self.size = self._gap = gap_size

    def take(self, indices: Iterable[int], room: int) -> None:
        kept, last = self.kept, len(self.lines) - 1
        for index in indices:
            if not 0 <= index <= last or kept[index]:
                continue
            neighbours = (index == 0 or kept[index - 1]) + (index == last or kept[index + 1])
            cost = len(self.lines[index].text) + 1 + self._gap * (1 - neighbours)
            if self.size + cost <= room:
                kept[index] = True
                self.size += cost

    def extend(self, indices: Iterable[int], room: int) -> None:
        """Like `take`, but stops at the first line that does not fit."""
        for index in indices:
            self.take((index,), room)
            if not self.kept[index]:
                return

    def apply(self, draft: Draft, reason: str) -> None:
        lines, cut = self.result(smallest_gap=3 * GAP)
        if cut and size_of(self.lines) - size_of(lines) >= _WORTH_A_RECALL:
            draft.update(lines, reason, "marked lines")

    def apply_pinned(self, draft: Draft, reason: str, cut: str) -> None:
        """Applies a selection that later shorteners must leave as it is, gaps included."""
        for index in notices(self.lines):
            self.kept[index] = True
        lines = self.result()[0]
        for line in lines:
            line.pinned = line.pinned or bool(line.stands_for)
        draft.update(lines, reason, cut)

    def result(self, smallest_gap: int = 0) -> tuple[list[Line], bool]:
        result: list[Line] = []
        start, cut = 0, False
        for index, kept in enumerate([*self.kept, True]):
            if not kept:
                continue
            if dropped := self.lines[start:index]:
                worthwhile = size_of(dropped) > max(self._gap, smallest_gap)
                result += [self._marker(dropped)] if worthwhile else dropped
                cut = cut or worthwhile
            result += self.lines[index : index + 1]
            start = index + 1
        return result, cut

    def _marker(self, dropped: list[Line]) -> Line:
        count = sum(line.stands_for or 1 for line in dropped)
        first, last = dropped[0].at, dropped[-1].at + (dropped[-1].stands_for or 1) - 1
        if self._gap < GAP:
            return Line("...", first, stands_for=count)
        if not first or last < first:
            return gap(0, count)
        # Recall counts the lines of the result, which may not be those of the file that it shows.
        return gap(first, last - first + 1, "output lines" if dropped[0].number else "lines")


def gap(first: int, count: int, unit: str = "lines") -> Line:
    ranged = first and count > 1
    what = f"{unit} {first}-{first + count - 1}" if ranged else counted(count, "line")
    return Line(marker(f"{what} cut", None), first, stands_for=count)


def notices(lines: list[Line]) -> list[int]:
    """Lines that say that something is withheld, or that the harness cut the output itself."""
    return [
        index
        for index, line in enumerate(lines)
        if not line.stands_for
        and (NOTICE in line.text or "truncated" in line.text or "elided" in line.text)
    ][:20]
