"""Values that several logs spell alike. None of them is trusted to have the right type."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ctxsieve.cost.prices import Usage
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part

_MOST_TOKENS = 10**13
_LAST_SECOND = 10**10  # a larger time is in milliseconds
_MEDIA = ("image", "input_image", "image_url", "document", "input_file", "file")


def name(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def tokens(source: dict[str, Any], key: str) -> int:
    """Raises ValueError for what is no number, which must not pass for zero."""
    value = source.get(key) or 0
    count = value if type(value) is int else float(value)
    if not 0 <= count < _MOST_TOKENS:
        raise ValueError("not a number of tokens")
    return int(count)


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


def gross_usage(prompt: int, read: int, written: int, output: int, hour: int = 0) -> Usage:
    """From a prompt count that includes cached tokens. Some gateways leave the writes out of it."""
    fresh = max(prompt - read, 0)
    plain = fresh - written if fresh >= written else fresh
    return Usage(plain, read, written, min(hour, written), output)


def openai_usage(usage: dict[str, Any]) -> Usage:
    """Chat Completions or Responses usage, with the cache fields that gateways add."""
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {}
    return gross_usage(
        tokens(usage, "prompt_tokens") or tokens(usage, "input_tokens"),
        tokens(details, "cached_tokens") or tokens(usage, "cache_read_input_tokens"),
        tokens(usage, "cache_creation_input_tokens") or tokens(details, "cache_write_tokens"),
        tokens(usage, "completion_tokens") or tokens(usage, "output_tokens"),
        tokens(details.get("cache_creation_token_details") or {}, "ephemeral_1h_input_tokens"),
    )


def anthropic_usage(usage: dict[str, Any]) -> Usage:
    lifetimes = usage.get("cache_creation") or {}
    hour = tokens(lifetimes, "ephemeral_1h_input_tokens")
    written = tokens(usage, "cache_creation_input_tokens")
    written = written or hour + tokens(lifetimes, "ephemeral_5m_input_tokens")
    return Usage(
        tokens(usage, "input_tokens"),
        tokens(usage, "cache_read_input_tokens"),
        written,
        min(hour, written),
        tokens(usage, "output_tokens"),
    )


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
