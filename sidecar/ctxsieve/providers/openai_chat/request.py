"""Chat Completions messages, to parts and back."""

from collections.abc import Sequence

from ctxsieve.providers.content import STRUCTURE, read_content, read_result
from ctxsieve.providers.openai_chat.signatures import with_stand_ins
from ctxsieve.providers.wire import ItemReader, Json, Path, patched
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Role

ROLES = {role.value: role for role in Role} | {"developer": Role.SYSTEM, "function": Role.TOOL}
# Compatible gateways put reasoning under these names.
_REASONING = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks")
_SIGNS = ('signature":"', "encrypted", "redacted_thinking")


def read_role(reader: ItemReader) -> Role:
    role = ROLES.get(reader.string(reader.item, (), "role"))
    if role is None:
        raise reader.error(("role",), f"must be one of {', '.join(ROLES)}")
    return role


def read(reader: ItemReader) -> Role:
    item, role = reader.item, read_role(reader)
    known, call_id = [*STRUCTURE, "role", "content"], ""
    if role is Role.TOOL:
        key = "name" if item["role"] == "function" else "tool_call_id"
        call_id = reader.string(item, (), key)
        read_result(reader, item, (), "content", call_id=call_id)
        known.append(key)
    elif role is Role.ASSISTANT:
        known += _read_reasoning(reader, item, (), _REASONING)
        read_content(reader, item.get("content"), ("content",), Kind.TEXT)
        for path, call in reader.objects(item.get("tool_calls") or [], ("tool_calls",)):
            _read_call(reader, call, path)
        known.append("tool_calls")
        if isinstance(item.get("function_call"), dict):
            _read_function(reader, item["function_call"], ("function_call",), None)
            known.append("function_call")
    else:
        read_content(reader, item.get("content"), ("content",), Kind.TEXT)
    reader.rest(item, (), known, call_id)
    return role


def _read_reasoning(
    reader: ItemReader, owner: Json, path: Path, keys: Sequence[str]
) -> Sequence[str]:
    for key in keys:
        value, at = owner.get(key), (*path, key)
        if value and isinstance(value, str):
            reader.text(Kind.REASONING, value, at, at)
        elif value:
            signed = any(sign in jsontext.dumps(value) for sign in _SIGNS)
            reader.json(Kind.REASONING if signed else Kind.OTHER, value, at, at, signed=signed)
    return keys


def _read_call(reader: ItemReader, call: Json, path: Path) -> None:
    call_id = reader.string(call, path, "id")
    key = "custom" if "custom" in call else "function"
    _read_function(reader, reader.expect(call.get(key), dict, (*path, key)), (*path, key), call_id)
    signature = _read_reasoning(reader, call, path, ("extra_content",))
    reader.rest(call, path, (*STRUCTURE, "id", key, *signature), call_id)


def _read_function(reader: ItemReader, function: Json, path: Path, call_id: str | None) -> None:
    tool = reader.string(function, path, "name")
    key = "input" if "input" in function else "arguments"
    about = {"call_id": tool if call_id is None else call_id, "tool": tool}
    if function.get(key) is None:
        reader.absent(Kind.CALL, path, **about)
    else:
        take = reader.text if isinstance(function[key], str) else reader.json
        take(Kind.CALL, function[key], (*path, key), path, **about)
    reader.rest(function, path, ("name", key), about["call_id"])


def write(messages: Sequence[Message]) -> list[Json]:
    items: list[Json] = []
    for message in messages:
        if message.wire is None:
            items += _composed(message)
        elif item := patched(message):
            original = message.wire.item
            items.append(item if item is original else with_stand_ins(item, original))
    return items


def _composed(message: Message) -> list[Json]:
    if len(message.parts) == 1 and message.parts[0].kind is Kind.TEXT:
        return [{"role": message.role.value, "content": message.parts[0].text}]
    items: list[Json] = [
        {"role": "tool", "tool_call_id": call_id, "content": text}
        for call_id, text in message.results().items()
    ]
    calls = [
        {
            "id": call.call_id,
            "type": "function",
            "function": {"name": call.tool, "arguments": call.text},
        }
        for call in message.of(Kind.CALL)
    ]
    if calls:
        items.append({"role": "assistant", "content": message.text or None, "tool_calls": calls})
    elif message.text:
        items.append({"role": message.role.value, "content": message.text})
    return items
