"""Finds the items of a JSON document, as it spells them, so that a match comes back whole."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from ctxsieve.text.patterns import lazy_regex

LARGEST = 12_000  # characters of an array's item that is given whole
_LARGEST_MEMBER = 1000  # of an object's member
_DEEPEST, _DOCUMENTS = 30, 20
_BETWEEN = lazy_regex(r"[\s,:]*")
_OPENING = lazy_regex(r'\{\s*"|\[\s*[\[{"\d]')
_DECODER = json.JSONDecoder(parse_int=str)

_Holds = Callable[[int, int], bool]  # whether there is a match between two offsets


def matching(line: str, matches: Callable[[str], bool]) -> list[tuple[str, str]]:
    """The path and the text of each item that matches. Other text may come before the JSON."""
    if not (opening := _OPENING.search(line, 0, 500)):
        return []
    found = _walk(line, opening.start(), lambda start, end: matches(line[start:end]))
    return [(path, line[start:end]) for path, start, end in found]


def around_lines(lines: list[str], hits: list[int]) -> dict[int, range]:
    """For each hit in an indented document, the lines of the item that holds it."""
    roots = [index for index, line in enumerate(lines) if line.strip("\ufeff\r") in ("[", "{")]
    if not roots or not hits:
        return {}
    text = "\n".join(lines)
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]

    def lines_of(start: int, end: int) -> range:
        return range(bisect_right(offsets, start) - 1, bisect_left(offsets, end))

    def hits_in(start: int, end: int) -> list[int]:
        span = lines_of(start, end)
        return hits[bisect_left(hits, span.start) : bisect_left(hits, span.stop)]

    items: dict[int, range] = {}
    for root in roots[:_DOCUMENTS]:
        opening = offsets[root] + lines[root].startswith("\ufeff")
        for _, start, end in _walk(text, opening, lambda a, b: bool(hits_in(a, b))):
            if len(span := lines_of(start, end)) > 1:
                items |= dict.fromkeys(hits_in(start, end), span)
    return items


def _walk(text: str, start: int, holds: _Holds) -> list[tuple[str, int, int]]:
    """A document that is cut short gives the items before the cut."""
    found: list[tuple[str, int, int]] = []
    try:
        for item in _items(text, start, "", holds, _DEEPEST):
            found.append(item)
    except (ValueError, IndexError, RecursionError):
        if holds(found[-1][2] if found else start, len(text)) and "\n" not in text:
            return []  # the matches after the cut must not be lost
    return found


def _items(
    text: str, start: int, path: str, holds: _Holds, depth: int
) -> Iterator[tuple[str, int, int]]:
    is_array = text[start] == "["
    at, index = _next(text, start + 1), 0
    while text[at] not in "]}":
        first, name = at, f"{path or '.'}[{index}]"
        if not is_array:
            key, at = _DECODER.raw_decode(text, at)
            at, name = _next(text, at), f"{path}.{key}"
        end = _DECODER.raw_decode(text, at)[1]
        if holds(first, end):
            largest = LARGEST if is_array else _LARGEST_MEMBER
            inner = []
            if end - at > largest and text[at] in "[{" and depth:
                inner = list(_items(text, at, name, holds, depth - 1))
            yield from inner or [(name, at, end)]
        at, index = _next(text, end), index + 1


def _next(text: str, at: int) -> int:
    skipped = _BETWEEN.match(text, at)
    return skipped.end() if skipped else at
