"""The providers' requests and replies, to the transcript model and back.

Each provider has a folder, which fills in `provider.Provider`. No other code knows them apart.
"""

import re
from collections.abc import Callable, Container, Sequence
from typing import Any

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.errors import InputError
from ctxsieve.providers import anthropic, bedrock, gemini, openai_chat, openai_responses, vertex
from ctxsieve.providers.content import FOR_THE_PROVIDER, read_content
from ctxsieve.providers.models import Binding, ModelRules
from ctxsieve.providers.provider import Provider, Route
from ctxsieve.providers.stream import Restore, Texts, ToolCallBuffer
from ctxsieve.providers.wire import ItemReader, Json, patched
from ctxsieve.transcript import Kind, Message, Part, Role, Transcript

# In the order in which they are asked whether a request is theirs.
_ALL = (gemini.PROVIDER, openai_responses.PROVIDER, anthropic.PROVIDER, openai_chat.PROVIDER)
PROVIDERS: dict[str, Provider] = {provider.format: provider for provider in _ALL}
DEFAULT = openai_chat.PROVIDER
_HOSTED = (bedrock.PROVIDER, vertex.PROVIDER)  # a format above, on another wire
# OpenAI's Assistants keep a conversation in pieces. Google's uploads and OpenAI's realtime sessions
# answer with an address or a key, with which the client goes on without the proxy.
_OUT_OF_SIGHT = re.compile("/(?:threads|upload|realtime)/")


def detect_format(request: Json) -> str:
    return next(name for name, provider in PROVIDERS.items() if provider.recognises(request))


def route_of(method: str, path: str) -> Route | None:
    """None for a request that would let text out which the proxy cannot inspect."""
    if _OUT_OF_SIGHT.search(path):
        return Route() if method in ("GET", "HEAD") else None
    for provider in (*_HOSTED, *_ALL):
        for endpoint in provider.endpoints:
            pattern = endpoint.path.format(model="(?P<model>[^/]+)", id="[^/]+")
            found = re.search(f"{pattern}/*$", path)
            if found and endpoint.posted == (method == "POST"):
                return Route(
                    provider if endpoint.has_messages else None,
                    packing=endpoint.packing,
                    generates=endpoint.generates,
                    streams=endpoint.streams,
                    model=found.groupdict().get("model"),
                    envelope=endpoint.envelope,
                    addressing=endpoint.addressing,
                )
    return Route(known=False)


def expected_by(path: str, headers: Container[str]) -> Provider:
    """The provider whose errors the sender of this request understands."""
    by_path = (each for each in _HOSTED if re.search(each.own_paths, path))
    return next(by_path, None) or next((it for it in _ALL if it.header in headers), DEFAULT)


def model_rules(format: str, model: str | None, request: Json, parsed: Transcript) -> ModelRules:
    provider, name = PROVIDERS[format], (model or "").lower()
    known = (each.model_rules(name, request) for each in _ALL)
    rules = next(filter(None, known), ModelRules(provider.binding, CacheTerms()))
    parts = (part for message in reversed(parsed.messages) for part in message.parts)
    if provider.reasons(request) or any(p.signed and p.kind is Kind.REASONING for p in parts):
        return rules
    return rules._replace(binding=Binding.NONE)


def stream_buffer(
    format: str | Provider, restore: Restore, texts: Texts | None = None
) -> ToolCallBuffer:
    provider = PROVIDERS[format] if isinstance(format, str) else format
    buffer = provider.stream(lambda item: parse_messages(provider.format, [item])[0], restore)
    buffer.texts = texts
    return buffer


def parse_request(format: str, request: Json, earlier: Transcript | None = None) -> Transcript:
    """`earlier`, a request parsed in this same format, saves parsing again what has not changed."""
    provider = PROVIDERS[format]
    field, items = provider.messages_field, provider.items(request)
    if not isinstance(items, list):
        raise InputError(f"a request in the {format} format needs a list of messages in `{field}`")
    known = earlier.messages if earlier else ()
    messages = tuple(
        known[index]
        if index < len(known) and known[index].wire.item == item
        else _parse(provider, item, f"request.{field}[{index}]")
        for index, item in enumerate(items)
    )
    # A text `input` stays a text for as long as the request is that one message.
    outside = request | {field: "" if isinstance(request.get(field), str) else []}
    same = earlier and earlier.preamble.wire.item == outside
    preamble = earlier.preamble if earlier and same else _parse_preamble(provider, outside)
    model = request.get("model")
    messages = tuple(provider.paired(messages))
    return Transcript(messages, preamble, model if isinstance(model, str) else None)


