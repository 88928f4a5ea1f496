"""AWS's binary event streams, in which Bedrock wraps each of the model's events.

A message is its length, its headers' length, a CRC-32 of those two, the headers, the payload, and
a CRC-32 of all that. botocore can only read them, and a bearer key needs no botocore.
"""

import base64
import struct
from collections.abc import Mapping
from zlib import crc32

from ctxsieve.errors import InputError, LimitError
from ctxsieve.providers import sse
from ctxsieve.providers.sse import Event
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext

CONTENT_TYPE = "application/vnd.amazon.eventstream"
_PRELUDE = struct.Struct(">III")
_CRC_BYTES = 4
_STRING = 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}  # by type; others give their own
_DAMAGED = "the provider sent a damaged event stream"


def chunk(data: Json) -> bytes:
    payload = {"bytes": base64.b64encode(jsontext.dump_bytes(data)).decode()}
    return _message({":message-type": "event", ":event-type": "chunk"}, payload)


def exception(kind: str, payload: Json) -> bytes:
    return _message({":message-type": "exception", ":exception-type": kind}, payload)


class Parser(sse.Parser):
    def feed(self, chunk: bytes) -> list[Event]:
        buffer, events = self._buffer, []
        buffer += chunk
        while len(buffer) >= _PRELUDE.size:
            size, _, checksum = _PRELUDE.unpack_from(buffer)
            if checksum != crc32(buffer[:8]) or size < _PRELUDE.size + _CRC_BYTES:
                raise InputError(_DAMAGED)
            if size > self._limit:
                raise LimitError(f"the provider sent an event of more than {self._limit} bytes")
            if len(buffer) < size:
                break
            events.append(_event(bytes(buffer[:size])))
            del buffer[:size]
        return events

    def close(self) -> list[Event]:
        if self._buffer:
            raise ConnectionError("the stream ended inside an event")
        return []


def _message(headers: Mapping[str, str], payload: Json) -> bytes:
    head = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name.encode(), _STRING, len(value))
        + value.encode()
        for name, value in {**headers, ":content-type": "application/json"}.items()
    )
    rest = head + jsontext.dump_bytes(payload)
    sizes = struct.pack(">II", _PRELUDE.size + len(rest) + _CRC_BYTES, len(head))
    return _with_checksum(_with_checksum(sizes) + rest)


def _with_checksum(data: bytes) -> bytes:
    return data + crc32(data).to_bytes(_CRC_BYTES)


def _event(raw: bytes) -> Event:
    if raw != _with_checksum(raw[:-_CRC_BYTES]):
        raise InputError(_DAMAGED)
    start = _PRELUDE.size + _PRELUDE.unpack_from(raw)[1]
    try:
        headers = _headers(raw[_PRELUDE.size : start])
        if headers.get(b":message-type") != b"event":
            return Event(raw, {"type": "error"})
        if headers.get(b":event-type") != b"chunk":
            return Event(raw, {})
        payload = jsontext.loads(raw[start:-_CRC_BYTES])
        data = jsontext.loads(base64.b64decode(payload["bytes"]))
    except (LookupError, TypeError, ValueError):
        raise InputError(_DAMAGED) from None
    return Event(raw, data if isinstance(data, dict) else {})


def _headers(data: bytes) -> dict[bytes, bytes]:
    headers, at = {}, 0
    while at < len(data):
        end = at + 1 + data[at]
        name, size, at = data[at + 1 : end], _FIXED_SIZES.get(data[end]), end + 1
        if size is None:
            size, at = int.from_bytes(data[at : at + 2]), at + 2
        headers[name], at = data[at : at + size], at + size
    return headers
