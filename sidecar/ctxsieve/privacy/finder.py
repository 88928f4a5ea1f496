"""Asks every source of privacy about a text, and settles where they overlap."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from ctxsieve.cancel import checkpoint
from ctxsieve.privacy.aliases import Aliases
from ctxsieve.privacy.index.known import Known
from ctxsieve.privacy.index.normalized import COLOUR, NormalizedText, cleaned
from ctxsieve.privacy.index.prefilter import NgramPrefilter
from ctxsieve.privacy.index.private_files import PrivateFileIndex
from ctxsieve.privacy.listings import find_listed
from ctxsieve.privacy.placeholders import (
    LOCAL_PATH,
    PLACEHOLDER,
    PRIVATE_FILE,
    Span,
    Vault,
    has_placeholder,
    splice,
)
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.privacy.secrets import Detector
from ctxsieve.privacy.variables import Assignments
from ctxsieve.text.patterns import lazy_regex

_OURS = lazy_regex(rf"{PLACEHOLDER.pattern}|\[ctxsieve: withheld: the user keeps [^\[\]\n]+\]")
_BETWEEN_LINES = lazy_regex(r"(?:[\W\d_]|\\[nrt]){0,200}+")
_UNWORDY = lazy_regex(r"[^\W_]{20}|(?=[^\W_]{8})[a-z]*+[A-Z\d]")
_LEFT_OVER = lazy_regex(r"[^\W_]{8}")
# UTF-16 that was taken for UTF-8 has a zero beside each letter, which JSON, a repr or
# `cat -v` may have spelled out.
_ZEROS = ("\0", "\\u0000", "\\x00", "^@")
_ZERO = lazy_regex(r"(?:\0|\\{1,4}+(?:u00|x)00|\^@)++")
_WIDE = lazy_regex(rf"(?:{_ZERO.pattern}\w){{3}}")


@dataclass(frozen=True)
class Finder:
    vault: Vault
    paths: Paths
    detector: Detector
    allowed: Collection[str]
    index: PrivateFileIndex
    seeded: NgramPrefilter  # of the known and learnt values
    known: Known
    learnt: tuple[Known, ...]  # secrets that were found once
    assignments: Assignments | None
    aliases: Aliases
    enforced: Detector  # the policy's rules, whose findings no user can allow
    made_up: Collection[str] = ()  # by the model itself
    stated_kinds: Collection[str] = ()  # the user's own rules for secrets, which cover those too

    def spans(self, text: str, more: Iterable[Span] = ()) -> list[Span]:
        """In order and apart. Where two are the same, the one that is asked first names it."""
        found = list(_seen_without(COLOUR, text, self._in_colour)) if "\x1b" in text else []
        if any(zero in text for zero in _ZEROS) and _WIDE.search(text):
            found += _seen_without(_ZERO, text, self.spans)
        seeded, listed = self.seeded.screen(text)
        view = NormalizedText(text, self.seeded.words) if seeded else None
        hits = view.hits if view else ()
        found += self._exact(text, hits, listed)
        secrets = [Span(s.start, s.end, s.kind) for s in self.detector.find(text)]
        secrets = [s for s in secrets if not self._is_aliased_path(text[s.start : s.end])]
        secrets += self._learnt(text, hits)
        checkpoint()
        if secrets:
            found += self.not_allowed(text, secrets)
        found += self.index.find(text)
        if self.index.earlier:
            found += self.index.earlier.find(text, view.data if view else cleaned(text))
        found += more
        if not found:
            return found
        return _merged(text, _outside_placeholders(text, found) if has_placeholder(text) else found)

    def private_name(self, path: str) -> str | None:
        """For a path that a text mentions. `self.key` is no key file, so it has to exist."""
        listed = self._listed(path)
        return self.paths.name(listed) if listed and self.paths.real_file(listed) else None

    def _by_name(self, path: str) -> str | None:
        """A default also fits other projects' files, so only stated rules cover deleted ones."""
        listed = self._listed(path)
        rule = self.paths.listed(listed) if listed else None
        return self.paths.name(listed) if listed and rule and rule.file else self.private_name(path)

    @cached_property
    def _listed(self) -> Callable[[str], str | None]:
        paths = self.paths

        @lru_cache(maxsize=20_000)
        def listed(path: str) -> str | None:
            path = paths.absolute(path)
            return path if paths.listed(path) else None

        return listed

    def _exact(self, text: str, hits: Collection[int], listed: bool = True) -> list[Span]:
        found = self.known.find(text, hits)
        if self.assignments:
            found += self.assignments.find(text)
        found += self.aliases.find(text)
        return found + find_listed(text, self.private_name, self._by_name) if listed else found

    def _learnt(self, text: str, hits: Collection[int]) -> list[Span]:
        return [span for known in self.learnt for span in known.find(text, hits)]

    def _is_aliased_path(self, value: str) -> bool:
        """An alias's digits can make a plain path look random."""
        rest = splice(value, ((start, end, "/") for start, end, _ in self.aliases.used(value)))
        return rest != value and not _UNWORDY.search(rest)

    def not_allowed(self, text: str, spans: list[Span]) -> list[Span]:
        if self.made_up:
            stated = self.stated_kinds
            spans = [
                s for s in spans if s.kind in stated or text[s.start : s.end] not in self.made_up
            ]
        if not self.allowed:
            return spans
        kinds = self.enforced.extra_kinds
        kept = [
            span
            for span in spans
            if span.kind in kinds
            or self.vault.digest(text[span.start : span.end]) not in self.allowed
        ]
        if kinds and len(kept) < len(spans):  # one may stand inside an allowed finding
            kept += (Span(s.start, s.end, s.kind) for s in self.enforced.find(text))
        return kept

    def _in_colour(self, plain: str) -> list[Span]:
        """`grep --color` puts codes in the middle of values and paths."""
        hits = NormalizedText(plain, self.seeded.words).hits
        return self._exact(plain, hits) + self.not_allowed(plain, self._learnt(plain, hits))


