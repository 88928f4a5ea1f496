"""The shape of a delimited table, as people and spreadsheets save one."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ctxsieve.errors import InputError
from ctxsieve.text.patterns import lazy_regex

_MAX_ROWS = 2000
_DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe"}  # the first wins a tie
_MISSING = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"))
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    r"|\d\d?[- ][a-z]{3,9}[- ](?:\d\d){1,2}|[a-z]{3,9} \d\d?, \d{4})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+]\d\d:?\d\d))?"
_DIGITS = r"(?:\d{1,3}(?:[,.' \xa0\u202f]\d{3})+|0|[1-9]\d*)"
_TYPES = {  # the first that fits every cell
    "boolean": lazy_regex("true|false|yes|no"),
    "integer": lazy_regex(r"[-+]?(?:0|[1-9]\d*)"),
    "date": lazy_regex(_DATE),
    "number": lazy_regex(rf"[-+−]?(?:{_DIGITS}(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d+)?"),
    "datetime": lazy_regex(f"{_DATE}(?:[t ]{_TIME})?"),
    "time": lazy_regex(_TIME),
}
_DECIMAL_COMMA = lazy_regex(r",(?:\d\d?|\d{4,})$")

Row = tuple[int, list[str]]  # the line where it starts, and its cells


def csv_shape(text: str, whole: bool, named_so: bool = True) -> str:
    """`named_so` says that the file's name calls it a table, so one column is enough."""
    readings = {delimiter: _rows(text, delimiter, whole) for delimiter in _DELIMITERS}
    delimiter = max(readings, key=lambda delimiter: _regularity(readings[delimiter]))
    agreeing, width = _regularity(readings[delimiter])
    if agreeing * 2 < len(readings[delimiter]) and not named_so:
        raise InputError("it is not a CSV, JSON or SQLite file")
    rows = readings[delimiter if agreeing else ","]
    if not rows:
        raise InputError("it has no row that can be read as CSV")

    # Titles and notes above the header fill fewer cells than it does.
    fullest = max(_filled(cells) for _, cells in rows[:50] + rows[-1:])
    needed = min(fullest, max(min(fullest, width) - 1, 2))
    wide = (n for n, (_, c) in enumerate(rows) if len(c) >= width - 1 and _filled(c) >= needed)
    line, header = rows[start := next(wide, 0)]
    body = [cells for _, cells in rows[start + 1 :] if _is_data(cells, header)]
    if len(body) > 1 and not _has_values(body[0]) and all(map(_has_values, body[1:])):
        del body[0]  # a row of units
    if _is_headless(header):
        body, header, where = [header, *body], [""] * len(header), "no header"
    else:
        where = f"header on line {line}" if line > 1 else ""

    columns = []
    for n, name in enumerate(header):
        cells = [row[n] if n < len(row) else "" for row in body]
        if name or any(cells):
            columns.append(f"{' '.join(name.split())[:80] or f'column {n + 1}'}: {_type(cells)}")
    layout = ("CSV", f"{_DELIMITERS[delimiter]}-separated" if agreeing else "", where)
    return f"{', '.join(filter(None, layout))}\n{', '.join(columns)}"


def _rows(text: str, delimiter: str, whole: bool) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in islice(reader, _MAX_ROWS):
            if any(cell.strip() for cell in cells) and not cells[0].startswith("sep="):
                rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:  # a cell beyond the module's size limit
        return rows
    return rows if whole else rows[:-1]


def _regularity(rows: Sequence[Row]) -> tuple[int, int]:
    """How many rows agree on a width of two cells or more, and that width."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
    return (count, width) if widths.total() * 3 >= len(rows) else (0, 1)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _is_data(cells: list[str], header: list[str]) -> bool:
    """Not a repeated header, a sum or a footnote."""
    is_note = _filled(header) > 2 and _filled(cells) == 1 and _type(cells[:1]) == "text"
    return cells != header and cells[0].lower() not in ("total", "totals", "sum") and not is_note


def _has_values(cells: Sequence[str]) -> bool:
    return any(_type([cell]) not in ("text", "empty") for cell in cells)


def _is_headless(first: list[str]) -> bool:
    """A first row that holds a number, a date or an address is data, and must not be shown."""
    values = [cell for cell in first if _has_values([cell])]
    years = len(values) > 1 and all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in values)
    return (bool(values) and not years) or any(re.search(r"\w@\w|://", cell) for cell in first)


def _type(cells: Sequence[str]) -> str:
    values = {cell.lower() for cell in cells}
    present = values - _MISSING
    if not present:
        return "empty"
    name = next((n for n, form in _TYPES.items() if all(map(form.fullmatch, present))), "text")
    if name == "number" and any(map(_DECIMAL_COMMA.search, present)):
        name = "number (decimal comma)"
    return name + " or empty" * ("" in values or (name != "text" and present != values))
