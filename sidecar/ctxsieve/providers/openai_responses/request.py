"""Responses items, to parts and back. Each item is one message."""

from collections.abc import Sequence
from functools import partial

from ctxsieve.providers.content import FOR_THE_PROVIDER, STRUCTURE, read_content, read_result
from ctxsieve.providers.openai_chat.request import read_role
from ctxsieve.providers.wire import ItemReader, Json, objects, patched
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
        # An id names what the provider keeps, unless the reasoning is here in plain text.
        signed = bool(item.get("encrypted_content") or (item.get("id") and not item.get("content")))
        if kind == "reasoning":
            reader.json(Kind.REASONING, item, (), (), signed=signed)
            return Role.ASSISTANT
        # A compaction item stands for all the history before it: never folded, never dropped.
        reader.json(Kind.OTHER, item["encrypted_content"], ("encrypted_content",), (), signed=True)
        reader.rest(item, (), (*_KNOWN, "encrypted_content"))
        return Role.SYSTEM
    if kind.endswith("_output") and (item.get("call_id") is not None or "output" in item):
        name = next((key for key in ("call_id", "id") if item.get(key) is not None), None)
        _read_output(reader, kind, reader.string(item, (), name) if name else "")
        return Role.TOOL
    key = next((key for key in _ARGUMENTS if key in item), None)
    if kind.endswith("_call") and item.get("call_id") is not None:
        call_id = reader.string(item, (), "call_id")
        about = {"call_id": call_id, "tool": str(item.get("name") or kind.removesuffix("_call"))}
        if key is None:
            reader.absent(Kind.CALL, (), **about)
        else:
            take = reader.text if isinstance(item[key], str) else reader.json
            take(Kind.CALL, item[key], (key,), (), **about)
        _read_rest(reader, (*_known(item), "name", key or ""), call_id)
        return Role.ASSISTANT
    _read_rest(reader, ())
    # What the provider ran itself is part of the model's turn.
    return Role.ASSISTANT if kind.endswith(("_call", "search_output")) else Role.SYSTEM


def _known(item: Json) -> tuple[str, ...]:
    """A running call's status is read, since it keeps the call from being folded."""
    is_running = item.get("status") == "running"
    return tuple(key for key in _KNOWN if key != "status") if is_running else _KNOWN


def _read_rest(reader: ItemReader, known: tuple[str, ...], call_id: str = "") -> None:
    item = reader.item
    if not any(tool.keys() & FOR_THE_PROVIDER for tool in objects(item.get("tools"))):
        reader.rest(item, (), known, call_id)
        return
    reader.rest(item, (), (*(key for key in known if key != "type"), "tools"), call_id)
    for path, tool in reader.objects(item["tools"], ("tools",)):
        reader.rest(tool, path, FOR_THE_PROVIDER, call_id)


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
    _read_rest(reader, (*_known(item), "output"), call_id)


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
