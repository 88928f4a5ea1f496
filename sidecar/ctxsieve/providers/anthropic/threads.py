"""Message threads: the provider keeps the history, the system text and the tools."""

from typing import Any

from ctxsieve.providers.provider import Continuation
from ctxsieve.providers.wire import Json


def continuation(body: Json) -> Continuation | None:
    thread = body.get("thread")
    if not isinstance(thread, dict):
        return None
    return Continuation(thread.get("previous_message_id"), None, _restarted, ("system", "tools"))


def _restarted(body: Json) -> Json:
    """Each request of the thread brought its own cache markers, and one request may have four."""
    *earlier, last = body["messages"]
    return body | {"thread": {"type": "create"}, "messages": [*map(_unmarked, earlier), last]}


def _unmarked(holder: Any) -> Any:
    plain = {key: value for key, value in holder.items() if key != "cache_control"}
    blocks = plain.get("content")
    return plain | {"content": list(map(_unmarked, blocks))} if isinstance(blocks, list) else plain
