"""What a model's name says, however a cloud or gateway spells it."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from ctxsieve.text.patterns import lazy_regex

TIERS = ("fast", "priority", "flex", "ultrafast")  # service tiers with prices of their own

_DECORATION = lazy_regex(r"\[\w+\]$|@.*|-v\d+(?::\d+)?$|-\d{8}\b|-\d{4}-\d\d-\d\d\b|-latest\b")
_VERSION = r"(?P<major>\d\d?)(?:[-.](?P<minor>\d\d?))?"
_SPELLINGS = [
    lazy_regex(pattern)
    for pattern in (
        rf"(?P<line>claude)-(?P<family>[a-z]+)-{_VERSION}",
        rf"(?P<line>claude)-{_VERSION}-(?P<family>[a-z]+)",
        rf"(?P<line>gpt|gemini)-{_VERSION}(?:-(?P<family>[a-z][-a-z]*?))?(?:-preview.*)?",
    )
]


class Release(NamedTuple):
    line: str  # claude
    family: str  # opus
    version: tuple[int, int]


def bare(model: str) -> str:
    """`us.anthropic.claude-opus-4-6-v1:0` and `claude-opus-4-6@default` are `claude-opus-4-6`."""
    name = unquote(model).lower().rpartition("/")[2]
    return _DECORATION.sub("", re.sub(r"^(?:[-a-z]+\.)?(?:anthropic|openai)\.", "", name))


@lru_cache(maxsize=1024)
def release_of(model: str) -> Release | None:
    name = bare(model)
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(name):
            version = int(found["major"]), int(found["minor"] or 0)
            return Release(found["line"], found["family"] or "", version)
    return None


def at_tier(model: str, tier: str | None) -> str:
    """The name under which a model is priced at a service tier."""
    return f"{model}:{tier}" if tier in TIERS and not split_tier(model)[1] else model


def split_tier(name: str) -> tuple[str, str | None]:
    model, colon, tier = name.rpartition(":")
    if colon and tier in TIERS:
        return model, tier
    if name.endswith("-fast") and release_of(name.removesuffix("-fast")):  # as gateways name it
        return name.removesuffix("-fast"), "fast"
    return name, None
