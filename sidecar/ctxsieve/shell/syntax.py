"""The syntax tree of a script, and how each place in it is quoted.

The grammar gets here-documents wrong in everyday commands: it fails on `<<END 2>&1 | tail`, and
ends a document at any line that begins like its delimiter. So the parser only finds each `<<`. Its
body is then cut out by the shell's rule, and the script is parsed again with blanks in its place.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING

from ctxsieve.text.patterns import lazy_regex

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_OPENING = lazy_regex(rb"""(?<!<)<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;|&<>()'"\\])+)""")
_LINE_BREAK = lazy_regex(rb"(?<!\\)\n")
_MOST_BYTES, _MOST_DOCUMENTS = 1 << 20, 50
# The grammar's scanner crashes the process on some high code points, as in `{\U000e0001`. To a
# shell they are all just parts of a word, so it is given `%` for each of their bytes.
_TO_ASCII = bytes(range(128)) + b"%" * 128
_WITHIN_A_LINE = ("string", "raw_string", "ansi_c_string", "command_substitution", "expansion")


class Quote(Enum):
    NONE = auto()
    SINGLE = auto()
    DOUBLE = auto()
    ANSI = auto()  # $'...'
    DOCUMENT = auto()  # a here-document that expands variables
    LITERAL_DOCUMENT = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Document:
    start: int
    end: int
    delimiter: str
    expands: bool
    strips_tabs: bool


class Syntax:
    """Positions count the bytes of `source`."""

    def __init__(self, script: str) -> None:
        self.source = script.encode(errors="replace")
        self.documents: dict[int, Document] = {}  # by the position of their `<<`
        self.complete = len(self.source) <= _MOST_BYTES
        self._text = bytearray(self.source.translate(_TO_ASCII) if self.complete else b"")
        self.root = _parsed(self._text)
        at = after_bodies = 0
        while opening := _OPENING.search(self._text, at):
            at = opening.start() + 2
            if self._opens_document(opening.start()):
                if len(self.documents) == _MOST_DOCUMENTS:
                    self.complete = False
                    break
                after_bodies = self._cut_document(opening, after_bodies)
                self.root = _parsed(self._text)
        self.complete &= not self.root.has_error

    def text(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")

    def quote_at(self, at: int) -> tuple[Quote, Document | None]:
        document = next((it for it in self.documents.values() if it.start <= at < it.end), None)
        around = list(self._around(at))
        if not self.complete or any(self._is_backquoted(node) for node in around):
            return Quote.UNKNOWN, document
        if document and not document.expands:
            return Quote.LITERAL_DOCUMENT, document
        if document:
            may_be_nested = re.search(rb"\$[({]|`", self.source[document.start : at])
            if not may_be_nested:
                return Quote.DOCUMENT, document
            body = Syntax(as_string(self.text(document.start, document.end)))
            innermost = next(body._around(at - document.start + 1), None)
            is_plain = body.complete and innermost and innermost.type == "string_content"
            return Quote.DOCUMENT if is_plain else Quote.UNKNOWN, document
        for node in around:
            if node.type in ("command_substitution", "process_substitution"):
                break
            if node.type.endswith("expansion"):
                return Quote.UNKNOWN, None
        return _QUOTES.get(around[0].type if around else "", Quote.UNKNOWN), None

    def _around(self, at: int) -> Iterator["Node"]:
        """The nodes that hold a position, from the inside out."""
        node = self.root.descendant_for_byte_range(at, at + 1)
        while node:
            yield node
            node = node.parent

    def _is_backquoted(self, node: "Node") -> bool:
        return node.type == "command_substitution" and self.source[node.start_byte] == ord("`")

    def _opens_document(self, at: int) -> bool:
        sign = self.root.descendant_for_byte_range(at, at + 2)
        is_shift = sign and sign.parent and sign.parent.type == "binary_expression"
        return sign is not None and sign.type in ("<<", "<<-") and not is_shift

    def _cut_document(self, opening: re.Match[bytes], after_bodies: int) -> int:
        """Leaves a plain `<` redirection. Returns where the next body of this line would begin."""
        at, dash, word = opening.start(), bytes(opening[1]), self.source[slice(*opening.span(2))]
        delimiter = re.sub(rb"""['"]|\\(.)""", rb"\1", word)
        self._text[at : opening.end()] = b"<".ljust(opening.end() - at, b"_")
        start = after_bodies if after_bodies > at else self._next_line(at)
        tabs = rb"\t*" if dash else b""
        last_line = re.compile(rb"^%b%b(?=\r?$|\))" % (tabs, re.escape(delimiter)), re.M)
        closing = last_line.search(self.source, start)
        end, after = closing.span() if closing else (len(self.source), len(self.source))
        self._text[start:after] = b" " * (after - start)
        self.documents[at] = Document(
            start, end, delimiter.decode(errors="replace"), word == delimiter, bool(dash)
        )
        return after + 1

    def _next_line(self, at: int) -> int:
        """Where the line after a command begins. A quoted or escaped line break does not count."""
        line_break = _LINE_BREAK.search(self._text, at)
        if line_break is None:
            return len(self.source)
        if re.search(rb"""['"`(]""", self._text[at : line_break.start()]):
            self.root = _parsed(self._text)
            for node in self._around(line_break.start()):
                if node.type in _WITHIN_A_LINE and node.start_byte > at:
                    return self._next_line(node.end_byte)
        return line_break.end()


_QUOTES = {
    "word": Quote.NONE,
    "raw_string": Quote.SINGLE,
    "string_content": Quote.DOUBLE,
    "ansi_c_string": Quote.ANSI,
}


def as_string(body: str) -> str:
    """A here-document expands as a double-quoted string does, except that `"` means nothing."""
    return '"' + body.replace('"', "'") + '"'


def _parsed(text: bytearray) -> "Node":
    from tree_sitter import Parser

    return Parser(_bash()).parse(bytes(text)).root_node


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
