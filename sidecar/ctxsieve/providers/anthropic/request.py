"""Anthropic's messages, to parts and back."""

from collections.abc import Sequence

from ctxsieve.actions import arguments_of
from ctxsieve.providers.content import STRUCTURE, read_block, read_content, read_result
from ctxsieve.providers.wire import ItemReader, Json, Path, patched, text_block
from ctxsieve.transcript import Kind, Message, Role


def read(reader: ItemReader) -> Role:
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


def _read_block(reader: ItemReader, block: Json, path: Path, role: Role) -> None:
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
    elif kind == "compaction" and (block.get("signature") or block.get("encrypted_content")):
        reader.rest(block, path, ("cache_control",), signed=True)
    else:
        read_block(reader, block, path, Kind.TEXT)


def write(messages: Sequence[Message]) -> list[Json]:
    items = (_composed(m) if m.wire is None else _patched(m) for m in messages)
    return [item for item in items if item]


def _patched(message: Message) -> Json | None:
    item = patched(message)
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
