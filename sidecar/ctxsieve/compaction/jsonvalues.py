"""JSON values, read so that numbers keep their spelling, and flattened to the cells of a row."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ctxsieve.text.patterns import lazy_regex


class Number(str):
    """A number as it was spelled: 1.10 is a version, and no float."""


_DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=Number)
_TOKEN = lazy_regex(r'("(?:[^"\\]++|\\.)*+")|\s+')
_OPENING = lazy_regex(r'^(?:\{\s*"|\[\s*[\[{"])', re.M)


def loads(text: str) -> Any:
    """Returns None for text that is not JSON."""
    try:
        return _DECODER.decode(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def embedded(text: str, around: int) -> tuple[Any, int, int] | None:
    """A document with at most `around` characters of other lines on each side, and its span."""
    for opening in islice(_OPENING.finditer(text, 0, around), 5):
        try:
            value, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        if len(text) - end <= around:
            return value, opening.start(), end
    return None


def compact(text: str) -> str:
    """JSON without the white space between its tokens."""
    return _TOKEN.sub(r"\1", text)


def cells(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each scalar in `value`, under its dotted path. The items of an array share a path."""
    pending = [(name, value)]
    while pending:
        path, item = pending.pop()
        if isinstance(item, str):
            yield path or "value", item
        elif isinstance(item, dict):
            pending += [(f"{path}.{key}" if path else key, item[key]) for key in reversed(item)]
        elif isinstance(item, list):
            pending += [(path, member) for member in reversed(item)]
        else:
            yield path or "value", json.dumps(item)


def cells_of_line(text: str) -> list[tuple[str, str]]:
    return list(cells(loads(text) or text))
