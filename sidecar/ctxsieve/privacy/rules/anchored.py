"""Patterns that begin with a plain path, such as `/notes/plan.md` or `docs/internal/*.md`."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from ctxsieve.privacy.rules.paths import folded, is_within, literal_pattern
from ctxsieve.text.patterns import lazy_regex

_START = lazy_regex(r"~/|//|\./|/")
_GLOB = lazy_regex(r"(?<!\\)[*?\[]")


@dataclass(frozen=True, slots=True)
class Anchored:
    """A pattern, taken apart into the path that it names outright and what follows."""

    negated: bool
    start: str  # `/`, `./`, `~/` or `//`
    base: str  # the folder that `start` stands for
    path: str  # absolute
    rest: str  # nothing, a folder's slash, or a slash and a glob

    @property
    def pattern(self) -> str:
        inside = literal_pattern(self.path[len(self.base) :].lstrip("/"))
        return f"{'!' if self.negated else ''}{self.start}{inside}{self.rest}"

    @property
    def is_glob(self) -> bool:
        return self.rest not in ("", "/")

    def from_top(self) -> "Anchored":
        """The same, in a spelling that means this in any file."""
        return replace(self, start="//", base="")

    def moved(self, old: str, new: str) -> "Anchored | None":
        """After `old`, which is `path` or above it, became `new`. None if it cannot name that."""
        below = self.path.split("/")[old.count("/") + 1 :]
        spellable = is_within(new, self.base) and not re.search(r"[\x00-\x1f\ud800-\udfff]", new)
        return replace(self, path="/".join([new, *below])) if spellable else None

    def names(self, path: str) -> bool:
        """Whether it stands for this file or folder, and no other."""
        return not self.is_glob and folded(self.path) == folded(path)


def anchored(pattern: str, base: str) -> Anchored | None:
    """`base` is that of the pattern's rule set. None for one that matches at any depth."""
    body = pattern.removeprefix("!")
    start = _START.match(body)
    if not start and "/" not in body.rstrip("/"):
        return None
    body = body[start.end() :] if start else body
    plain = "/".join(takewhile(lambda step: step and not _GLOB.search(step), body.split("/")))
    if not plain:
        return None
    name = re.sub(r"\\(.)", r"\1", plain)
    path = name if not base and re.match(r"[A-Za-z]:(/|$)", name) else f"{base}/{name}"
    return Anchored(
        pattern.startswith("!"), start[0] if start else "/", base, path, body[len(plain) :]
    )
