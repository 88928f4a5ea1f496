"""Fits text into a number of tokens that holds for a real vocabulary, without loading one."""

import math
import re

from ctxsieve.progress.words import COMMON_WORDS
from ctxsieve.text.encoding import to_bytes

_PIECE = re.compile(r" ?([A-Z]?[a-z]+|[A-Z]+(?![a-z]))|[0-9]{1,3}| ?[!-/:-@\[-`{-~]|(.)", re.S)
_TOKENS_PER_LETTER = 0.62  # what random letters cost; real words cost far less


def ceiling(text: str) -> int:
    """More tokens than `text` is. `estimate_tokens` is an average; hashes and CJK exceed it."""
    return math.ceil(sum(_cost(letters, char) for letters, char in _PIECE.findall(text)))


def _cost(letters: str, char: str) -> float:
    if letters:
        if letters[0].lower() + letters[1:] not in COMMON_WORDS:
            return 0.5 + len(letters) * _TOKENS_PER_LETTER
        return 1.5 if letters.istitle() else 1
    if char < "\x80" or "\u0410" <= char <= "\u044f":  # digits and signs too; Russian
        return 1.1
    if "\u3041" <= char <= "\u30ff":  # kana
        return 1.3
    return 2.1 if "\u4e00" <= char <= "\u9fff" else len(to_bytes(char))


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
