"""LSP framing, without I/O: `Content-Length: N`, a blank line, then N bytes of JSON."""

import re
from dataclasses import dataclass

from ctxsieve_protocol.base import ErrorCode

MAX_MESSAGE_BYTES = 100 * 2**20

_ABSURD_BYTES = 2**30  # such a length is a mistake, so no body is awaited
_LINE_BYTES = 1024
_EDGE_BYTES = 512
_LENGTH = re.compile(rb"content-length:[ \t]*(\d+)\s*$", re.IGNORECASE)


@dataclass(frozen=True)
class Refusal:
    """A message that was skipped. Its first and last bytes may still tell whom to answer."""

    code: ErrorCode
    reason: str
    edges: bytes = b""


_NO_LENGTH = Refusal(ErrorCode.PARSE_ERROR, "a message lacks a valid Content-Length header")


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def edges(body: bytes | bytearray) -> bytes:
    return bytes(body[:_EDGE_BYTES] + body[_EDGE_BYTES:][-_EDGE_BYTES:])


class Framer:
    """Splits a stream into bodies, holding at most `limit` bytes.

    After a broken header it skips to the next good one. JSON escapes its line ends, so no text
    within a skipped body can pass for a header.
    """

    def __init__(self, limit: int = MAX_MESSAGE_BYTES) -> None:
        self._limit = limit
        self._line = b""
        self._has_headers = False
        self._lost = False  # a fault was reported, and no good header has come since
        self._length: int | None = None
        self._body = bytearray()
        self._missing = 0

    def feed(self, data: bytes) -> list[bytes | Refusal]:
        found: list[bytes | Refusal] = []
        at = 0
        while at < len(data):
            if self._missing:
                end = min(at + self._missing, len(data))
                event = self._read_body(data[at:end])
            else:
                end = data.find(b"\n", at) + 1 or len(data)
                event = self._read_header(data[at:end])
            if event is not None:
                found.append(event)
            at = end
        return found

    def _read_header(self, piece: bytes) -> bytes | Refusal | None:
        bare_json = not self._line and piece[:1] in b"{["
        fault = self._lose(_NO_LENGTH) if bare_json else None
        self._line = (self._line + piece[-_LINE_BYTES:])[-_LINE_BYTES:]
        if not piece.endswith(b"\n"):
            return fault
        line, self._line = self._line, b""
        if not line.strip():
            return self._end_headers()
        self._has_headers = True
        if match := _LENGTH.search(line):
            self._length = int(match[1])
        return fault

    def _end_headers(self) -> bytes | Refusal | None:
        had_headers, self._has_headers = self._has_headers, False
        if self._length is None:
            return self._lose(_NO_LENGTH) if had_headers else None
        self._lost = False
        if self._length > max(_ABSURD_BYTES, self._limit):
            self._length = None
            return self._lose(self._too_large(b""))
        self._missing = self._length
        return self._read_body(b"")

    def _read_body(self, piece: bytes) -> bytes | Refusal | None:
        self._body += piece
        self._missing -= len(piece)
        too_large = (self._length or 0) > self._limit
        if too_large:
            self._body = bytearray(edges(self._body))
        if self._missing:
            return None
        body, self._body, self._length = bytes(self._body), bytearray(), None
        return self._too_large(body) if too_large else body

    def _lose(self, refusal: Refusal) -> Refusal | None:
        reported, self._lost = self._lost, True
        return None if reported else refusal

    def _too_large(self, kept: bytes) -> Refusal:
        reason = f"the message is larger than the limit of {self._limit:,} bytes"
        return Refusal(ErrorCode.LIMIT_PASSED, reason, kept)
