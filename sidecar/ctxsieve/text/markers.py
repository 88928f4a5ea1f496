"""The marker that every cut leaves behind: what is missing, and the handle that recalls it."""

from collections.abc import Iterable

from ctxsieve.text.patterns import lazy_regex

HANDLE_LENGTH = 10

_MARKER = lazy_regex(r"\[ctxsieve: [^\[\]\n]{1,400}\]")
_WHOLE = lazy_regex(rf"__SIEVE_\w{{1,80}}?_[0-9a-f]{{12}}__|{_MARKER.pattern}")
_LONGEST_WHOLE, _LONGEST_SAID = 420, 340  # characters


def marker(missing: str, handle: str | None) -> str:
    """Without a handle, `missing` must itself say where in the context the text stands."""
    said = missing.replace("[", "(").replace("]", ")").replace("\n", " ")
    recall = f"; source intact, recall {handle}" if handle else ""
    return f"[ctxsieve: {safe_slice(said, 0, _LONGEST_SAID)}{recall}]"


def markers_for(phrases: Iterable[str]) -> list[str]:
    """As few markers as hold every phrase whole."""
    joined: list[str] = []
    for phrase in phrases:
        if joined and len(joined[-1]) + len(phrase) + 2 <= _LONGEST_SAID:
            joined[-1] += f"; {phrase}"
        else:
            joined.append(phrase)
    return [marker(said, None) for said in joined]


def markers_in(text: str) -> list[str]:
    return _MARKER.findall(text)


def safe_slice(text: str, start: int, end: int) -> str:
    """`text[start:end]`, less any placeholder or marker that it would cut in half."""
    start = max(start, 0)
    for whole in _WHOLE.finditer(text, max(start - _LONGEST_WHOLE, 0), end + _LONGEST_WHOLE):
        if whole.start() < start < whole.end():
            start = whole.end()
        if whole.start() < end < whole.end():
            end = whole.start()
    return text[start:end]
