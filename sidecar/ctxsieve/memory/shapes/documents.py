"""The shape of JSON and JSON Lines."""

import json
import re
from typing import Any

import pydantic_core

from ctxsieve.errors import InputError
from ctxsieve.text import jsontext

_MAX_DEPTH = 6
_MAX_FIELDS = 60
_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
# Addresses, dates, numbers, ids and paths: a key like these is data, not the name of a field.
_DATA_KEY = re.compile(r"^\d|.@|\d{3}|[0-9a-f]{12}|/.*[./]|.{60}", re.S)


def json_shape(text: str, whole: bool) -> str:
    lines = [line for line in text.split("\n")[: None if whole else -1] if line.strip()]
    if len(lines) > 1 and _is_json(lines[0]):
        return f"JSON Lines, each {_describe([_parse(line, text) for line in lines], 0)}"
    return f"JSON {_describe([_parse(text, text) if whole else _parse_start(text)], 0)}"


def _is_json(line: str) -> bool:
    try:
        return isinstance(jsontext.loads(line), dict | list)
    except ValueError:
        return False


def _parse(part: str, text: str) -> Any:
    try:
        return jsontext.loads(part)
    except json.JSONDecodeError as error:
        line = text.count("\n", 0, f"\n{text}\n".find(f"\n{part}\n")) + error.lineno
        raise InputError(f"line {line} is not valid JSON: {error.msg}") from None
    except ValueError as error:
        raise InputError(f"its JSON is {error}") from None


def _parse_start(text: str) -> Any:
    try:
        value = pydantic_core.from_json(text, allow_partial=True)
    except ValueError as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    # The sample ends inside the last item, whose missing fields would pass for optional ones.
    inner = value
    while isinstance(inner, dict) and inner:
        last = next(reversed(inner))
        inner = inner.pop(last) if _is_map([inner]) and len(inner) > 1 else inner[last]
    if isinstance(inner, list) and len(inner) > 1:
        inner.pop()
    return value


def _describe(values: list[Any], depth: int) -> str:
    """One type that covers all of `values`."""
    seen = {type(value) for value in values}
    if float in seen:
        seen.discard(int)
    options = [name for kind, name in _SCALARS.items() if kind in seen]
    if list in seen:
        items = [item for value in values if isinstance(value, list) for item in value]
        options.insert(0, f"[{_describe(items, depth + 1) if depth < _MAX_DEPTH else '…'}]")
    if dict in seen:
        objects = [value for value in values if isinstance(value, dict)]
        options.insert(0, f"{{{_fields(objects, depth + 1) if depth < _MAX_DEPTH else '…'}}}")
    return " | ".join(options)


def _fields(objects: list[dict[str, Any]], depth: int) -> str:
    if _is_map(objects):
        return f"<key>: {_describe([v for item in objects for v in item.values()], depth)}"
    fields: dict[str, list[Any]] = {}
    for item in objects:
        for key, value in item.items():
            fields.setdefault("<key>" if _DATA_KEY.search(key) else key, []).append(value)
    return ", ".join(
        f"{key}{'?' * (len(values) < len(objects))}: {_describe(values, depth)}"
        for key, values in fields.items()
    )


def _is_map(objects: list[dict[str, Any]]) -> bool:
    """Whether these are rows filed under their keys, as in {"ann": {…}, "bob": {…}, …}."""
    values = [value for item in objects for value in item.values()]
    keys = {key for item in objects for key in item}
    if len(keys) > _MAX_FIELDS:
        return len(keys) > 4 * _MAX_FIELDS or len({type(value) for value in values}) == 1
    if len(keys) < 3 or not all(isinstance(value, dict) and value for value in values):
        return False
    return len({frozenset(value) for value in values}) == 1
