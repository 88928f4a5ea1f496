"""Answers `initialize` and the first `tools/list` before the SDK, which is slow to load, is there.

An agent does not start until it has both answers, and on a busy machine it gives up waiting.
"""

import json
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from ctxsieve import __version__

Json = dict[str, Any]

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")  # others are left to the SDK


class Greeting(NamedTuple):
    """What was read and has to be shown to the SDK."""

    answered: bytes  # the `initialize` request, if it has its answer
    unanswered: list[bytes]


def greet(source: BinaryIO, sink: BinaryIO, tools: Callable[[], list[Json]]) -> Greeting:
    def answer(request: Json, result: Json) -> None:
        reply = {"jsonrpc": "2.0", "id": request["id"], "result": result}
        sink.write(json.dumps(reply).encode() + b"\n")
        sink.flush()

    first = source.readline()
    request = _request(first, "initialize")
    if not request or (version := request["params"].get("protocolVersion")) not in _VERSIONS:
        return Greeting(b"", [first])
    about = {"name": "ctxsieve", "version": __version__}
    capabilities = {"tools": {"listChanged": False}}
    answer(request, {"protocolVersion": version, "capabilities": capabilities, "serverInfo": about})
    lines = [source.readline()]
    if _parsed(lines[0]).get("method") == "notifications/initialized":
        lines.append(source.readline())
        if request := _request(lines[1], "tools/list"):
            answer(request, {"tools": tools()})
            lines.pop()
    return Greeting(first, lines)


def _request(line: bytes, method: str) -> Json | None:
    message = _parsed(line)
    params = message.get("params") or {}
    fits = message.get("method") == method and type(message.get("id")) in (int, str)
    return message | {"params": params} if fits and isinstance(params, dict) else None


def _parsed(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}
