"""The lines of a log that answer a question about a number: "slower than 2 s", "the largest"."""

import re
from collections.abc import Iterator

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import units
from ctxsieve.compaction.columns import FEW, Column
from ctxsieve.compaction.groups import Group, is_telling
from ctxsieve.compaction.terms import Question, stem

_NUMBER = re.compile(
    r"(?<![^\s(\[])(?:([A-Za-z_][\w.]{0,40})(?:=|: ))?(-?\d{1,15}(?:\.\d+)?)"
    r"(?:(%|[A-Za-zµ]{1,3})| (ms|s|[kKMG]i?B)\b)?(?![^\s,;)\]])"
)
_MOST, _WIDTH, _COLUMNS = 250_000, 1000, 8  # lines, characters, columns
_EXTREMES = 5  # lines at each end


def groups_in(texts: list[str], question: Question) -> list[Group]:
    if not (question.comparisons or question.wants_extremes) or len(texts) > _MOST:
        return []
    columns = _columns(texts)
    named = [c for c in columns if question.stems & set(map(stem, c.words))]
    return [g for column in named or columns for g in _groups(column, question, len(texts))]


def _columns(texts: list[str]) -> list[Column]:
    """A number belongs with those of its name, or else of its unit, or else of its place."""
    columns: dict[str, Column] = {}
    for row, text in enumerate(texts):
        if not row % 5000:
            checkpoint()
        bare = 0
        for name, number, joined, apart in _NUMBER.findall(text, 0, _WIDTH):
            unit = joined or apart
            bare += not (name or unit)
            name = name or units.dimension(unit) or f"number {bare}"
            if name not in columns:
                columns[name] = Column(name)
            columns[name].rows.setdefault(number + unit, []).append(row)
    varied = [column for column in columns.values() if len(column.numbers) > FEW]
    return sorted(varied, key=lambda column: -len(column.rows))[:_COLUMNS]


def _groups(column: Column, question: Question, count: int) -> Iterator[Group]:
    for comparison in question.comparisons:
        if is_telling(rows := column.rows_with(column.passing(comparison)), count):
            yield Group(f"{column.name} {comparison.label()}", rows, comparison.limit)
    if question.wants_extremes:
        rows = list(dict.fromkeys(row for value in column.ascending for row in column.rows[value]))
        most = max(question.top, _EXTREMES)
        ends = dict.fromkeys([*rows[: -most - 1 : -1], *rows[:most]])
        yield Group(f"highest and lowest {column.name}", list(ends), "extremes")
