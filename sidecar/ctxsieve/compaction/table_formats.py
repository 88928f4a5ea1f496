"""Finds the tables among lines: CSV and its kin, aligned columns, and JSON lines."""

import csv
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import jsonvalues
from ctxsieve.text.patterns import lazy_regex

_FEWEST = 20  # rows
_STRAYS = 3  # lines running that are no rows, after which a table has ended
_DELIMITERS = "\t|│┃,;"
_RULE = lazy_regex(r"[\s|:]*[-=+─━┌├└┏┡╭╰╞][-=+|:\s─-╿]{4,}")
_GAP = lazy_regex(r" {2,}")
_HEADING = lazy_regex(r"[^\s]+(?: [^\s]+)*")
_NAME = lazy_regex(r"(?:[^\W\d]|[%#])[^:=]{0,40}")
_NAMES_NO_COLUMN = lazy_regex(r"\d\d")

Cells = list[tuple[str, str]]
_Split = Callable[[str], list[str] | None]


@dataclass(frozen=True, slots=True)
class Table:
    lines: range  # with its header, its rules and any stray lines
    rows: list[range]  # a quoted field can span lines
    cells: Callable[[str], Cells]


def find_tables(texts: list[str]) -> list[Table]:
    if table := _json_lines(texts):
        return [table]
    tables: list[Table] = []
    start = 0
    while start <= len(texts) - _FEWEST:
        scanned = (_scan(texts, start, *layout) for layout in _layouts(texts[start]))
        if table := next(filter(None, scanned), None):
            checkpoint()
            tables.append(table)
        start = table.lines.stop if table else start + 1
    return tables


def _json_lines(texts: list[str]) -> Table | None:
    rows = [
        range(index, index + 1)
        for index, text in enumerate(texts)
        if text.startswith(('{"', '\ufeff{"')) and text.rstrip().endswith("}")
    ]
    if len(rows) < max(len(texts) / 2, _FEWEST):
        return None
    return Table(range(rows[0].start, rows[-1].stop), rows, jsonvalues.cells_of_line)


def _layouts(line: str) -> Iterator[tuple[_Split, list[str], bool]]:
    """The ways to split the rows after `line`, their columns, and whether it is a header."""
    line = line.removeprefix("\ufeff").rstrip("\r")
    for delimiter in _DELIMITERS if len(line) < 10_000 else "":
        if delimiter not in line or (delimiter in ",;" and _is_prose(line, delimiter)):
            continue
        names = _delimited(delimiter, line)
        split = partial(_delimited_row, delimiter.replace("┃", "│"), len(names))
        if len(names) > 1 and _is_header(names):
            yield split, [name or "index" for name in names], True
        elif len(names) >= _fewest_columns(line, delimiter):
            yield split, [f"column {place + 1}" for place in range(len(names))], False
    if "  " in line.strip() and len(line) < 400:
        headings = list(_HEADING.finditer(line))
        names = [heading[0] for heading in headings]
        if _is_header(names) and (len(names) > 2 or line.isupper() or line.istitle()):
            yield partial(_aligned_row, [heading.start() for heading in headings]), names, True
            if line.isupper():  # ps and df leave but one space between some columns
                yield partial(_spaced_row, len(line.split())), line.split(), True


def _is_prose(line: str, delimiter: str) -> bool:
    return line.count(f"{delimiter} ") * 2 > line.count(delimiter)


def _fewest_columns(line: str, delimiter: str) -> float:
    """Without a header, it takes this many columns to tell a row from a message."""
    if delimiter in ",;":
        return math.inf if f"{delimiter} " in line or ": " in line else 3
    return 2 if delimiter == "|" and " | " not in line else 3


def _is_header(names: list[str]) -> bool:
    named = [name for name in names if name]
    if len(named) < len(names) - 1 or len(set(named)) < len(named):
        return False
    dated = sum(bool(_NAMES_NO_COLUMN.search(name)) for name in named)  # p95 is a name, too
    return all(map(_NAME.fullmatch, named)) and dated * 2 < len(named)


def _scan(
    texts: list[str], start: int, split: _Split, names: list[str], has_header: bool
) -> Table | None:
    rows: list[range] = []
    index = start + 1 if has_header else start
    strays = running = 0
    while index < len(texts) and running <= _STRAYS and strays <= len(rows) // 5:
        end = _end_of_record(texts, index)
        text = "\n".join(texts[index:end])
        if not text.strip():
            break
        if _RULE.fullmatch(text) or text.lstrip("|│ ").startswith("TOTAL"):
            pass
        elif split(text) is not None:
            rows.append(range(index, end))
            running = 0
        else:
            strays, running, end = strays + 1, running + 1, index + 1
        index = end
    if len(rows) < _FEWEST:
        return None
    lines = range(start, index - running)
    return Table(lines, rows, lambda text: list(zip(names, split(text) or (), strict=False)))


def _end_of_record(texts: list[str], start: int) -> int:
    if texts[start].count('"') % 2:
        for index in range(start + 1, min(start + 20, len(texts))):
            if texts[index].count('"') % 2:
                return index + 1 if ',"' in texts[start] else start + 1
    return start + 1


def _delimited(delimiter: str, text: str) -> list[str]:
    if delimiter in ",;" and '"' in text:
        try:
            return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter))]
        except csv.Error:
            return []
    text = text.strip(" \r")
    if delimiter in "|│┃" and text.startswith(delimiter) and text.endswith(delimiter):
        text = text[1:-1]
    return [cell.strip() for cell in text.split(delimiter)]


def _delimited_row(delimiter: str, count: int, text: str) -> list[str] | None:
    cells = _delimited(delimiter, text)
    return cells if len(cells) == count else None


def _aligned_row(starts: list[int], text: str) -> list[str] | None:
    cells = _GAP.split(text.strip())
    if len(cells) == len(starts):
        return cells
    if len(cells) == len(starts) + 1 and starts[0]:  # pandas leaves its index unnamed
        return cells[1:]
    if len(cells) * 2 <= len(starts) or any(text[at - 1 : at].strip() for at in starts[1:]):
        return None
    return [text[a:b].strip() for a, b in pairwise([0, *starts[1:], len(text)])]


def _spaced_row(count: int, text: str) -> list[str] | None:
    cells = text.split(None, count - 1)
    return cells if len(cells) == count else None
