"""Text with nothing but its letters and digits.

Indentation, quoting, escaping, colour and markup all vanish from this view, so a line looks the
same whichever tool has shown it.
"""

import json
import re
from array import array
from functools import cached_property
from itertools import compress, count

from ctxsieve.text.encoding import to_bytes
from ctxsieve.text.patterns import lazy_regex

DROPPED = bytes(byte for byte in range(128) if not chr(byte).isalnum())
COLOUR = lazy_regex(r"\x1b\[[0-9;]{0,40}[A-Za-z]")
_SIGN_CODE = rb"(?:[012][0-9a-fA-F]|3[a-fA-F]|[46]0|[57][b-fB-F])"
# Signs that HTML, a URL or JSON spells with letters and digits, by their first character.
SPELT_SIGNS = {
    "&": lazy_regex(rb"&(?:amp;)?(?:amp|lt|gt|quot|apos|nbsp|#[0-9]{1,4}|#x[0-9a-fA-F]{1,4});"),
    "%": lazy_regex(rb"%" + _SIGN_CODE),
    "\\": lazy_regex(rb"\\u00(?:1[bB]\[[0-9;]{0,40}[A-Za-z]|%b)" % _SIGN_CODE),
}

KEPT = bytes(byte not in DROPPED for byte in range(256))
_WIDE_SIGN = lazy_regex(rb"\xe2[\x80-\x9f].")  # curly quotes, dashes, arrows and frames
_CONTINUATIONS = bytes([1, *range(0x80, 0xC0)])  # 1 stands for them in a blanked sign
_OPEN_ESCAPE = lazy_regex(r"\\+(?:u[0-9a-fA-F]{0,3})?$")
_ESCAPED_LETTER = lazy_regex(
    r"\\{1,4}+u(d[89ab][0-9a-f]{2})\\{1,4}+u(d[c-f][0-9a-f]{2})"
    r"|\\{1,4}+u(?!00[0-7])([0-9a-f]{4})",
    re.I,
)


def unescaped(text: str, *, padded: bool = False) -> str:
    """With the characters beyond ASCII that JSON spells out. If `padded`, offsets stay the same."""

    def character(found: re.Match[str]) -> str:
        spelled = "".join(f"\\u{digits}" for digits in found.groups() if digits)
        return str(json.loads(f'"{spelled}"')).rjust(len(found[0]) if padded else 0)

    return _ESCAPED_LETTER.sub(character, text) if "\\u" in text else text


def cleaned(text: str) -> bytes:
    """Its bytes, with blanks over what only spells an escape, a colour or a sign."""
    if "\x1b" in text:
        text = COLOUR.sub(lambda colour: " " * len(colour[0]), text)
    data = to_bytes(text)
    if len(data) != len(text):
        data = _WIDE_SIGN.sub(b"\0\1\1", data.replace(b"\1", b" "))
    if "\\" in text:
        data = data.replace(b"\\n", b"\n ").replace(b"\\t", b"\n ").replace(b"\\r", b"\n ")
    for first, spelling in SPELT_SIGNS.items():
        if first in text:
            data = spelling.sub(lambda sign: b" " * len(sign[0]), data)
    return data


def squash(text: str) -> bytes:
    return cleaned(text).translate(None, DROPPED)


class NormalizedText:
    _byte = _character = 0

    def __init__(
        self, text: str, seeded: set[int] | None = None, data: bytes | None = None
    ) -> None:
        """`seeded` holds the words of every seed that anyone looks for."""
        self.text = text
        self.data = cleaned(text) if data is None else data
        self.stream = self.data.translate(None, DROPPED)
        whole_words = self.stream[: len(self.stream) & ~7]
        self.hits = seeded.intersection(array("Q", whole_words)) if seeded else set()

    @cached_property
    def _places(self) -> "array[int]":
        return array("I", compress(count(), self.data.translate(KEPT)))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `stream[start:end]` stands in the text. Quickest when asked in order."""
        return self._offset(self._places[start]), self._offset(self._places[end - 1] + 1)

    def _offset(self, byte: int) -> int:
        at = byte
        if len(self.data) != len(self.text):
            low, high = sorted((self._byte, byte))
            passed = len(self.data[low:high].translate(None, _CONTINUATIONS))
            self._character += passed if byte > self._byte else -passed
            self._byte, at = byte, self._character
        escape = _OPEN_ESCAPE.search(self.text, max(0, at - 12), at)
        return escape.start() if escape else at
