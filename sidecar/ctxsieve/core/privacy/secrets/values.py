"""Tells a credential from the words, references and samples that stand in its place."""

import re

_PIECES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_UNSPEAKABLE = re.compile(r"^[^aeiouy]*$|[^aeiouy]{5}|q[^ul]|^[a-f]{3,}$(?<![a-z]{5})")
_BLANKED = re.compile(
    r"(?i:x{6}|example|redacted|placeholder|change[-_ ]?(?:me|this)|replace[-_ ]?(?:me|this|with))"
    r"|(?<![A-Za-z0-9])(?:your|YOUR|Your)[-_ A-Z]|\*{3}|0{16}|[•…]"
)
_SAMPLE = 256  # enough of a value to judge it by


def words(text: str) -> list[str]:
    """`dbPassword2` and `DB_PASSWORD_2` both give db, password, 2."""
    return [piece.lower() for piece in _PIECES.findall(text)]


def is_wordy(value: str) -> bool:
    """Whether a person, rather than a random generator, put these letters together."""
    pieces = words(value[:_SAMPLE])
    size = sum(map(len, pieces))
    spoken = sum(len(p) for p in pieces if 2 < len(p) < 20 and not _UNSPEAKABLE.search(p))
    return spoken >= 0.7 * size and size >= 3.3 * len(pieces)


def is_blanked(value: str) -> bool:
    """Whether the value is a sample from a manual, or has been masked already."""
    return _BLANKED.search(value, 0, _SAMPLE) is not None
