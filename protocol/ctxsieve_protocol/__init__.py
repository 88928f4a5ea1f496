"""The wire models of ctxsieve: the one source of its protocol. One module for each area."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from ctxsieve_protocol.base import WIRE_VERSION, ErrorCode, Method, Notification

__all__ = ["WIRE_VERSION", "ErrorCode", "Method", "Notification", "methods", "notifications"]


@cache
def _areas() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def _declared(area: str) -> list[object]:
    return list(vars(import_module(f"{__name__}.{area}")).values())


@cache
def _methods_in(area: str) -> dict[str, Method[Any, Any]]:
    return {value.name: value for value in _declared(area) if isinstance(value, Method)}


def methods() -> dict[str, Method[Any, Any]]:
    """Every request that the sidecar answers, by its wire name."""
    return {name: method for area in _areas() for name, method in _methods_in(area).items()}


def method_named(name: str) -> Method[Any, Any] | None:
    """Loads only the area that the name gives, if the method is declared there."""
    owner, _, rest = name.partition("/")
    if owner != "ctxsieve":
        return None
    area = rest.partition("/")[0]
    return (area in _areas() and _methods_in(area).get(name)) or methods().get(name)


def notifications() -> dict[str, Notification[Any]]:
    """Every notification that the sidecar sends, by its wire name."""
    declared = (value for area in _areas() for value in _declared(area))
    return {value.name: value for value in declared if isinstance(value, Notification)}