def render_request(format: str, transcript: Transcript) -> Json:
    provider, preamble = PROVIDERS[format], transcript.preamble
    messages = transcript.messages
    request: Json = {"model": transcript.model} if transcript.model else {}
    if preamble.wire is not None:
        request = patched(preamble) or {}
    elif preamble.text and provider.system_field:
        request[provider.system_field] = provider.system_value(preamble.text)
    elif preamble.text:
        messages = (preamble, *messages)
    items = provider.write(messages)
    as_text = request.get(provider.messages_field) == "" and len(items) == 1
    return request | {provider.messages_field: items[0]["content"] if as_text else items}


def last_messages(format: str, request: Json, count: int) -> list[Message]:
    """None of a request that is malformed: `parse_request` says where."""
    items = PROVIDERS[format].items(request)
    try:
        return parse_messages(format, items[-count:]) if isinstance(items, list) else []
    except InputError:
        return []


def without_tools(request: Json) -> Json:
    """Providers refuse an empty list of tools, and a choice among none."""
    about_tools = ("tools", "mcp_servers", "tool_choice", "parallel_tool_calls", "toolConfig")
    return {key: value for key, value in request.items() if key not in about_tools}


def parse_messages(format: str, items: Sequence[Any]) -> list[Message]:
    return [_parse(PROVIDERS[format], item, f"messages[{i}]") for i, item in enumerate(items)]


def render_messages(format: str, messages: Sequence[Message]) -> list[Json]:
    return PROVIDERS[format].write(messages)


def map_calls(
    format: str,
    reply: Json,
    change: Callable[[Part], Part],
    change_text: Callable[[str], str] = str,
) -> Json:
    """The reply with each call's arguments and each text as changed, and all else as it was."""
    provider = PROVIDERS[format]
    if (inner := provider.unwrapped(reply)) is not reply:
        return reply | {provider.reply_envelope: map_calls(format, inner, change, change_text)}
    field = provider.reply_field
    items = reply.get(field)
    if items is None and provider.is_blocked(reply):
        return reply
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"a reply in the {format} format needs a list of objects in `{field}`")

    def changed_part(part: Part) -> Part:
        if part.kind is Kind.TEXT:
            return part.with_text(change_text(part.text))
        return change(part) if part.kind is Kind.CALL else part

    def changed(item: Json) -> Json:
        [message] = parse_messages(format, [item])
        return patched(message.with_parts(map(changed_part, message.parts))) or item

    return reply | {field: provider.map_reply(items, changed)}


def _parse(provider: Provider, item: Any, name: str) -> Message:
    reader = ItemReader(item, name)
    return reader.message(provider.read(reader))


def _parse_preamble(provider: Provider, request: Json) -> Message:
    reader = ItemReader(request, "request")
    if provider.read_preamble:
        known = provider.read_preamble(reader)
    else:
        known = _read_preamble(reader, provider.system_field)
    reader.rest(request, (), (*known, *provider.opaque_fields))
    return reader.message(Role.SYSTEM)


def _read_preamble(reader: ItemReader, system_field: str | None) -> Sequence[str]:
    request = reader.item
    for key in ("tools", "mcp_servers"):
        for path, tool in reader.objects(request.get(key) or [], (key,)):
            inner = tool.get("function")
            name = (inner if isinstance(inner, dict) else tool).get("name") or tool.get("type")
            skipped = ("cache_control", *FOR_THE_PROVIDER)
            reader.rest(tool, path, skipped, kind=Kind.TOOL, tool=str(name))
    if key := system_field or "":
        read_content(reader, request.get(key), (key,), Kind.TEXT)
    return "tools", "mcp_servers", "cache_control", key
