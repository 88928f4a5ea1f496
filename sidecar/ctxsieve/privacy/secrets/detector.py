"""Runs the recognizers: a prefilter picks those that match at all, then each reads alone."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import re2

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.secrets import assignments, carriers, encodings, keys, kubernetes, tokens
from ctxsieve.privacy.secrets.base import Match, Secret
from ctxsieve.privacy.secrets.names import classify
from ctxsieve.text.patterns import lazy_regex

# Where findings overlap, the earlier recognizer names the kind.
_MODULES = (keys, tokens, carriers, assignments, kubernetes)
_RECOGNIZERS = [recognizer for module in _MODULES for recognizer in module.RECOGNIZERS]
_ENCODINGS = (encodings.BASE64, encodings.ESCAPE, encodings.COLOUR)
_PATTERNS = (*(it.pattern for it in _RECOGNIZERS), *_ENCODINGS)
_BASE64, _ESCAPE, _COLOUR = range(len(_RECOGNIZERS), len(_PATTERNS))
_CUES = (*(it.cue or it.pattern for it in _RECOGNIZERS), encodings.BASE64_CUE, *_ENCODINGS[1:])
_MAX_DEPTH = 3  # encodings within encodings

_OWN_MARKS = lazy_regex(r"__SIEVE_[a-z0-9_]{1,80}_[0-9a-f]{12}__|\[ctxsieve: [^\[\]\n]{1,400}\]")


class Detector:
    """Keeps no state between calls, so threads can share one."""

    def __init__(self, extra_rules: Sequence[tuple[str, str]] = (), builtin: bool = True) -> None:
        """An extra rule is a name and an RE2 pattern whose group 1, if any, is the secret."""
        self._extra = [(name, _compile_extra(name, pattern)) for name, pattern in extra_rules]
        self._builtin = builtin
        self.extra_kinds = frozenset(name for name, _ in extra_rules)

    def find(self, text: str) -> list[Secret]:
        """The secrets in the text, in order and never overlapping."""
        found = self._find(text, 0)
        return _merged(_outside_placeholders(text, found)) if found else found

    def _find(self, text: str, depth: int) -> list[Secret]:
        data = text.encode("ascii", "replace")  # one byte a character, so the offsets agree
        candidates = _prefilter().Match(b" " + data) or ()  # the blank spares cues a costly `^`
        if not candidates and not self._extra:
            return []
        deeper = partial(self._find, depth=depth + 1)
        if _COLOUR in candidates and depth < _MAX_DEPTH:
            return encodings.through_colour(text, deeper)
        found = [secret for name, regex in self._extra for secret in _read_extra(name, regex, text)]
        for index in sorted(candidates):
            if index < len(_RECOGNIZERS) and self._builtin:
                found += _RECOGNIZERS[index].read(text, _matches(index, data))
            elif index == _BASE64 and depth < _MAX_DEPTH:
                found += encodings.through_base64(text, _matches(index, data), deeper)
            elif index == _ESCAPE and depth < _MAX_DEPTH:
                found += encodings.through_escapes(text, deeper)
        return found


def looks_secret(name: str, value: str) -> bool:
    """Whether the name of a variable or JSON key says that this value, whole, is a secret."""
    named = classify(name)
    return bool(named and value and assignments.is_secret_value(named[0], name, value))


def _options(encoding: Any = re2.Options.Encoding.LATIN1) -> Any:
    options = re2.Options()
    options.encoding = encoding
    options.max_mem = 64 << 20  # with less, the prefilter keeps discarding the states it has built
    options.log_errors = False
    return options


@cache
def _prefilter() -> Any:
    prefilter = re2.Set.SearchSet(_options())
    for cue in _CUES:
        prefilter.Add(cue)
    prefilter.Compile()
    return prefilter


@cache
def _regex(index: int) -> Any:
    return re2.compile(_PATTERNS[index].encode(), _options())


def _matches(index: int, data: bytes) -> Iterator[Match]:
    """Goes on from the end of the group, so that what follows it serves as a look-ahead."""
    regex = _regex(index)
    at = 0
    while match := regex.search(data, at):
        yield match
        at = match.span(match.lastindex or 0)[1]


def _compile_extra(name: str, pattern: str) -> Any:
    try:
        regex = re2.compile(pattern.encode(), _options(re2.Options.Encoding.UTF8))
    except (re2.error, UnicodeError) as error:
        # RE2 goes on to quote the pattern, which may spell out the very secret.
        message = error.args[0].decode() if isinstance(error, re2.error) else "bad text"
        cause = message.partition(":")[0]
        raise ConfigError(f"secret rule {name!r} is not a valid RE2 pattern: {cause}") from None
    if regex.fullmatch(b""):
        raise ConfigError(f"secret rule {name!r} matches the empty text")
    return regex


def _read_extra(name: str, regex: Any, text: str) -> Iterator[Secret]:
    data = text.encode("utf-8", "replace")
    byte = place = 0
    for match in regex.finditer(data):
        start, end = match.span(min(regex.groups, 1))
        if end > start:
            begins = place + len(data[byte:start].decode("utf-8", "ignore"))
            byte, place = end, begins + len(data[start:end].decode("utf-8", "ignore"))
            yield Secret(begins, place, name)


def _outside_placeholders(text: str, found: list[Secret]) -> list[Secret]:
    ours = [match.span() for match in _OWN_MARKS.finditer(text)]
    ends = [end for _, end in ours]

    def is_outside(secret: Secret) -> bool:
        index = bisect_right(ends, secret.start)
        return index == len(ours) or ours[index][0] >= secret.end

    return [secret for secret in found if secret.end > secret.start and is_outside(secret)]


def _merged(found: list[Secret]) -> list[Secret]:
    merged: list[Secret] = []
    best = 0
    for rank, secret in sorted(enumerate(found), key=lambda ranked: ranked[1].start):
        if merged and secret.start < merged[-1].end:
            last = merged.pop()
            kind = secret.kind if rank < best else last.kind
            secret, rank = Secret(last.start, max(last.end, secret.end), kind), min(rank, best)
        merged.append(secret)
        best = rank
    return merged
