"""The limits of the index, and the words for what lies beyond them."""

from collections.abc import Mapping
from enum import StrEnum

MOST_FILES = 200_000
LARGEST_TEXT, TEXT_IN_ALL = 128 << 20, 512 << 20  # bytes
LARGEST_BINARY = 32 << 20  # no provider takes a larger image or document

_GAPS_NAMED = 5


class Coverage(StrEnum):
    """How a private file is recognised, other than by its path."""

    TEXT = "text"
    BINARY = "binary"  # only whole, by its hash
    TOO_LARGE = "too-large"
    INDEX_FULL = "index-full"
    UNREADABLE = "unreadable"


REASONS: Mapping[str, str] = {
    Coverage.BINARY: "is binary, so only an exact copy is recognised",
    Coverage.TOO_LARGE: (
        f"is over the limit of {LARGEST_TEXT >> 20} MB for text and {LARGEST_BINARY >> 20} MB "
        "for a binary file"
    ),
    Coverage.INDEX_FULL: (
        f"is past the limit of {TEXT_IN_ALL >> 20} MB and {MOST_FILES:,} files in all"
    ),
    Coverage.UNREADABLE: "cannot be read",
}


def gap_alerts(gaps: Mapping[str, str]) -> list[tuple[str, str]]:
    """Code and message, if anything is private by path but would not be recognised elsewhere."""
    told = [
        f"{name} {REASONS[why]}" for name, why in sorted(gaps.items()) if why != Coverage.BINARY
    ]
    if len(told) > _GAPS_NAMED:
        told[_GAPS_NAMED:] = [f"and {len(told) - _GAPS_NAMED} more, which `private list` shows"]
    message = f"Some private files are withheld by path only: {'; '.join(told)}."
    return [("not-indexed", message)] if told else []
