"""Finds the lines of a result that are drawn from files which its call is known to have opened.

That knowledge allows a far lower bar than the index of private content can have: a line of any
length counts, and so does one that is only made of a file's words.
"""

import re
from collections.abc import Iterator

from ctxsieve.privacy.index.known import places
from ctxsieve.privacy.placeholders import PRIVATE_FILE, Span
from ctxsieve.privacy.rarity import is_commonplace
from ctxsieve.privacy.variables import definitions
from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex

_LINE = lazy_regex(r"[^\r\n]+")
_WRAPPED = lazy_regex(r'"(?:output|stdout|stderr|content|text|result)": ?"((?:[^"\\]++|\\.)*+)"')
_ESCAPED_LINE = lazy_regex(r"(?:\\[nr])*+((?:[^\\]++|\\[^nr])++)")
_COLOUR = lazy_regex(r"\x1b\[[\d;]*[A-Za-z]")
_NUMBER = lazy_regex(r"^\s*\d+[\s:|→│-]")
_WORD = lazy_regex(r"[^\W_]+(?:[.@-][^\W_]+)*")
_DIFF_SIGN = lazy_regex(r"^[-+<>]")
_PIECE = 6  # characters
_KEY_LENGTH = 64  # a harness may cut a long line short
_DISTINCTIVE = lazy_regex(r"\S+@\S+|(?=.*\d).{12,}")


class DrawnLines:
    def __init__(self) -> None:
        self._lines: dict[str, tuple[str, bool]] = {}  # the file, and whether any line counts
        self._words: dict[str, str] = {}
        self._piece_words: dict[str, str] = {}
        self._texts: list[tuple[str, str]] = []
        self._values: list[tuple[str, str, str]] = []
        self._edges: list[tuple[str, str]] = []

    def add(self, name: str, text: str, *, printed: bool, by_words: bool = False) -> None:
        """Unless the file was surely `printed`, the lines that any file might have do not count."""
        for line in text.splitlines():
            if (key := _key(line)) and (printed or key not in self._lines):
                self._lines[key] = name, printed
        if by_words:
            self._words |= dict.fromkeys(_WORD.findall(text.lower()), name)

    def add_edges(self, name: str, text: str) -> None:
        """A file's first and last lines run into their neighbours where a line break is missing."""
        lines = text.strip().splitlines()
        edges = (line.strip() for line in (*lines[:1], *lines[-1:]))
        self._edges += ((name, it) for it in edges if len(it) >= _PIECE and not is_commonplace(it))

    def add_pieces(self, name: str, text: str) -> None:
        """For a file that was cut up: any one word or stretch of it gives a line away."""
        self._piece_words |= dict.fromkeys(_WORD.findall(text.lower()), name)
        self._texts.append((name, _letters(text)))

    def add_values(self, name: str, text: str) -> None:
        """For an env file that was cut into pieces. A line goes unless it has names alone."""
        for variable, value in definitions(text):
            self._values += (
                (name, variable, piece) for piece in value.splitlines() if piece.strip()
            )

    def find(self, text: str) -> list[Span]:
        spans: list[Span] = []
        for start, end, line in self._candidates(text) if self._lines else ():
            plain = _COLOUR.sub("", line)
            unnumbered = _NUMBER.sub("", plain, count=1)
            forms = (plain, unnumbered, _DIFF_SIGN.sub("", plain, count=1))
            source = next(filter(None, map(self._as_line, forms)), None)
            if (
                source := source
                or self._as_words(plain)
                or self._as_piece(plain)
                or self._as_value(plain)
            ):
                spans.append(Span(start, end, PRIVATE_FILE, source))
        for name, line in dict.fromkeys(self._edges):
            spans += (Span(at, at + len(line), PRIVATE_FILE, name) for at in places(text, line))
        return spans

    def _candidates(self, text: str) -> Iterator[tuple[int, int, str]]:
        """A file's own line may be JSON that only looks like a harness's wrapping."""
        for line in _LINE.finditer(text):
            if self._as_line(line[0]):
                yield *line.span(), line[0]
            else:
                yield from _pieces(text, line)

    def _as_line(self, line: str) -> str | None:
        name, printed = self._lines.get(_key(line), (None, False))
        return name if name and (printed or not is_commonplace(line)) else None

    def _as_piece(self, line: str) -> str | None:
        if not self._texts:
            return None
        for word in _WORD.findall(line.lower()):
            if word in self._piece_words and not is_commonplace(word):
                return self._piece_words[word]
        letters = _letters(line)
        return next((name for name, text in self._texts if letters and letters in text), None)

    def _as_value(self, line: str) -> str | None:
        bare = line.strip(" \t\"'<>")
        for name, variable, value in self._values:
            # A short value is an everyday word, unless it stands alone or beside its name.
            is_short = len(value) < _PIECE
            if is_short and value in line and (bare == value or variable in line):
                return name
            if not is_short and (value[:_PIECE] in line or (len(bare) > 3 and bare in value)):
                return name
        return None

    def _as_words(self, line: str) -> str | None:
        words = _WORD.findall(line.lower()) if self._words else []
        shared = [word for word in words if word in self._words]
        if not shared:
            return None
        is_most = 2 * sum(map(len, shared)) >= sum(map(len, words))
        if any(map(_DISTINCTIVE.fullmatch, shared)) or (
            is_most and not is_commonplace(" ".join(shared))
        ):
            return self._words[max(shared, key=len)]
        return None


def _pieces(text: str, line: re.Match[str]) -> Iterator[tuple[int, int, str]]:
    """The line with its place, or the lines inside it, if a harness wrapped them in JSON."""
    wrapped = list(_WRAPPED.finditer(text, *line.span())) if '":' in line[0] else []
    if not wrapped:
        yield *line.span(), line[0]
    for string in wrapped:
        for piece in _ESCAPED_LINE.finditer(text, *string.span(1)):
            yield *piece.span(1), _unescaped(piece[1])


def _unescaped(spelled: str) -> str:
    try:
        return str(jsontext.loads(f'"{spelled}"'))
    except ValueError:
        return spelled


def _key(line: str) -> str:
    return (
        "".join(line[:400].replace("\0", "").split())[:_KEY_LENGTH]
        if re.search(r"\w", line)
        else ""
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())
