"""Finds tokens of the known formats, wherever they stand."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ctxsieve.privacy.secrets.base import Match, Recognizer, Secret
from ctxsieve.privacy.secrets.formats import AMBIGUOUS, DISTINCTIVE
from ctxsieve.privacy.secrets.values import is_blanked, is_gibberish, is_public_key, is_wordy
from ctxsieve.text.patterns import lazy_regex

Check = Callable[[str, int, int], bool]

_LOOK_BACK = 100
# A token does not begin inside a word, or deep inside a blob where its prefix is a coincidence.
_INSIDE = lazy_regex(rf"(?<!%[0-9A-F])(?:[A-Za-z0-9]|(?<=[\w+-]{{{_LOOK_BACK}}})[-_+/])", re.ASCII)
_ESCAPE = lazy_regex(r"\\(?:[bfnrt]|u[0-9a-fA-F]{4})")
_JUMBLED = lazy_regex(r"[a-z]\d+[a-z]|[A-Z]{12}|\d[A-Z]{2}")

# What makes a match the rest of a name, a path or a wrapped blob, or the start of a call or a file.
_JOINED_BEFORE = lazy_regex(r"(?:[_+/.-]|[A-Za-z0-9+/]{40}(?:\r?\n|\\+n)\s*)\Z")
_JOINED_AFTER = lazy_regex(r"[\w+/(-]|\.\w", re.ASCII)
_LABELS = lazy_regex(r"(?:[A-Za-z]+\d?[_.-])*")
_ID_PREFIX = lazy_regex(
    r"(?:cs|pk|phc|call|msg|req|toolu)_|(?:\w*_)?(?:pub|public|publishable|cache|idempotency|id)_"
)

_LONG_REPEAT = lazy_regex(r"\{\d{2,}(?:,\d*)?\}")
_FIXED_START = lazy_regex(r"(?:[\w:-]|\\\.){5,}(?![?*+{])")


def _is_token(text: str, start: int, end: int) -> bool:
    token = text[start:end]
    return not is_blanked(token) and bool(_JUMBLED.search(token) or not is_wordy(token))


def _is_lone_token(text: str, start: int, end: int) -> bool:
    """Where the prefix says little, the match has to stand alone and be plainly random."""
    token = text[start:end]
    if _JOINED_AFTER.match(text, end) or _JOINED_BEFORE.search(text[max(0, start - 60) : start]):
        return False
    if is_blanked(token) or is_public_key(token) or _ID_PREFIX.match(token):
        return False
    return is_gibberish(_LABELS.sub("", token[:-16], count=1) + token[-16:])


def _read(
    kind: str, group: int, check: Check, text: str, matches: Iterator[Match]
) -> Iterator[Secret]:
    for match in matches:
        start, end = match.span(group)
        if not group and start:
            slash = text.rfind("\\", max(0, start - 6), start)
            escape = _ESCAPE.match(text, slash) if slash >= 0 else None
            if escape and escape.end() >= start:
                start = escape.end()  # an open-ended first part may have taken its letters
            elif _INSIDE.match(text, start - 1):
                continue
        if check(text, start, end):
            yield Secret(start, end, kind)


def _opening(pattern: str) -> str:
    """The prefix, with the first characters of the body if it is short. Only these openings are
    compiled at start; a whole pattern is compiled when a text first holds its opening."""
    if prefix := _FIXED_START.match(pattern):
        return prefix[0]
    repeat = _LONG_REPEAT.search(pattern)
    head = pattern[: repeat.start()] if repeat else pattern
    if not repeat or head.count("(") != head.count(")"):
        return pattern
    return head + "{10}"


def _recognizer(check: Check, kind: str, pattern: str, cue: str = "") -> Recognizer:
    secret_group = 1 if pattern.count("(") > pattern.count("(?") else 0
    return Recognizer(pattern, partial(_read, kind, secret_group, check), cue or _opening(pattern))


RECOGNIZERS = (
    *(_recognizer(_is_token, *row) for row in DISTINCTIVE),
    *(_recognizer(_is_lone_token, *row) for row in AMBIGUOUS),
)
