"""The handlers. `ctxsieve/AREA/someName` is `some_name(service, params)` in `AREA.py`."""

import builtins
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from pydantic.alias_generators import to_snake


@cache
def handler(method: str) -> Callable[..., Any]:
    _, area, verb = method.split("/")
    name = to_snake(verb) + "_" * hasattr(builtins, verb)
    found: Callable[..., Any] = getattr(import_module(f"{__name__}.{area}"), name)
    return found
