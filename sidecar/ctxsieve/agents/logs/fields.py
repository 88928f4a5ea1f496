"""Values that several logs spell alike. None of them is trusted to have the right type."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part

_LAST_SECOND = 10**10  # a larger time is in milliseconds
_MEDIA = ("image", "input_image", "image_url", "document", "input_file", "file")


def name(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def instant(value: object) -> float | None:
    """Seconds since 1970, from ISO 8601, seconds or milliseconds."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif isinstance(value, (int, float)) and _LAST_SECOND < value < _LAST_SECOND * 1000:
        value /= 1000
    return value if isinstance(value, (int, float)) and 0 < value <= _LAST_SECOND else None


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else jsontext.dumps(value)


def prose(content: object) -> Iterator[Part]:
    """A string, or a list of blocks in any provider's spelling."""
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, dict):
            if block:
                yield Part(Kind.TEXT, as_text(block))
        elif isinstance(block.get("text"), str):
            yield Part(Kind.TEXT, block["text"])
        elif block.get("type") in _MEDIA:
            source = block.get("source") or block.get("image_url") or block.get("url")
            if isinstance(source, dict):
                source = source.get("data") or source.get("url")
            yield Part(Kind.MEDIA, as_text(source))
        else:
            yield Part(Kind.OTHER, as_text(block))


def schemas(tools: list[dict[str, Any]]) -> Iterator[Part]:
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from schemas(tool["tools"])
        else:
            yield Part(Kind.TOOL, as_text(tool), tool=as_text(tool.get("name") or tool.get("type")))


def reasoning(text: object, signed: object = False) -> list[Part]:
    return [Part(Kind.REASONING, as_text(text), signed=bool(signed))] if text or signed else []


def call(id: object, tool: object, arguments: object) -> Part:
    return Part(Kind.CALL, as_text(arguments), as_text(id), as_text(tool))


def chat_calls(message: dict[str, Any]) -> list[Part]:
    made = message.get("tool_calls") or []
    return [call(c.get("id"), c["function"]["name"], c["function"].get("arguments")) for c in made]


def result(id: object, content: object, failed: object = False) -> list[Part]:
    parts = list(prose(content)) or [Part(Kind.TEXT, "")]
    return [
        Part(p.kind if p.kind is Kind.MEDIA else Kind.RESULT, p.text, as_text(id), "", bool(failed))
        for p in parts
    ]
