"""Redacts a JSON body that holds no conversation: embeddings, moderation, an image's prompt."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from ctxsieve.errors import InputError
from ctxsieve.privacy.redact import Finding, Redactor
from ctxsieve.providers.wire import Json, objects
from ctxsieve.proxy.headers import is_name
from ctxsieve.transcript import Kind, Part

_SPEAKERS = ("user", "assistant", "system", "developer", "tool", "function", "model", "chatbot")
_TOOL_FIELD = re.compile("(?:tool|function)(?:s|_?(?:call|output|result|use|response)s?)", re.I)
_STEP_TYPE = re.compile(r"(?:\bmessage|_call|_call_output|tool_use|_result)$")
_HOLDS_TEXT = re.compile("input|prompt|token|text|quer|document|content|context|suffix", re.I)
_FEWEST_TOKENS = 8  # under any other name, fewer numbers are a size or a range
_HOLDS_BYTES = re.compile("b64|base64|bytes$|(?:^|_)(?:blob|data|file|audio)$", re.I)
_BASE64 = re.compile(r"[\w+/\r\n-]+=?=?\s*", re.A)
_DATA_URL = re.compile(r"data:[^,]*;base64,", re.I)
_SHORTEST_TEXT, _LONGEST_NAME = 12, 128  # in bytes; a name or a hash can also be read as base64
_PACKED = (b"\x1f\x8b\x08", b"PK\x03\x04", b"%PDF", b"\x28\xb5\x2f\xfd", b"\xff\xfe", b"\xfe\xff")
_IMAGES = ("iVBORw0KGgo", "/9j/", "R0lGOD")  # how PNG, JPEG and GIF begin in base64


def check_inspectable(body: Json) -> None:
    """For an endpoint that is not known, where redacting each string may not be enough."""
    for key, value in _values(body):
        if _is_conversation(key, value):
            # A result is judged by its call, and the calls in the reply would need restoring.
            raise InputError("a conversation sent to this endpoint cannot be inspected")
        if _is_tokens(key, value):
            raise InputError(
                "token numbers cannot be inspected, so send the text itself (in LangChain, set "
                "check_embedding_ctx_length=False)"
            )
        if isinstance(value, str) and not _is_image(value) and _is_encoded(key, value):
            raise InputError("base64 that is no image cannot be inspected, so send the text itself")


def redacted_around_images(body: Json, redactor: Redactor) -> tuple[Json, tuple[Finding, ...]]:
    """An image is judged whole. Taken for text, a stretch of it could pass for a secret."""

    def without_images(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without_images(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(without_images, value))
        if not _is_image(value):
            return value
        if redactor.part(Part(Kind.MEDIA, value)).findings:
            raise InputError("an image in this request is private, or holds a secret")
        return ""

    model = {"model": body["model"]} if is_name(body.get("model")) else {}
    rest = {key: value for key, value in body.items() if key not in model}
    redacted, findings = redactor.json(without_images(rest))
    return model | _with_images(redacted, rest), findings


def _values(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each value at any depth, with the name of the field that it is in."""
    yield key, value
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _values(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, key)


def _is_conversation(key: str, value: Any) -> bool:
    if value and _TOOL_FIELD.fullmatch(key):
        return True
    if key == "type" and isinstance(value, str):
        return bool(_STEP_TYPE.search(value))
    speakers = (item.get("role") or item.get("author") for item in objects(value))
    return any(str(speaker).lower() in _SPEAKERS for speaker in speakers)


def _is_tokens(key: str, value: Any) -> bool:
    if not (isinstance(value, list) and value and all(type(item) is int for item in value)):
        return False
    return len(value) >= _FEWEST_TOKENS or bool(_HOLDS_TEXT.search(key))


def _is_encoded(key: str, text: str) -> bool:
    if _DATA_URL.match(text):
        return True
    if not _BASE64.fullmatch(text):
        return False
    try:
        data = base64.b64decode(text.replace("-", "+").replace("_", "/") + "==")
    except ValueError:
        return False
    if len(data) < _SHORTEST_TEXT:
        return False
    if _HOLDS_BYTES.search(key) or data.startswith(_PACKED):
        return True
    # A list of words, one to a line, has only the same letters. Encoded lines are long.
    is_long = len(data) > _LONGEST_NAME and len(text.split()[0]) >= 60
    return is_long or _is_text(data)


def _is_text(data: bytes) -> bool:
    try:
        return "".join(data.decode().replace("\0", "").split()).isprintable()
    except ValueError:
        return False


def _with_images(redacted: Any, original: Any) -> Any:
    if isinstance(original, dict):
        pairs = redacted.items()
        return {key: _with_images(inner, original.get(key)) for key, inner in pairs}
    if isinstance(original, list):
        return list(map(_with_images, redacted, original))
    return original if _is_image(original) else redacted


def _is_image(value: Any) -> bool:
    if not isinstance(value, str):
        return False
    if value.startswith("data:image/") and ";base64," in value[:50]:
        return bool(_BASE64.fullmatch(value.partition(",")[2]))
    is_webp = value.startswith("UklGR") and value[11:16] == "XRUJQ"
    return (is_webp or value.startswith(_IMAGES)) and bool(_BASE64.fullmatch(value))
