"""Finds values that are known to be private wherever they stand, with no name beside them."""

import base64
import json
import threading
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

import re2

from ctxsieve.core.encoding import to_bytes
from ctxsieve.core.privacy.placeholders import Span

Label = tuple[str, str | None]  # kind and source

_ANCHOR = 8
_UNMISTAKABLE = 16  # a shorter value must not be part of a longer word
_RECENT = 8  # so many learnt values are searched one by one before all are compiled anew
_LEARNT = 4000


def spellings(value: str) -> set[str]:
    """How the value looks in JSON, in a URL, in a shell's quotes and inside base64."""
    data = to_bytes(value)
    escaped = json.dumps(value)[1:-1]
    found = {value, escaped, json.dumps(escaped)[1:-1], repr(value)[1:-1]}
    found |= {quote(data), quote(data, safe=""), quote_plus(data)}
    found |= {value.replace("'", "'\\''"), value.replace("'", "'\"'\"'")}
    if len(data) >= 10:
        found |= {base64.b64encode(data).decode(), base64.b64encode(data + b"\n").decode()}
    for skipped in range(3):
        whole_groups = data[skipped : skipped + (len(data) - skipped) // 3 * 3]
        if len(whole_groups) >= 12:
            found.add(base64.b64encode(whole_groups).decode())
    return found


class Known:
    """One RE2 pass looks for a short anchor out of each value; the rest is compared on a hit."""

    def __init__(self, values: Mapping[str, Label], *, compiled: bool = True) -> None:
        self.values = values
        self._anchored: dict[bytes, list[tuple[str, int]]] = {}
        self._plain: list[str] = []
        self._regex: Any = None
        for value in values:
            at = (len(value) - _ANCHOR) * 2 // 3  # tokens of one kind begin alike, and keys end so
            anchor = value[at : at + _ANCHOR]
            if compiled and at >= 0 and anchor.isascii():
                self._anchored.setdefault(anchor.encode(), []).append((value, at))
            else:
                self._plain.append(value)
        if self._anchored:
            options = re2.Options()
            options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 64 << 20
            self._regex = re2.compile(b"|".join(map(re2.escape, self._anchored)), options)
            re2.purge()  # or its cache would keep a hundred outdated automata alive

    def find(self, text: str) -> Iterator[Span]:
        for value in self._plain:
            at = -1
            while (at := text.find(value, at + 1)) >= 0:
                yield from self._standing_alone(text, value, at)
        if self._regex:
            data, at = text.encode("ascii", "replace"), -1
            while anchor := self._regex.search(data, at + 1):
                at = anchor.start()
                for value, offset in self._anchored[data[at : at + _ANCHOR]]:
                    if at >= offset and text.startswith(value, at - offset):
                        yield from self._standing_alone(text, value, at - offset)

    def _standing_alone(self, text: str, value: str, start: int) -> Iterator[Span]:
        end = start + len(value)
        if len(value) < _UNMISTAKABLE and value.isascii():
            escaped = text[start - 2 : start - 1] == "\\" or text[start - 3 : start - 2] == "%"
            before = text[start - 1 : start].isalnum() and value[0].isalnum() and not escaped
            if before or (text[end : end + 1].isalnum() and value[-1].isalnum()):
                return
        yield Span(start, end, *self.values[value])


class Learnt:
    """Secrets that were found once, the newest few thousand."""

    def __init__(self) -> None:
        self._settled = self._recent = Known({})
        self._lock = threading.Lock()

    def __contains__(self, value: str) -> bool:
        return value in self._settled.values or value in self._recent.values

    def add(self, values: Mapping[str, Label]) -> None:
        with self._lock:
            recent = {**self._recent.values, **values}
            if len(recent) > _RECENT:
                kept = [*self._settled.values.items(), *recent.items()][-_LEARNT:]
                self._settled, recent = Known(dict(kept)), {}
            self._recent = Known(recent, compiled=False)

    def find(self, text: str) -> list[Span]:
        return [*self._recent.find(text), *self._settled.find(text)]
