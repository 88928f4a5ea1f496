"""Part of a text, by line range or by pattern."""

from collections.abc import Iterator
from typing import Any

import re2

from ctxsieve.errors import InputError
from ctxsieve.text import json_items
from ctxsieve.text.encoding import to_bytes
from ctxsieve.text.markers import marker, safe_slice

_AROUND = 2  # lines
_LONG, _NEAR = 2000, 200  # characters: a longer line is shown only near its matches


def excerpt(text: str, start: int | None, end: int | None, pattern: str | None) -> str:
    if start is None and end is None and not pattern:
        return text
    lines = text.removesuffix("\n").split("\n")
    within = range((start or 1) - 1, min(end or len(lines), len(lines)))
    if not within:
        raise InputError(f"the range holds none of the text's {len(lines)} lines")
    if not pattern:
        return "\n".join(lines[within.start : within.stop])
    # The model saw JSON without its white space, and may well have copied the pattern from there.
    for spelling in dict.fromkeys([pattern, pattern.replace('":', r'":\s*')]):
        if shown := list(_matching(lines, within, _Pattern(spelling))):
            return "\n".join(shown)
    return f"None of the {len(within)} lines matches."


class _Pattern:
    def __init__(self, pattern: str) -> None:
        options = re2.Options()
        options.log_errors = False
        try:
            self._regex: Any = re2.compile(to_bytes(pattern), options)
        except re2.error:
            self._regex = re2.compile(re2.escape(to_bytes(pattern)), options)  # such as `f(`

    def is_in(self, text: str) -> bool:
        return bool(self._regex.search(to_bytes(text)))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where it matches, in characters."""
        data, byte, character = to_bytes(text), 0, 0
        for match in self._regex.finditer(data):
            start = character + len(data[byte : match.start()].decode(errors="ignore"))
            byte, character = match.end(), start + len(match[0].decode(errors="ignore"))
            yield start, character


def _matching(lines: list[str], within: range, pattern: _Pattern) -> Iterator[str]:
    hits = [index for index in within if pattern.is_in(lines[index])]
    items = json_items.around_lines(lines, hits)
    near: set[int] = set()
    for hit in hits:
        near.update(items.get(hit) or range(hit - _AROUND, hit + _AROUND + 1))
    previous, matched = None, set(hits)
    for index in sorted(index for index in near if index in within):
        if previous not in (None, index - 1):
            yield "--"
        line, previous = lines[index], index
        if len(line) <= _LONG:
            yield f"{index + 1}:{line}"
        elif index in matched:
            yield from (f"{index + 1}:{part}" for part in _parts(line, pattern, len(lines) > 3))
        else:
            rest = marker(f"{len(line) - _NEAR} characters cut", None)
            yield f"{index + 1}:{safe_slice(line, 0, _NEAR)}{rest}"


def _parts(line: str, pattern: _Pattern, is_one_of_many: bool) -> list[str]:
    """The JSON items of a long line that match, or else the stretches around its matches."""
    if is_one_of_many and len(line) <= json_items.LARGEST and line.startswith("{"):
        return [line]
    parts = []
    for path, item in json_items.matching(line, pattern.is_in):
        stretches = [item] if len(item) <= json_items.LARGEST else _stretches(item, pattern)
        parts += [f"{path} = {stretch}" for stretch in stretches]
    return parts or _stretches(line, pattern)


def _stretches(text: str, pattern: _Pattern) -> list[str]:
    spans: list[list[int]] = []
    for start, end in pattern.spans(text):
        if spans and start - _NEAR <= spans[-1][1]:
            spans[-1][1] = end + _NEAR
        else:
            spans.append([max(start - _NEAR, 0), end + _NEAR])
    return [
        f"{'…' if start else ''}{safe_slice(text, start, end)}{'…' if end < len(text) else ''}"
        for start, end in spans
    ]
