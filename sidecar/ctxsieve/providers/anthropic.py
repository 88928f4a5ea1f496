"""Anthropic Messages."""

from collections.abc import Iterator, Sequence
from typing import Any

from ctxsieve.actions import arguments_of
from ctxsieve.providers.adapter import Adapter
from ctxsieve.providers.content import STRUCTURE, read_block, read_content, read_result
from ctxsieve.providers.openai_chat import text_block
from ctxsieve.providers.wire import Json, Path, Reader, patched
from ctxsieve.transcript import Kind, Message, Role

_MARK = {"cache_control": {"type": "ephemeral"}}
_MARKABLE = ("text", "image", "document", "tool_use", "tool_result")


def _read(reader: Reader) -> Role:
    item = reader.item
    if item.get("role") not in ("user", "assistant", "system"):
        raise reader.error(("role",), "must be user, assistant or system")
    role = Role(item["role"])
    if isinstance(item.get("content"), list):
        for path, block in reader.objects(item["content"], ("content",)):
            _read_block(reader, block, path, role)
    else:
        read_content(reader, item.get("content"), ("content",), Kind.TEXT)
    reader.rest(item, (), ("role", "content", *STRUCTURE))
    return role


def _read_block(reader: Reader, block: Json, path: Path, role: Role) -> None:
    kind = block.get("type")
    if kind == "tool_use":
        call_id, tool = reader.string(block, path, "id"), reader.string(block, path, "name")
        arguments = reader.expect(block.get("input"), dict, (*path, "input"))
        reader.json(Kind.CALL, arguments, (*path, "input"), path, call_id=call_id, tool=tool)
        reader.rest(block, path, (*STRUCTURE, "id", "name", "input"), call_id)
    elif kind == "tool_result":
        call_id, failed = reader.string(block, path, "tool_use_id"), bool(block.get("is_error"))
        read_result(reader, block, path, "content", call_id=call_id, failed=failed)
        reader.rest(block, path, (*STRUCTURE, "tool_use_id", "content"), call_id)
    elif role is Role.ASSISTANT and kind == "thinking":
        signed = bool(block.get("signature"))
        reader.text(Kind.REASONING, block.get("thinking"), (*path, "thinking"), path, signed=signed)
        reader.rest(block, path, (*STRUCTURE, "thinking", "signature"))
    elif role is Role.ASSISTANT and kind == "redacted_thinking":
        reader.text(Kind.REASONING, block.get("data"), (*path, "data"), path, signed=True)
        reader.rest(block, path, (*STRUCTURE, "data"))
    else:
        read_block(reader, block, path, Kind.TEXT)


def _write(messages: Sequence[Message]) -> list[Json]:
    items = (_composed(m) if m.wire is None else _patched(m) for m in messages)
    return [item for item in items if item]


def _patched(message: Message) -> Json | None:
    item = patched(message, text_block)
    if item is None or item is message.wire.item or not isinstance(item.get("content"), list):
        return item
    # A result block goes with its last part, as its call has gone too.
    left = {part.call_id for part in message.parts}
    gone = {part.call_id for part in message.wire.parts} - left
    return item | {"content": [b for b in item["content"] if b.get("tool_use_id") not in gone]}


def _composed(message: Message) -> Json | None:
    results = [
        {"type": "tool_result", "tool_use_id": call_id, "content": text}
        for call_id, text in message.results().items()
    ]
    calls = [
        {"type": "tool_use", "id": c.call_id, "name": c.tool, "input": arguments_of(c.text)}
        for c in message.of(Kind.CALL)
    ]
    blocks = [*results, *([text_block(message.text)] if message.text else []), *calls]
    role = "assistant" if message.role is Role.ASSISTANT else "user"
    return {"role": role, "content": blocks} if blocks else None


def cache_markers(request: Json) -> Iterator[Any]:
    """The `cache_control` values that the caller set."""
    holders = [request]
    while holders:
        holder = holders.pop()
        if marker := holder.get("cache_control"):
            yield marker
        for key in ("tools", "system", "messages", "content"):
            if isinstance(inner := holder.get(key), list):
                holders += (element for element in inner if isinstance(element, dict))


def with_cache_markers(request: Json, cached_messages: int) -> Json:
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
    for count in {cached_messages, len(messages)} - {0}:
        content = messages[count - 1].get("content")
        if content and isinstance(content, list) and content[-1].get("type") in _MARKABLE:
            if content[-1].get("text") != "":
                last = content[-1] | _MARK
                messages[count - 1] = messages[count - 1] | {"content": [*content[:-1], last]}
        elif count == len(messages):
            marked |= _MARK  # the provider then marks the last block itself
    return marked


ADAPTER = Adapter("messages", "system", _read, _write)
