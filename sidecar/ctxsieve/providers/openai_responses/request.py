"""Responses items, to parts and back. Each item is one message."""

from collections.abc import Sequence
from functools import partial

from ctxsieve.providers.content import STRUCTURE, read_content, read_result
from ctxsieve.providers.openai_chat.request import read_role
from ctxsieve.providers.wire import ItemReader, Json, patched
from ctxsieve.transcript import Kind, Message, Role

_KNOWN = (*STRUCTURE, "id", "status", "call_id")
_NEED_AN_ID = ("computer_call", "local_shell_call")
_ARGUMENTS = ("arguments", "input", "action", "operation")


def read(reader: ItemReader) -> Role:
    item = reader.item
    kind = str(item.get("type", "message" if "role" in item else "item_reference"))
    if kind == "message":
        role = read_role(reader)
        read_content(reader, item.get("content"), ("content",), Kind.TEXT)
        reader.rest(item, (), (*_KNOWN, "role", "content"))
        return role
    if kind == "reasoning" or "encrypted_content" in item:
        signed = bool(item.get("encrypted_content") or item.get("id"))
        if kind == "reasoning":
            reader.json(Kind.REASONING, item, (), (), signed=signed)
            return Role.ASSISTANT
        # A compaction item stands for all the history before it: never folded, never dropped.
        reader.json(Kind.OTHER, item["encrypted_content"], ("encrypted_content",), (), signed=True)
        reader.rest(item, (), (*_KNOWN, "encrypted_content"))
        return Role.SYSTEM
    if kind.endswith("_output") and ("call_id" in item or "output" in item):
        call_id = reader.string(item, (), "call_id" if "call_id" in item else "id")
        _read_output(reader, kind, call_id)
        return Role.TOOL
    key = next((key for key in _ARGUMENTS if key in item), None)
    if kind.endswith("_call") and "call_id" in item:
        call_id = reader.string(item, (), "call_id")
        about = {"call_id": call_id, "tool": str(item.get("name") or kind.removesuffix("_call"))}
        if key is None:
            reader.absent(Kind.CALL, (), **about)
        else:
            take = reader.text if isinstance(item[key], str) else reader.json
            take(Kind.CALL, item[key], (key,), (), **about)
        reader.rest(item, (), (*_KNOWN, "name", key or ""), call_id)
        return Role.ASSISTANT
    reader.rest(item, (), ())
    return Role.ASSISTANT if kind.endswith("_call") else Role.SYSTEM


def _read_output(reader: ItemReader, kind: str, call_id: str) -> None:
    item = reader.item
    if kind == "shell_call_output" and item.get("output"):
        for path, run in reader.objects(item["output"], ("output",)):
            streams = [name for name in ("stdout", "stderr") if name in run]
            for name in streams:
                reader.text(Kind.RESULT, run[name], (*path, name), path, call_id=call_id)
            reader.rest(run, path, streams, call_id)
    else:
        read_result(reader, item, (), "output", call_id=call_id)
    reader.rest(item, (), (*_KNOWN, "output"), call_id)


def _text_block(role: Role, text: str) -> Json:
    return {"type": "output_text" if role is Role.ASSISTANT else "input_text", "text": text}


def write(messages: Sequence[Message]) -> list[Json]:
    items: list[Json] = []
    orphaned = False  # the API refuses an item's id once the reasoning before it is gone
    for message in messages:
        if message.wire is None:
            items += _composed(message)
            continue
        item = patched(message, partial(_text_block, message.role))
        if message.role is Role.USER or (item or message.wire.item).get("type") == "reasoning":
            orphaned = item is None
        if item is None:
            continue
        if not orphaned or message.role is not Role.ASSISTANT or item.get("type") in _NEED_AN_ID:
            items.append(item)
        elif "call_id" in item or "role" in item:  # the provider's own tools' calls go altogether
            items.append({key: value for key, value in item.items() if key != "id"})
    return items


def _composed(message: Message) -> list[Json]:
    items: list[Json] = [
        {"type": "function_call_output", "call_id": call_id, "output": text}
        for call_id, text in message.results().items()
    ]
    if message.text:
        content = [_text_block(message.role, message.text)]
        items.append({"type": "message", "role": message.role.value, "content": content})
    return items + [
        {
            "type": "function_call",
            "call_id": call.call_id,
            "name": call.tool,
            "arguments": call.text,
        }
        for call in message.of(Kind.CALL)
    ]
