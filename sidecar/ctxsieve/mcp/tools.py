"""The four tools. Their descriptions are paid for on every request, so they are terse."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from ctxsieve.errors import InputError
from ctxsieve.memory.entries import describe
from ctxsieve.service import Service
from ctxsieve_protocol import memory, session
from ctxsieve_protocol.base import SessionParams
from ctxsieve_protocol.context import RECALL, RecallParams

Arguments = dict[str, Any]

_TEXT, _INTEGER = {"type": "string"}, {"type": "integer"}


@dataclass(frozen=True, slots=True)
class Tool:
    run: Callable[[Service, Arguments], str]
    description: str
    properties: Mapping[str, Any]
    required: tuple[str, ...] = ()
    read_only: bool = True


def _recall(service: Service, arguments: Arguments) -> str:
    return service.call(RECALL, RecallParams(**arguments)).text or "No such lines."


def _search(service: Service, arguments: Arguments) -> str:
    hits = service.call(session.SEARCH, session.SearchParams(**arguments)).hits
    several = len({hit.session for hit in hits}) > 1
    found = (
        f"{hit.source} (recall {hit.handle}, lines {hit.start}-{hit.end}"
        f"{f', session {hit.session}' * several})\n{hit.text}"
        for hit in hits
    )
    return "\n\n".join(found) or "Nothing matches."


def _status(service: Service, arguments: Arguments) -> str:
    if "session" not in arguments:  # the caller's own request has just made its session the newest
        newest = service.call(session.LIST_SESSIONS, session.ListSessionsParams(limit=1)).sessions
        if not newest:
            return "This workspace has no session yet."
        arguments = {**arguments, "session": newest[0].session}
    return service.call(session.STATUS, SessionParams(**arguments)).note


def _memory(service: Service, arguments: Arguments) -> str:
    action = arguments.pop("action", None)
    if action == "put":
        return f"Saved {service.call(memory.PUT_MEMORY, memory.PutMemoryParams(**arguments)).name}."
    if action == "delete":
        named = memory.MemoryNameParams.model_validate({"name": arguments.get("name")})
        return f"Deleted {service.call(memory.DELETE_MEMORY, named).name}."
    if action != "list":
        raise InputError("action is list, put or delete")
    wanted = memory.ListMemoryParams(query=arguments.get("text") or arguments.get("name"))
    entries = service.call(memory.LIST_MEMORY, wanted).entries
    return "\n\n".join(map(describe, entries)) or "No entries."


TOOLS = {
    "recall": Tool(
        _recall,
        'Get the text behind a "recall HANDLE" marker. Narrow by lines (start, end) or regex.',
        {"handle": _TEXT, "start": _INTEGER, "end": _INTEGER, "pattern": _TEXT},
        required=("handle",),
    ),
    "search": Tool(
        _search,
        "Keyword search of earlier messages and tool output, cut parts included.",
        {"query": _TEXT, "session": _TEXT},
        required=("query",),
    ),
    "status": Tool(
        _status,
        "Progress so far: goal, files changed, open failures, to-dos.",
        {"session": _TEXT},
    ),
    "memory": Tool(
        _memory,
        "Facts kept for later sessions; never reasoning. list filters by text. "
        "A schema's file (CSV, JSON, SQLite) is tracked.",
        {
            "action": {**_TEXT, "enum": ["list", "put", "delete"]},
            "name": _TEXT,
            "kind": {**_TEXT, "enum": list(get_args(memory.MemoryKind))},
            "text": _TEXT,
            "file": _TEXT,
        },
        required=("action",),
        read_only=False,
    ),
}
