"""Provider requests and agent logs, to the transcript model and back."""

from collections.abc import Sequence
from typing import Any

from ctxsieve.errors import InputError
from ctxsieve.providers import anthropic, openai_chat, openai_responses
from ctxsieve.providers.adapter import Adapter
from ctxsieve.providers.content import read_content
from ctxsieve.providers.wire import Json, Reader, patched
from ctxsieve.transcript import Kind, Message, Role, Transcript

_ADAPTERS = {
    "anthropic": anthropic.ADAPTER,
    "openai-chat": openai_chat.ADAPTER,
    "openai-responses": openai_responses.ADAPTER,
}
# Credentials that the caller hands the provider on purpose, for servers that it calls itself.
_FOR_THE_PROVIDER = ("authorization", "authorization_token", "headers")
_STORED_INPUT = {"previous_response_id", "conversation", "prompt"}
_ANTHROPIC_BLOCKS = (
    "tool_use",
    "tool_result",
    "thinking",
    "redacted_thinking",
    "image",
    "document",
)


def detect_format(request: Json) -> str:
    if "input" in request and "messages" not in request:
        return "openai-responses"
    items = request.get("messages")
    items = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    contents = (item["content"] for item in items if isinstance(item.get("content"), list))
    kinds = {str(b.get("type")) for content in contents for b in content if isinstance(b, dict)}
    if any("role" not in item and "type" in item for item in items) or "input_text" in kinds:
        return "openai-responses"
    if "system" in request or kinds.intersection(_ANTHROPIC_BLOCKS):
        return "anthropic"
    return "openai-chat"


def parse_request(format: str, request: Json, earlier: Transcript | None = None) -> Transcript:
    """`earlier`, a request parsed in this same format, saves parsing again what has not changed."""
    adapter = _ADAPTERS[format]
    field = adapter.messages_field
    items = request.get(field)
    if field == "input" and isinstance(items, str):
        items = [{"role": "user", "content": items}]
    elif items is None and field == "input" and request.keys() & _STORED_INPUT:
        items = []
    elif not isinstance(items, list):
        raise InputError(f"a request in the {format} format needs a list of messages in `{field}`")
    known = earlier.messages if earlier else ()
    messages = tuple(
        known[index]
        if index < len(known) and known[index].wire.item == item
        else _parse(adapter, item, f"request.{field}[{index}]")
        for index, item in enumerate(items)
    )
    # A text `input` stays a text for as long as the request is that one message.
    outside = request | {field: "" if isinstance(request.get(field), str) else []}
    same = earlier and earlier.preamble.wire.item == outside
    preamble = earlier.preamble if earlier and same else _parse_preamble(adapter, outside)
    model = request.get("model")
    return Transcript(messages, preamble, model if isinstance(model, str) else None)


def render_request(format: str, transcript: Transcript) -> Json:
    adapter, preamble = _ADAPTERS[format], transcript.preamble
    messages = transcript.messages
    request: Json = {"model": transcript.model} if transcript.model else {}
    if preamble.wire is not None:
        request = patched(preamble, openai_chat.text_block) or {}
    elif preamble.text and adapter.system_field:
        request[adapter.system_field] = preamble.text
    elif preamble.text:
        messages = (preamble, *messages)
    items = adapter.write(messages)
    as_text = request.get(adapter.messages_field) == "" and len(items) == 1
    return request | {adapter.messages_field: items[0]["content"] if as_text else items}


def parse_messages(format: str, items: Sequence[Any]) -> list[Message]:
    return [_parse(_ADAPTERS[format], item, f"messages[{i}]") for i, item in enumerate(items)]


def render_messages(format: str, messages: Sequence[Message]) -> list[Json]:
    return _ADAPTERS[format].write(messages)


def _parse(adapter: Adapter, item: Any, name: str) -> Message:
    reader = Reader(item, name)
    return reader.message(adapter.read(reader))


def _parse_preamble(adapter: Adapter, request: Json) -> Message:
    reader = Reader(request, "request")
    known = ["tools", "mcp_servers", "cache_control"]
    for key in known[:2]:
        for path, tool in reader.objects(request.get(key) or [], (key,)):
            inner = tool.get("function")
            name = (inner if isinstance(inner, dict) else tool).get("name") or tool.get("type")
            skipped = ("cache_control", *_FOR_THE_PROVIDER)
            reader.rest(tool, path, skipped, kind=Kind.TOOL, tool=str(name))
    if key := adapter.system_field or "":
        read_content(reader, request.get(key), (key,), Kind.TEXT)
    reader.rest(request, (), (*known, key))
    return reader.message(Role.SYSTEM)
