"""The tools that a request declares, and the two ways to leave some of them out."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ctxsieve.providers.wire import Json, objects

DEFERRAL_WORDS = re.compile(rb"defer|tool.?search", re.I)  # in an error that blames it
GROUPS = ("tools", "functionDeclarations", "function_declarations")
_MARKER = "cache_control"


@dataclass(frozen=True, slots=True)
class Tool:
    name: str  # as a call names it
    namespace: str
    entry: Json  # as it stands in the request

    @property
    def deferred(self) -> bool:
        return bool(self.entry.get("defer_loading"))

    @property
    def is_function(self) -> bool:
        """Else it is built into the provider, whose calls to it we may never see."""
        return bool(self.name) and self.entry.get("type") in (None, "function", "custom")


@dataclass(frozen=True)
class Deferral:
    """A provider's deferred loading: the model finds a tool by a search that the provider runs."""

    available: Callable[[Json], bool]  # for this request's model and tools
    search_tool: Json
    is_search: Callable[[Json], bool]
    visible: tuple[str, ...] = ()  # the fields of a deferred tool that the model is still shown


def declared(owner: Json, namespace: str = "") -> Iterator[Tool]:
    """Those of a request, or of a group of tools."""
    for entry in (entry for key in GROUPS for entry in objects(owner.get(key))):
        if _group_of(entry):
            yield from declared(entry, str(entry.get("name") or ""))
        else:
            yield Tool(_name(entry), namespace, entry)


def forced(request: Json) -> set[str]:
    """Every name by which the request may oblige the model to call a tool."""
    return set(_strings([request.get(key) for key in ("tool_choice", "toolConfig", "tool_config")]))


def with_deferred(request: Json, names: Collection[str], deferral: Deferral) -> Json:
    tools = objects(request.get("tools"))
    # In front, so that a cache marker on the last of the tools covers it.
    search = [] if any(map(deferral.is_search, tools)) else [deferral.search_tool]
    return request | {"tools": _left_out([*search, *tools], names, defer=True)}


def without(request: Json, names: Collection[str]) -> Json:
    return request | {"tools": _left_out(objects(request.get("tools")), names, defer=False)}


def _left_out(entries: list[Json], names: Collection[str], *, defer: bool) -> list[Json]:
    result: list[Json] = []
    last_loaded = None
    for entry in entries:
        if group := _group_of(entry):
            if members := _left_out(objects(entry[group]), names, defer=defer):
                result.append(entry | {group: members})
        elif _name(entry) not in names:
            last_loaded = last_loaded if entry.get("defer_loading") else len(result)
            result.append(entry)
        else:
            # A deferred tool must have no cache marker. The same prefix now ends at an earlier one.
            if entry.get(_MARKER) and last_loaded is not None:
                result[last_loaded] = {_MARKER: entry[_MARKER]} | result[last_loaded]
            if defer:
                unmarked = {key: value for key, value in entry.items() if key != _MARKER}
                result.append(unmarked | {"defer_loading": True})
    return result


def _group_of(entry: Json) -> str | None:
    return next((key for key in GROUPS if isinstance(entry.get(key), list)), None)


def _name(entry: Json) -> str:
    inner = entry.get("function") or entry.get("custom")
    named = inner if isinstance(inner, dict) else entry
    return str(named.get("name") or entry.get("server_label") or entry.get("type") or "")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
