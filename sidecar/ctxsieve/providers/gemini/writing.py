"""Parts, back to Gemini's contents."""

from collections.abc import Iterator, Sequence

from ctxsieve.actions import arguments_of
from ctxsieve.providers.gemini.reading import NUMBERED
from ctxsieve.providers.gemini.signatures import STAND_IN
from ctxsieve.providers.gemini.spelling import as_list, field_of, key_in
from ctxsieve.providers.wire import Json, objects, patched
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Part, Role


def text_part(text: str) -> Json:
    return {"text": text}


def write(messages: Sequence[Message]) -> list[Json]:
    items: list[Json] = []
    tools: dict[str, str] = {}
    for message in messages:
        tools |= {call.call_id: call.tool for call in message.of(Kind.CALL)}
        item = _composed(message, tools) if message.wire is None else _patched(message)
        if item and message.wire is None and items and _answers(item) and _answers(items[-1]):
            # All the results of one step must stand in one message.
            items[-1] = items[-1] | {"parts": [*as_list(items[-1]["parts"]), *item["parts"]]}
        elif item:
            items.append(item)
    return items


def _patched(message: Message) -> Json | None:
    if message.parts is message.wire.parts:
        return patched(message)
    item = patched(message.with_parts(map(_as_an_object, message.parts)), text_part)
    if item is None:
        return None
    parts = [new for part in as_list(item.get("parts")) or [] for new in _valid(part)]
    if _lost_a_signature(message):
        parts = _with_stand_in(parts)
    return item | {"parts": parts} if parts else None


def _as_an_object(part: Part) -> Part:
    """A structured result may have become a marker, or an excerpt that is no longer JSON."""
    if not (part.kind is Kind.RESULT and part.place and part.place.encoded):
        return part
    try:
        if isinstance(jsontext.loads(part.text), dict):
            return part
    except ValueError:
        pass
    return part.with_text(jsontext.dumps({"error" if part.failed else "output": part.text}))


def _valid(part: Json) -> Iterator[Json]:
    """No part may be empty, and a result's own parts can only be media."""
    key = key_in(part, "functionResponse")
    result = part.get(key) or {}
    inner = objects(as_list(result.get("parts")))
    if texts := [each["text"] for each in inner if "text" in each]:
        response = (result.get("response") or {}) | {"attachments": texts}
        media = [each for each in inner if "text" not in each]
        yield part | {key: result | {"response": response, "parts": media}}
    elif part not in ({}, {"text": ""}, {"thought": True}):
        yield part


def _lost_a_signature(message: Message) -> bool:
    return sum(p.signed for p in message.parts) < sum(p.signed for p in message.wire.parts)


def _with_stand_in(parts: list[Json]) -> list[Json]:
    """Of a step's calls, only the first is signed."""
    first = next((part for part in parts if field_of(part, "functionCall")), None)
    if first is None or field_of(first, "thoughtSignature"):
        return parts
    return [part | {"thoughtSignature": STAND_IN} if part is first else part for part in parts]


def _answers(item: Json) -> bool:
    return any(field_of(part, "functionResponse") for part in objects(as_list(item.get("parts"))))


def _composed(message: Message, tools: dict[str, str]) -> Json | None:
    failed = {part.call_id for part in message.parts if part.failed}
    parts: list[Json] = []
    for call_id, text in message.results().items():
        response = {"error" if call_id in failed else "output": text}
        named = _named(call_id, tools.get(call_id, "tool"))
        parts.append({"functionResponse": named | {"response": response}})
    parts += [text_part(message.text)] if message.text else []
    for call in message.of(Kind.CALL):
        named = _named(call.call_id, call.tool)
        parts.append({"functionCall": named | {"args": arguments_of(call.text)}})
    role = "model" if message.role is Role.ASSISTANT else "user"
    return {"role": role, "parts": _with_stand_in(parts)} if parts else None


def _named(call_id: str, tool: str) -> Json:
    return {"name": tool} if NUMBERED in call_id else {"id": call_id, "name": tool}