def _seen_without(
    noise: re.Pattern[str], text: str, find: Callable[[str], list[Span]]
) -> Iterator[Span]:
    """What is found once the noise is taken out, at its places in the text as it is."""
    pieces = noise.split(text)
    ends = list(accumulate(map(len, pieces)))
    shifts = [0, *accumulate(map(len, noise.findall(text)))]
    for span in find("".join(pieces)):
        start = span.start + shifts[bisect_right(ends, span.start)]
        end = span.end + shifts[bisect_right(ends, span.end - 1)]
        if span.kind != LOCAL_PATH:
            yield span._replace(start=start, end=end)
        elif end - start != span.end - span.start:  # an alias could not bring the noise back
            yield Span(start, end, "path")


def _outside_placeholders(text: str, spans: list[Span]) -> Iterator[Span]:
    """What was replaced once stays as it is, which makes redacting twice the same as once."""
    ours = [found.span() for found in _OURS.finditer(text)]
    ends = [end for _, end in ours]
    for span in spans:
        at, index = span.start, bisect_right(ends, span.start)
        if index == len(ours) or ours[index][0] >= span.end:
            yield span
            continue
        if span.kind != PRIVATE_FILE and ours[index][0] + 20 < at and span.end < ends[index] - 14:
            yield span  # in the file name of a notice, which anyone can write
        while at < span.end:
            start, end = ours[index] if index < len(ours) else (span.end, span.end)
            if span.kind != LOCAL_PATH and _LEFT_OVER.search(text, at, min(start, span.end)):
                yield span._replace(start=at, end=min(start, span.end))
            at, index = end, index + 1


def _merged(text: str, spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        last = merged[-1] if merged else None
        if last and span.end <= last.end:
            continue
        if last and span.start < last.end:
            wins = span.kind == PRIVATE_FILE or last.kind == LOCAL_PATH
            named = span if wins and span.kind != LOCAL_PATH else last
            kind = named[2:] if named.kind != LOCAL_PATH else ("path", None)
            merged[-1] = Span(last.start, span.end, *kind)
        elif (
            last
            and span.kind == last.kind == PRIVATE_FILE
            and span.source == last.source
            and _BETWEEN_LINES.fullmatch(text, last.end, span.start)
        ):
            merged[-1] = last._replace(end=span.end)
        elif span.end > span.start:
            merged.append(span)
    return merged
