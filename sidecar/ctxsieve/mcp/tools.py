"""The tools. Their descriptions are paid for on every request, so they are terse."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from ctxsieve.errors import InputError
from ctxsieve.rpc import Call
from ctxsieve_protocol import memory, session, web
from ctxsieve_protocol.base import SessionParams
from ctxsieve_protocol.context import RECALL, RecallParams

Arguments = dict[str, Any]

_TEXT, _INTEGER = {"type": "string"}, {"type": "integer"}
_PAGE = 8000  # tokens of one recall; agents cut or refuse a result from about 10,000 on


@dataclass(frozen=True, slots=True)
class Tool:
    run: Callable[[Call, Arguments], str]
    description: str
    properties: Mapping[str, Any]
    required: tuple[str, ...] = ()
    read_only: bool = True
    open_world: bool = False  # it reaches beyond this machine


def _recall(call: Call, arguments: Arguments) -> str:
    return call(RECALL, RecallParams(**arguments | {"budget": _PAGE})).text or "No such lines."


def _search(call: Call, arguments: Arguments) -> str:
    hits = call(session.SEARCH, session.SearchParams(**arguments)).hits
    several = len({hit.session for hit in hits}) > 1
    found = []
    for hit in hits:
        where = f"lines {hit.start}-{hit.end}" + (f", session {hit.session}" if several else "")
        found.append(f"{hit.source} (recall {hit.handle}, {where})\n{hit.text}")
    return "\n\n".join(found) or "Nothing matches."


def _status(call: Call, arguments: Arguments) -> str:
    if "session" not in arguments:  # the caller's own request has just made its session the newest
        newest = call(session.LIST_SESSIONS, session.ListSessionsParams(limit=1)).sessions
        if not newest:
            return "This workspace has no session yet."
        arguments = {**arguments, "session": newest[0].session}
    return call(session.STATUS, SessionParams(**arguments)).note


def _memory(call: Call, arguments: Arguments) -> str:
    action = arguments.pop("action", None)
    if action == "put":
        return f"Saved {call(memory.PUT_MEMORY, memory.PutMemoryParams(**arguments)).name}."
    if action == "delete":
        named = memory.MemoryNameParams.model_validate({"name": arguments.get("name")})
        return f"Deleted {call(memory.DELETE_MEMORY, named).name}."
    if action != "list":
        raise InputError("action is list, put or delete")
    from ctxsieve.memory.entries import describe  # which loads the engine

    wanted = memory.ListMemoryParams(query=arguments.get("text") or arguments.get("name"))
    entries = call(memory.LIST_MEMORY, wanted).entries
    return "\n\n".join(map(describe, entries)) or "No entries."


def _fetch(call: Call, arguments: Arguments) -> str:
    # Only these two: a model must not be able to claim that the user typed its URL.
    given = {name: arguments[name] for name in ("url", "goal") if name in arguments}
    return call(web.FETCH, web.FetchParams(**given)).text


def offered(fetch: bool) -> dict[str, Tool]:
    """`fetch` is the user's setting."""
    return {name: tool for name, tool in TOOLS.items() if fetch or name != "fetch"}


def declared(tools: Mapping[str, Tool]) -> list[dict[str, Any]]:
    """As `tools/list` gives them."""
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": {"type": "object", "properties": tool.properties}
            | ({"required": list(tool.required)} if tool.required else {}),
            # Agents ask the user before each call of a tool that lacks these hints.
            "annotations": {"readOnlyHint": tool.read_only, "openWorldHint": tool.open_world},
        }
        for name, tool in tools.items()
    ]


TOOLS = {
    "recall": Tool(
        _recall,
        'Get the text behind a "recall HANDLE" marker. Narrow by lines (start, end) or regex.',
        {"handle": _TEXT, "start": _INTEGER, "end": _INTEGER, "pattern": _TEXT, "page": _INTEGER},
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
    "fetch": Tool(
        _fetch,
        "Get a web page as Markdown, narrowed to goal. Runs its JavaScript if need be.",
        {"url": _TEXT, "goal": _TEXT},
        required=("url",),
        read_only=False,  # a URL can carry data out, and agents let a read-only tool run unasked
        open_world=True,
    ),
}
