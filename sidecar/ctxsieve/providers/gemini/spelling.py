"""Google's APIs take each field in camelCase or snake_case, and one object for a list of one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ctxsieve.providers.wire import ItemReader, Json, Path


def key_in(owner: Json, name: str) -> str:
    """How `owner` spells a field, whose `name` is in camelCase."""
    return name if owner.get(name) is not None else _snake_case(name)


def field_of(owner: Json, name: str) -> Any:
    return owner.get(key_in(owner, name))


def one_or_more(reader: ItemReader, value: Any, path: Path) -> Iterator[tuple[Path, Json]]:
    if isinstance(value, dict):
        yield path, value
    elif value is not None:
        yield from reader.objects(value, path)


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
