"""The wire models of ctxsieve: the one source of its protocol. One module for each area."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from ctxsieve_protocol.base import WIRE_VERSION, ErrorCode, Method, Notification

__all__ = ["WIRE_VERSION", "ErrorCode", "Method", "Notification", "methods", "notifications"]


@cache
def _declared() -> list[object]:
    areas = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [value for area in areas for value in vars(import_module(f"{__name__}.{area}")).values()]


def methods() -> dict[str, Method[Any, Any]]:
    """Every request that the sidecar answers, by its wire name."""
    return {value.name: value for value in _declared() if isinstance(value, Method)}


def notifications() -> dict[str, Notification[Any]]:
    """Every notification that the sidecar sends, by its wire name."""
    return {value.name: value for value in _declared() if isinstance(value, Notification)}
