"""Fits text into a number of tokens that holds for a real vocabulary, without loading one."""

import re

from ctxsieve.core.encoding import to_bytes

# Each piece is at most about one token. Letters count by syllable-sized groups, so that a word is
# cheap, while a hash or a random name, which has few such groups, is dear.
_PIECE = re.compile(
    r" ?(?:[Tt]h|[Ww]h|[CcSs]h|[Ss]t|[CcPpTtFf]r|[A-Zb-df-hl-nprstvw])?"
    r"(?:ou|ea|io|ee|[aeiou])(?:n[dgt]|[sc]t|th|ll|ss|[dlmnrstf])?(?:e(?![a-z]))?"
    r"| ?[A-Za-z]{1,2}(?![A-Za-z0-9])(?<![A-Za-z0-9]{3})|[0-9]{1,3}| ?[!-/:-~]|.",
    re.S,
)


def ceiling(text: str) -> int:
    """More tokens than `text` is. `size.estimate` is an average, which hashes and CJK exceed."""
    extra = 0 if text.isascii() else sum(_extra(char) for char in text if char > "\x7f")
    return len(_PIECE.findall(text)) + extra


def _extra(char: str) -> int:
    if "\xc0" <= char <= "\xff" or "\u0410" <= char <= "\u044f" or "\u3041" <= char <= "\u30ff":
        return 0
    return 1 if "\u4e00" <= char <= "\u9fff" else len(to_bytes(char)) - 1


def one_line(text: str, width: int) -> str:
    """At most `width` characters, without line breaks or control characters."""
    words = "".join(c if c.isprintable() else " " for c in text[: 4 * width]).split()
    line = " ".join(words)
    return line if len(line) <= width and len(text) <= 4 * width else _cut(line, width - 1)


def fitted(line: str, tokens: int) -> str:
    while line and (size := ceiling(line)) > tokens:
        width = min(len(line) - 2, len(line) * tokens // size)
        line = _cut(line, width) if width > 0 else ""
    return line


def _cut(line: str, width: int) -> str:
    space = line.rfind(" ", width * 2 // 3, width + 1)
    return line[: space if space > 0 and len(line) > width else width] + "…"
