"""The rows of a table or a JSON array: which of them matter, and what all of them hold."""

import operator
import re
from collections.abc import Iterable, Iterator
from itertools import combinations, product

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import groups, signals
from ctxsieve.compaction.columns import FEW, WIDEST, Column, describe
from ctxsieve.compaction.groups import Group
from ctxsieve.compaction.terms import FILLER, Question, stem

_MOST_COLUMNS, _DESCRIBED = 2000, 12
_LONGEST_PHRASE = 330  # characters that one marker holds
_RARE = 0.02  # the share of rows at which a value stands out
_VERSION = re.compile(r"\d\.\d+\.\d")
# A column's name, and the values in it that report a failure; None stands for any that is set.
_FAILING = (
    (r"(?:last)?(?:err|errors?|exception|failures?|failed)(?:message|msg|code)?|exitcode", None),
    (r"ok|success|succeeded|passed|healthy|ready|valid", r"false|f|no|0/[1-9]\d*"),
    (r"(?:http|response)?(?:status|code|statuscode)", r"5\d\d"),
)


class Records:
    """Rows of named values. A row may lack a column, or hold it several times."""

    def __init__(self, rows: Iterable[Iterable[tuple[str, str]]], question: Question) -> None:
        self._question = question
        self.count = 0
        self.matched: set[str] = set()  # the values that put a row in a group
        columns: dict[str, Column] = {}
        for index, cells in enumerate(rows):
            self.count += 1
            for name, value in cells:
                if (column := columns.get(name)) is None:
                    name = name if len(columns) < _MOST_COLUMNS else "others"
                    column = columns.setdefault(name, Column(name))
                column.rows.setdefault(value, []).append(index)
        self._columns = list(columns.values())
        self._named = [c for c in self._columns if question.stems & set(map(stem, c.words))]

    def groups(self) -> list[Group]:
        checkpoint()
        asked = [*self._by_value(), *self._by_term(), *self._by_comparison(), *self._by_presence()]
        asked += [*self._duplicates(), *self._by_other_column()]
        return groups.ordered(asked, [self._errors(), self._destructive()])

    def _group(self, label: str, term: str, column: Column, values: list[str]) -> Iterator[Group]:
        if groups.is_telling(rows := column.rows_with(values), self.count):
            self.matched.update(values)
            yield Group(label, rows, term)

    def _by_value(self) -> Iterator[Group]:
        """The values that the goal spells out, such as `on hold`, and in any script."""
        text = self._question.text.lower()
        for column in self._columns:
            for value in column.rows if len(column.rows) <= 200 else ():
                wanted = value.lower().replace("_", " ")
                is_phrase = " " in wanted or not wanted.isascii()
                if is_phrase and len(wanted) > 1 and wanted in text and wanted not in FILLER:
                    yield from self._group(value[:WIDEST], column.name, column, [value])

    def _by_term(self) -> Iterator[Group]:
        places: dict[str, list[tuple[Column, list[str]]]] = {}
        for column in self._columns:
            values = list(column.rows)
            is_version = "version" in column.words or any(map(_VERSION.search, values[:50]))
            terms = [t for t in self._question.terms if is_version or not t.is_version]
            for term, held in groups.holding(values, terms).items():
                if held:
                    places.setdefault(term.label, []).append((column, [values[n] for n in held]))
        for label, found in places.items():
            if len(found) > 3:  # columns such as a map's keys, too many to tell apart
                self.matched.update(value for _, values in found for value in values)
                rows = sorted({row for column, values in found for row in column.rows_with(values)})
                if groups.is_telling(rows, self.count):
                    yield Group(label, rows, label)
                continue
            for column, values in found:
                name = f"{label} in {column.name}" if len(found) > 1 else label
                yield from self._group(name, label, column, values)
                if label in self._question.negated:
                    others = list(column.rows.keys() - values)
                    yield from self._group(f"not {name}", label, column, others)

    def _by_comparison(self) -> Iterator[Group]:
        for comparison in self._question.comparisons:
            found = [(c, c.passing(comparison)) for c in self._columns if c.ascending]
            named = [(column, values) for column, values in found if column in self._named]
            for column, values in named if any(values for _, values in named) else found:
                label = f"{column.name} {comparison.label(is_date=not column.numbers)}"
                yield from self._group(label, comparison.limit, column, values)

    def _by_presence(self) -> Iterator[Group]:
        """For a column that the goal names, the rows where it is set, and those where it is not."""
        for column in (c for c in self._named if not self._is_serial(c)):
            values = column.set_values()
            rows = column.rows_with(values)
            if len(rows) <= self.count / 2:
                yield from self._group(f"{column.name} set", column.name, column, values)
            elif unset := sorted(set(range(self.count)).difference(rows)):
                yield Group(f"{column.name} empty, 0 or false", unset, column.name)

    def _by_other_column(self) -> Iterator[Group]:
        """For "less stock than the minimum", the rows on either side of the comparison."""
        if not self._question.compares_names:
            return
        for pair in combinations([c for c in self._named if c.numbers][:3], 2):
            one, other = (
                {row: n for value, n in c.numbers.items() for row in c.rows[value]} for c in pair
            )
            shared = sorted(one.keys() & other)
            for sign, holds in (("<", operator.lt), (">", operator.gt)):
                rows = [row for row in shared if holds(one[row], other[row])]
                if pair[0].units == pair[1].units and groups.is_telling(rows, self.count):
                    yield Group(f"{pair[0].name} {sign} {pair[1].name}", rows, pair[0].name)

    def _duplicates(self) -> Iterator[Group]:
        if self._question.wants_duplicates:
            for column in self._named or self._columns:
                repeated = [value for value in column.set_values() if column.rows[value][1:]]
                yield from self._group(f"repeated {column.name}", "repeated", column, repeated)

    def _errors(self) -> Group:
        reports: dict[int, str] = {}
        for column in self._columns:
            values = [] if column.numbers else list(column.rows)
            texts = _on_one_line(values)
            if len(values) <= FEW:  # states such as timed_out, and not names such as on_error
                texts = [text.replace("_", " ") for text in texts]
            failing = [values[index] for index in signals.error_lines(texts)]
            for name, value in _FAILING:
                if re.fullmatch(name, "".join(column.words)):
                    failing += (
                        [v for v in column.rows if re.fullmatch(value, v, re.I)]
                        if value
                        else column.set_values()
                    )
            self.matched.update(failing)
            for value in failing:
                for row in column.rows[value]:
                    reports[row] = reports.get(row, "") + signals.error_template(value)
        return Group(groups.ERRORS, signals.new_kinds_first(sorted(reports), reports))

    def _destructive(self) -> Group:
        rows: set[int] = set()
        for column in self._columns:
            values = [] if column.numbers else [v for v in column.rows if len(v) <= 200]
            found = [values[index] for index in signals.destructive(_on_one_line(values))]
            self.matched.update(found)
            rows.update(column.rows_with(found))
        return Group(groups.DESTRUCTIVE, sorted(rows))

    def notable(self) -> list[int]:
        """Rows with the highest and lowest numbers, and rows with a rare value, best first."""
        ranked: list[tuple[float, int]] = []
        for column in self._columns[:100]:
            named = column in self._named
            is_ranked = column.numbers or (column.ascending and self._question.wants_latest)
            if is_ranked and len(column.rows) > FEW and not self._is_serial(column):
                rows = [row for value in column.ascending for row in column.rows[value]]
                most = max(self._question.top, 10) if named or self._question.top else 3
                # Percentages are mostly coverage or a pass rate, where the low ones are the news.
                lowest = 20 if column.ascending[0].endswith("%") else most
                for end in (rows[:lowest], rows[: -most - 1 : -1]):
                    ranked += [(place / (4 if named else 1), r) for place, r in enumerate(end)]
            else:
                for rows in self._rare(column):
                    ranked += enumerate(rows[:30])
        return list(dict.fromkeys(row for _, row in sorted(ranked)))

    def _is_serial(self, column: Column) -> bool:
        return len(column.rows) == self.count and column.ascending == list(column.rows)

    def _rare(self, column: Column) -> list[list[int]]:
        kinds = column.rows
        if len(kinds) > FEW:
            kinds = {}
            for value, rows in column.rows.items():
                kinds.setdefault(signals.template(value), []).extend(rows)
                if len(kinds) > 3 * FEW:
                    return []
        return [sorted(rows) for rows in kinds.values() if len(rows) <= self.count * _RARE]

    def summary(self) -> list[str]:
        """A phrase for each column, over all rows."""
        wants_sum = self._question.wants_sum or self._question.wants_mean
        measures = [c for c in self._columns if wants_sum and self._is_measure(c)]
        phrases = []
        for column in [*self._named, *(c for c in self._columns if c not in self._named)][:60]:
            said = describe(column, most_common=3 if column in self._named else 0)
            if said and column in measures:
                total, count = column.total()
                said += f", sum {total:.12g}, mean {total / count:.6g}"
            if said and len(column.name) <= WIDEST:
                phrases.append(f"{column.name}: {said}")
        named = [column for column in measures if column in self._named]
        return [*phrases[:_DESCRIBED], *self._subtotals((named or measures)[:2])]

    def _is_measure(self, column: Column) -> bool:
        is_number = len(column.numbers) > 1 and len(column.units) == 1
        return is_number and (column in self._named or not self._is_serial(column))

    def _subtotals(self, measures: list[Column]) -> Iterator[str]:
        """By each column of few values that the goal names, or one of whose values it names."""
        keys = [
            column
            for column in self._columns
            if 1 < len(column.rows) <= FEW and column not in measures
            if column in self._named or not self.matched.isdisjoint(column.rows)
        ]
        for measure, key in product(measures, keys[:2]):
            totals = {value: measure.total(set(rows)) for value, rows in key.rows.items()}
            is_mean = self._question.wants_mean
            figures = (
                f"{value or 'empty'} " + (f"{total / count:.6g}" if is_mean else f"{total:.12g}")
                for value, (total, count) in totals.items()
                if count
            )
            said = f"{'mean' if is_mean else 'sum'} of {measure.name} by {key.name}: "
            if len(said := said + ", ".join(figures)) <= _LONGEST_PHRASE:
                yield said


def _on_one_line(values: list[str]) -> list[str]:
    return [value.replace("\n", " ") for value in values]
