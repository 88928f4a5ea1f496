"""Server-sent events, split without changing a byte."""

import re
from dataclasses import dataclass

from ctxsieve.errors import LimitError
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext

MAX_HELD_BYTES = 64 * 2**20
_BLANK_LINE = re.compile(rb"(?:\r\n|\n|\r(?!\n)){2}")
_BOM = b"\xef\xbb\xbf"


@dataclass(frozen=True, slots=True)
class Event:
    raw: bytes  # as it came, with the blank line that ends it
    data: Json  # empty for a comment, and for data that is no JSON object


def frame(data: Json) -> bytes:
    """Anthropic and Responses name each event after its `type`. Chat chunks have none."""
    name = f"event: {data['type']}\n" if "type" in data else ""
    return b"%sdata: %s\n\n" % (name.encode(), jsontext.dump_bytes(data))


class Parser:
    def __init__(self, limit: int = MAX_HELD_BYTES) -> None:
        self._buffer = bytearray()
        self._limit = limit

    def feed(self, chunk: bytes) -> list[Event]:
        buffer, events, start = self._buffer, [], 0
        searched = max(len(buffer) - 3, 0)
        buffer += chunk
        for end in [found.end() for found in _BLANK_LINE.finditer(buffer, searched)]:
            if end == len(buffer) and buffer.endswith(b"\r"):
                break  # perhaps half of a CRLF
            events.append(_event(bytes(buffer[start:end])))
            start = end
        del buffer[:start]
        if len(buffer) > self._limit:
            raise LimitError(f"the provider sent an event of more than {self._limit} bytes")
        return events

    def close(self) -> list[Event]:
        """The last event, if no blank line ended it."""
        rest, self._buffer = bytes(self._buffer), bytearray()
        return [_event(rest)] if rest else []


def _event(raw: bytes) -> Event:
    lines = raw.removeprefix(_BOM).splitlines()
    payload = b"\n".join(line[5:] for line in lines if line.startswith(b"data:"))
    try:
        data = jsontext.loads(payload)
    except ValueError:
        data = None
    return Event(raw, data if isinstance(data, dict) else {})
