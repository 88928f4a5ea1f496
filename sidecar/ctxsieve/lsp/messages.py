"""Bodies to JSON-RPC messages and back, within limits that keep memory bounded."""

import re
from typing import Any

from pydantic import BaseModel

from ctxsieve.text import jsontext
from ctxsieve_protocol import ErrorCode
from ctxsieve_protocol.framing import Refusal, edges

MAX_DEPTH = 128
MAX_VALUES = 2_000_000  # an empty list takes 3 bytes on the wire and 64 in memory

Id = int | str | None

_ID = rb'"id"\s*:\s*(-?\d+|"[^"\\]*")\s*'
_MEMBERS = rb'(?:\s*,?\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*")*\s*,?\s*'
_LEADING_ID = re.compile(rb"\s*\{" + _MEMBERS + _ID + rb"[,}]")
_TRAILING_ID = re.compile(_ID + _MEMBERS + rb"\}\s*$")
_TOO_DEEP = f"the message is nested deeper than the limit of {MAX_DEPTH} levels"
_TOO_MANY = f"the message holds more than the limit of {MAX_VALUES:,} JSON values"


def decode(body: bytes) -> dict[str, Any] | Refusal:
    def refuse(code: ErrorCode, reason: str) -> Refusal:
        return Refusal(code, reason, edges(body))

    if len(body) > MAX_VALUES and _too_many_values(body):
        return refuse(ErrorCode.LIMIT_PASSED, _TOO_MANY)
    try:
        message = jsontext.loads(body)
    except ValueError as error:
        if isinstance(error.__context__, RecursionError):
            return refuse(ErrorCode.LIMIT_PASSED, _TOO_DEEP)
        return refuse(ErrorCode.PARSE_ERROR, f"the message is not valid JSON: {error}")
    if not isinstance(message, dict):
        return refuse(ErrorCode.INVALID_REQUEST, "a message must be one JSON object, not a batch")
    if type(message.get("id", 0)) not in (int, str, type(None)):
        return Refusal(ErrorCode.INVALID_REQUEST, "`id` must be an integer or a string")
    if _too_deep(message):
        only_id = jsontext.dump_bytes({"id": message.get("id")})
        return Refusal(ErrorCode.LIMIT_PASSED, _TOO_DEEP, only_id)
    return message


def id_of(refusal: Refusal) -> Id:
    """The id of a request that was never parsed, so that its sender does not wait for ever."""
    match = _LEADING_ID.match(refusal.edges) or _TRAILING_ID.search(refusal.edges)
    try:
        return jsontext.loads(match[1]) if match else None
    except ValueError:
        return None


def encode_result(request_id: Id, result: BaseModel) -> bytes:
    """Straight from the model, since `model_dump` would copy a whole transcript first."""
    try:
        text = result.__pydantic_serializer__.to_json(result, warnings=False)
    except ValueError:  # a lone surrogate
        text = jsontext.dump_bytes(result.model_dump(warnings=False))
    return b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (jsontext.dump_bytes(request_id), text)


def _too_many_values(body: bytes) -> bool:
    def values(text: bytes) -> int:
        return sum(map(text.count, (b",", b"[", b"{")))

    if values(body) <= MAX_VALUES:
        return False
    # Those may be inside strings: count again without them.
    plain = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if plain.count(b'"') > 4 * MAX_VALUES:
        return True
    count = quotes = 0
    for start in range(0, len(plain), 2**20):
        pieces = plain[start : start + 2**20].split(b'"')
        count += values(b"".join(pieces[quotes % 2 :: 2]))
        quotes += len(pieces) - 1
    return count > MAX_VALUES


def _too_deep(message: dict[str, Any]) -> bool:
    level: list[Any] = [message]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for value in level
            for child in (value.values() if type(value) is dict else value)
            if type(child) in (dict, list)
        ]
        if not level:
            return False
    return True
