"""The tool calls in a provider's reply."""

from collections.abc import Callable
from typing import Any

from ctxsieve.errors import InputError
from ctxsieve.providers import parse_messages
from ctxsieve.providers.openai_chat import text_block
from ctxsieve.providers.wire import Json, patched
from ctxsieve.transcript import Kind, Part

_HOLDERS = {"anthropic": "content", "openai-chat": "choices", "openai-responses": "output"}


def map_calls(format: str, reply: Json, change: Callable[[Part], Part]) -> Json:
    """The reply with each call's arguments as `change` leaves them, and all else as it was."""
    field = _HOLDERS[format]
    items = reply.get(field)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"a reply in the {format} format needs a list of objects in `{field}`")

    def changed(item: Json) -> Json:
        [message] = parse_messages(format, [item])
        parts = (change(part) if part.kind is Kind.CALL else part for part in message.parts)
        return patched(message.with_parts(parts), text_block) or item

    def in_choice(choice: Json) -> Json:
        message: Any = choice.get("message")
        return choice | {"message": changed(message)} if message else choice

    if format == "anthropic":
        return reply | {field: changed({"role": "assistant", field: items})[field]}
    return reply | {field: list(map(in_choice if format == "openai-chat" else changed, items))}
