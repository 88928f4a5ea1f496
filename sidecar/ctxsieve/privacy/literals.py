"""The strings inside JSON text, changed one by one while every other byte stays."""

from collections.abc import Callable
from typing import NamedTuple

from ctxsieve.privacy.placeholders import splice
from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex

_STRING = lazy_regex(r'("[^"\\]*+(?:\\.[^"\\]*+)*+")(\s*:)?')


class JsonString(NamedTuple):
    key: str  # the nearest key before it; empty for a key itself
    value: str
    start: int
    end: int


def strings_in(text: str) -> list[JsonString] | None:
    """Keys and values, decoded and in order. None when `text` is not JSON."""
    try:
        jsontext.loads(text)
    except ValueError:
        return None
    literals, key = [], ""
    for found in _STRING.finditer(text):
        spelled, is_key = found.groups()
        value = jsontext.loads(spelled) if "\\" in spelled else spelled[1:-1]
        literals.append(JsonString("" if is_key else key, value, *found.span(1)))
        key = value if is_key else key
    return literals


def rewrite_strings(text: str, change: Callable[[str, str], str]) -> str:
    """Calls `change(key, value)` on each string. Text that is not JSON is one string."""
    literals = strings_in(text)
    if literals is None:
        return change("", text)
    changed = ((literal, change(literal.key, literal.value)) for literal in literals)
    return splice(
        text,
        ((old.start, old.end, jsontext.dumps(new)) for old, new in changed if new != old.value),
    )
