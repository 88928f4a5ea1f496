"""One column of a table: its values, as numbers or dates where they are such."""

import math
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ctxsieve.compaction import units
from ctxsieve.compaction.terms import Comparison
from ctxsieve.text.patterns import lazy_regex

FEW = 12  # distinct values that are all counted
WIDEST = 60  # characters of a value that is quoted
_NUMBER = lazy_regex(r"[$€£]?(-?\d{1,15}(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d\d?)?) ?(%|[A-Za-zµ]{0,3})")
_DATE_LIMIT = lazy_regex(r"(?:19|20)\d\d(?:-|$)")
_DATE = lazy_regex(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d")
_NAME_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_UNSET = frozenset(("", "0", "0.0", "-", "f", "false", "no", "null", "none", "<none>", "nan"))


@dataclass(eq=False)
class Column:
    name: str
    rows: dict[str, list[int]] = field(default_factory=dict)  # for each value

    @cached_property
    def words(self) -> list[str]:
        return [word.lower() for word in _NAME_WORD.findall(self.name.rpartition(".")[2])]

    @cached_property
    def _quantities(self) -> dict[str, tuple[float, str]]:
        """Each value as a number and its unit, if all that are set are such."""
        quantities = {}
        for value in self.rows:
            if found := _NUMBER.fullmatch(value):
                quantities[value] = (float(found[1].replace(",", "")), found[2])
            elif value.lower() not in _UNSET:
                return {}
        return quantities

    @cached_property
    def units(self) -> set[str]:
        return {unit for number, unit in self._quantities.values() if unit or number} or {""}

    @cached_property
    def numbers(self) -> dict[str, float]:
        """Each value as a number of one unit, if they can be compared."""
        unit = min(self.units)
        scales = {other: units.ratio(other, unit) for other in self.units}
        if not all(scales.values()):
            return {}
        return {value: n * (scales.get(u) or 1) for value, (n, u) in self._quantities.items()}

    @cached_property
    def ascending(self) -> list[str]:
        """The values in order, if they are numbers or dates."""
        if self.numbers:
            return sorted(self.numbers, key=self.numbers.__getitem__)
        values = [value for value in self.rows if value.lower() not in _UNSET]
        return sorted(values) if all(map(_DATE.match, values)) else []

    def rows_with(self, values: Iterable[str]) -> list[int]:
        return sorted({row for value in values for row in self.rows[value]})

    def set_values(self) -> list[str]:
        return [value for value in self.rows if value.lower() not in _UNSET]

    def passing(self, comparison: Comparison) -> list[str]:
        """The values for which a comparison holds."""
        limit = comparison.limit
        if not self.numbers:
            if not _DATE_LIMIT.match(limit) or not "".join(self.ascending[:1])[:4].isdigit():
                return []
            starts = {value: value[: len(limit)].replace(" ", "T") for value in self.ascending}
            # People say "after Monday" with and without Monday, so its rows stay.
            is_day = len(limit) >= len("2026-01-01")
            return [
                value
                for value, start in starts.items()
                if comparison.holds(start, limit) or (is_day and start == limit)
            ]
        if "-" in limit[1:]:
            return []
        unit = min(self.units) or "".join(self.words[-1:])  # as in duration_ms
        scale = units.ratio(comparison.unit, unit)
        if scale is None and units.is_known(comparison.unit) and units.is_known(unit):
            return []
        bound = float(limit) * (scale or 1)
        return [value for value, n in self.numbers.items() if comparison.holds(n, bound)]

    def total(self, rows: Container[int] | None = None) -> tuple[float, int]:
        """The sum and the count of the numbers in some rows, or in all."""
        found = [
            number
            for value, number in self.numbers.items()
            for row in self.rows[value]
            if rows is None or row in rows
        ]
        return math.fsum(found), len(found)


def describe(column: Column, most_common: int = 0) -> str:
    """The counts of a few values, the range of numbers or dates, or how many values there are."""
    counts = Counter({value: len(rows) for value, rows in column.rows.items()})
    if len(counts) <= FEW and sum(map(len, counts)) < 200:
        return _counted(counts.most_common())
    if column.ascending and len(column.ascending[0] + column.ascending[-1]) <= 2 * WIDEST:
        return f"{column.ascending[0]} to {column.ascending[-1]}"
    top = [(v, n) for v, n in counts.most_common(most_common) if n > 1 and len(v) <= WIDEST]
    said = f"{len(counts)} values" if len(counts) > 1 else ""
    return f"{said}, most often {_counted(top)}" if top else said


def _counted(counts: list[tuple[str, int]]) -> str:
    return ", ".join(f"{' '.join(value.split()) or 'empty'} ×{count}" for value, count in counts)
