"""Anthropic caches only the prefixes that a request marks, and for a stated time."""

from collections.abc import Iterator
from typing import Any

from ctxsieve.providers.wire import Json, objects

_MARK = {"cache_control": {"type": "ephemeral"}}
_MARKABLE = ("text", "image", "document", "tool_use", "tool_result")


def asks_for_an_hour(request: Json) -> bool:
    return any(
        isinstance(mark, dict) and mark.get("ttl") == "1h" for mark in cache_markers(request)
    )


def cache_markers(request: Json) -> Iterator[Any]:
    """The `cache_control` values that the caller set."""
    holders = [request]
    while holders:
        holder = holders.pop()
        if marker := holder.get("cache_control"):
            yield marker
        for key in ("tools", "system", "messages", "content"):
            if key in holder:  # seldom so, and every block of every request comes by here
                holders += objects(holder[key])


def with_cache_markers(request: Json, fresh_messages: int) -> Json:
    """Mark the end of the stable preamble, of what is cached already, and of the request.

    A marker only looks back 20 blocks, so the middle one saves the cache after a wide step.
    """
    marked = dict(request)
    for key in ("system", "tools"):
        blocks = request.get(key)
        if blocks and isinstance(blocks, list) and not blocks[-1].get("defer_loading"):
            marked[key] = [*blocks[:-1], blocks[-1] | _MARK]
            break
    messages = marked["messages"] = list(request["messages"])
    for count in {max(len(messages) - fresh_messages, 0), len(messages)} - {0}:
        content = messages[count - 1].get("content")
        if content and isinstance(content, list) and content[-1].get("type") in _MARKABLE:
            if content[-1].get("text") != "":
                last = content[-1] | _MARK
                messages[count - 1] = messages[count - 1] | {"content": [*content[:-1], last]}
        elif count == len(messages):
            marked |= _MARK  # the provider then marks the last block itself
    return marked
