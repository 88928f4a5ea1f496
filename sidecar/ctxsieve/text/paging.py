"""Pages of a text that each fit a budget, and that end between lines or JSON items."""

import re
from dataclasses import dataclass

from ctxsieve.errors import InputError
from ctxsieve.text.figures import counted
from ctxsieve.text.markers import marker, safe_slice
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.text.size import BYTES_PER_TOKEN, estimate_tokens, tokens_by_length

_MARKER_TOKENS = 40
_CLOSING_LINE = lazy_regex(r"^(?:\d+:)?([ \t]*)[}\]],?\r?\n", re.M)
_JSON_TOKEN = lazy_regex(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|, ?')


@dataclass(frozen=True, slots=True)
class Page:
    text: str  # ends with a marker when more follows
    has_more: bool


def page_of(text: str, number: int, budget: int, first_line: int | None) -> Page:
    """`first_line` is the number of the text's first line, or None if its lines carry their own."""
    start = end = 0
    for done in range(number):
        if done and end == len(text):
            raise InputError(f"there is no page {number}: the text has {counted(done, 'page')}")
        start, end = end, _end_of_page(text, end, budget)
    shown = text[start:end]
    if end == len(text):
        return Page(shown, False)
    said = f"page {number} of about {max(-(-len(text) * number // end), number + 1)}"
    if first_line is not None:
        first, last = (first_line + text.count("\n", 0, at) for at in (start, end - 1))
        said += f", lines {first}-{last}" if first < last else f", part of line {first}"
    more = marker(f"{said}; ask for page {number + 1}, or narrow by start, end or pattern", None)
    return Page(shown + more if shown.endswith("\n") else f"{shown}\n{more}", True)


def _end_of_page(text: str, start: int, budget: int) -> int:
    window = text[start : start + budget * BYTES_PER_TOKEN]
    if start + len(window) == len(text) and _tokens(window) <= budget:
        return len(text)
    room = budget - _MARKER_TOKENS
    while (tokens := _tokens(window)) > room:
        window = window[: len(window) * room * 19 // (tokens * 20)]
    end = start + _last_break(window)
    return start + (len(safe_slice(text, start, end)) or end - start)


def _tokens(text: str) -> int:
    return max(estimate_tokens(text), tokens_by_length(text))


def _last_break(window: str) -> int:
    """The outermost place in the second half where an item or a line ends."""
    half = len(window) // 2
    ends = [(-len(found[1]), found.end()) for found in _CLOSING_LINE.finditer(window, half)]
    if ends and len(ends) * 50 > window.count("\n", half):
        return max(ends)[1]
    if (line_end := window.rfind("\n")) >= half // 2:
        return line_end + 1
    depth, commas = 0, []
    for token in _JSON_TOKEN.finditer(window, line_end + 1):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0][0] == "," and token.end() > half:
            commas.append((-depth, token.end()))
    return max(commas)[1] if commas else window.rfind(" ", half) + 1 or len(window)
