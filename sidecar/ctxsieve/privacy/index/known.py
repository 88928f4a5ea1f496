"""Finds values that are known to be private wherever they stand, with no name beside them."""

import base64
import html
import json
from collections.abc import Collection, Iterator, Mapping
from copy import copy
from typing import Any
from urllib.parse import quote, quote_plus

import re2

from ctxsieve.privacy.index.normalized import squash
from ctxsieve.privacy.index.prefilter import SEED, NgramPrefilter
from ctxsieve.privacy.placeholders import Span
from ctxsieve.text.encoding import to_bytes

Label = tuple[str, str | None]  # kind and source

_HEAD = 6
_FEW = 4
_UNMISTAKABLE = 16  # a shorter value must not be part of a longer word
_GO_JSON = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&"}


def spellings(value: str) -> set[str]:
    """How the value looks in JSON, HTML, a URL, a shell's quotes and inside base64."""
    data = to_bytes(value)
    escaped = json.dumps(value)[1:-1]
    found = {value, escaped, json.dumps(escaped)[1:-1], repr(value)[1:-1]}
    found |= {html.escape(value), html.escape(value, quote=False), escaped.translate(_GO_JSON)}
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
    """What one finds never changes, though it shares tables with those that extend it."""

    def __init__(self, values: Mapping[str, Label], seeded: NgramPrefilter | None = None) -> None:
        self.values: dict[str, Label] = {}
        self._seeded = seeded
        self._by_word: dict[int, list[str]] = {}
        self._plain: list[str] = []  # too short for a seed: searched one by one,
        self._short: tuple[Any, dict[bytes, list[str]]] | None = None  # or by how they begin
        self._add(values)

    def extended(self, values: Mapping[str, Label], most: int) -> "Known":
        """Beyond `most` values, the oldest are dropped."""
        if len(self.values) + len(values) > most:
            newest = [*self.values.items(), *values.items()][-most * 3 // 4 :]
            return Known(dict(newest), self._seeded)
        known = copy(self)
        known._add(values)
        return known

    def _add(self, values: Mapping[str, Label]) -> None:
        short = [value for value in values if value not in self.values and not self._plant(value)]
        self.values, self._plain = {**self.values, **values}, self._plain + short
        if short and len(self._plain) > _FEW:
            self._compile()

    def _plant(self, value: str) -> bool:
        # A backslash before one of these letters would make it part of an escape.
        inner = squash(value[1:] if value[0] in "nrt" else value)
        if len(inner) < SEED or self._seeded is None:
            return False
        at = (len(inner) - SEED) * 2 // 3  # tokens of one kind begin alike, and keys end alike
        for word in self._seeded.add(inner[at : at + SEED]):
            self._by_word.setdefault(word, []).append(value)
        return True

    def _compile(self) -> None:
        heads = {head: [*values] for head, values in self._short[1].items()} if self._short else {}
        for value in self._plain:
            if _has_head(value):
                heads.setdefault(value[:_HEAD].encode(), []).append(value)
        options = re2.Options()
        options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 64 << 20
        if heads:
            self._short = re2.compile(b"|".join(map(re2.escape, heads)), options), heads
        self._plain = [value for value in self._plain if not _has_head(value)]

    def find(self, text: str, hits: Collection[int]) -> list[Span]:
        """`hits` are the words of seeds that stand in the text."""
        suspects = self._plain
        if not (hits or suspects or self._short):
            return []
        if hits:
            seeded = dict.fromkeys(v for word in hits for v in self._by_word.get(word, ()))
            suspects = [*seeded, *suspects]
        found = [(at, value) for value in suspects if value in text for at in places(text, value)]
        if self._short:
            (regex, heads), data, at = self._short, text.encode("ascii", "replace"), -1
            while head := regex.search(data, at + 1):
                at = head.start()
                found += ((at, v) for v in heads[data[at : at + _HEAD]] if text.startswith(v, at))
        return [
            Span(at, at + len(value), *label)
            for at, value in found
            if _stands_alone(text, value, at) and (label := self.values.get(value))
        ]


def places(text: str, word: str) -> Iterator[int]:
    at = -len(word)
    while (at := text.find(word, at + len(word))) >= 0:
        yield at


def _has_head(value: str) -> bool:
    return len(value) >= _HEAD and value[:_HEAD].isascii()


def _stands_alone(text: str, value: str, start: int) -> bool:
    if len(value) >= _UNMISTAKABLE or not value.isascii():
        return True
    end = start + len(value)
    escaped = text[start - 2 : start - 1] == "\\" or text[start - 3 : start - 2] == "%"
    before = text[start - 1 : start].isalnum() and value[0].isalnum() and not escaped
    return not before and not (text[end : end + 1].isalnum() and value[-1].isalnum())
