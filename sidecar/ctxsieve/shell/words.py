"""What a word of a script comes to, once its quotes are gone and its variables are filled in."""

import codecs
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING

from ctxsieve.shell.command import Command
from ctxsieve.shell.syntax import Syntax
from ctxsieve.text.patterns import lazy_regex

if TYPE_CHECKING:
    from tree_sitter import Node

# A backslash before a letter stays: it is far more often part of a Windows path than an escape.
_ESCAPE = lazy_regex(r"\\\n|\\([^\w.])")
_STRING_ESCAPE = lazy_regex(r'\\\n|\\([$`"\\])')
_VARIABLE = lazy_regex(r"\$\{?[!#]?(\w+)")
_PLAIN_VARIABLE = lazy_regex(r"\$\w+|\$\{\w+(?:\[[@*\d]\]|:?[-?=][^}]*)?\}")
_DEFAULT = lazy_regex(r"\$\{\w+:?[-=]([^}$`]+)\}")
_HIDDEN_CODE = lazy_regex(r"(?<!\\)(?:`|\$\(|\n)")
_BRACES = lazy_regex(r"(?<!\$)\{([^{},\s]*(?:,[^{},\s]*)+)\}")
_MOST_VALUES = 64
_LONGEST_VARIABLE = 20_000


@dataclass(frozen=True, slots=True)
class Value:
    texts: tuple[str, ...]  # several for braces, an array or a loop's variable
    sources: tuple[Command, ...] = ()  # the commands whose output is part of it


def together(values: Iterable[Value]) -> Value:
    """The pieces of one word."""
    pieces = list(values)
    if len(pieces) == 1:
        return pieces[0]
    texts = islice(product(*(piece.texts for piece in pieces)), _MOST_VALUES)
    return Value(tuple(map("".join, texts)), sources_of(pieces))


def sources_of(values: Iterable[Value]) -> tuple[Command, ...]:
    return tuple(dict.fromkeys(source for value in values for source in value.sources))


class Words:
    def __init__(
        self,
        syntax: Syntax,
        variables: Mapping[str, Value],
        substitute: Callable[["Node"], tuple[Command, ...]],
    ) -> None:
        """`substitute` reads the commands of a substitution, and gives those that print."""
        self._syntax, self._variables, self._substitute = syntax, variables, substitute
        self.understood = True

    def of(self, nodes: Iterable["Node"]) -> list[Value]:
        """The grammar splits some words, such as one that goes on in the next line."""
        words: list[Value] = []
        end = None
        for node in nodes:
            gap = " " if end is None else self._syntax.text(end, node.start_byte)
            gap = gap.replace("\\\n", "")
            self.understood &= "\\ " not in gap or bool(gap.partition("\\ ")[2].strip())
            value = self.value(node)
            words.append(value if gap else together([words.pop(), value]))
            end = node.end_byte
        return words

    def value(self, node: "Node") -> Value:
        kind, text = node.type, self._syntax.text(node.start_byte, node.end_byte)
        if kind in ("word", "regex", "extglob_pattern"):
            self.understood &= not _HIDDEN_CODE.search(text)  # the grammar passed over it
            return Value((_ESCAPE.sub(r"\1", text),))
        if kind == "raw_string":
            return Value((text[1:-1],))
        if kind == "ansi_c_string":
            return Value((_ansi(text[2:-1]),))
        if kind == "string":
            return self._string(node)
        if kind in ("command_substitution", "process_substitution"):
            return Value(("." if text in ("$(pwd)", "`pwd`") else text,), self._substitute(node))
        if kind in ("simple_expansion", "expansion"):
            return self._expansion(node, text.strip())
        if kind == "array":
            items = self.of(node.named_children)
            return Value(tuple(it for item in items for it in item.texts), sources_of(items))
        if not node.children:
            return Value((text,))
        whole = together(map(self.value, node.children))
        if kind == "concatenation" and any(child.text == b"{" for child in node.children):
            return Value(tuple(it for one in whole.texts for it in _unbraced(one)), whole.sources)
        is_word = kind in ("concatenation", "command_name", "variable_assignment")
        return whole if is_word else Value((text,), whole.sources)

    def _string(self, node: "Node") -> Value:
        pieces: list[Value] = []
        at = node.start_byte + self._blanks(node) + 1
        for child in node.named_children:
            if child.type != "string_content":
                pieces += (
                    self._literal(at, child.start_byte + self._blanks(child)),
                    self.value(child),
                )
                at = child.end_byte
        return together([*pieces, self._literal(at, node.end_byte - 1)])

    def _blanks(self, node: "Node") -> int:
        """Inside a string, a node may begin with the blanks before it."""
        text = self._syntax.source[node.start_byte : node.end_byte]
        return len(text) - len(text.lstrip())

    def _literal(self, start: int, end: int) -> Value:
        return Value((_STRING_ESCAPE.sub(r"\1", self._syntax.text(start, end)),))

    def _expansion(self, node: "Node", text: str) -> Value:
        inner = [self.value(child) for child in node.named_children]
        named = _VARIABLE.match(text)
        known = self._variables.get(named[1]) if named else None
        if known is None:
            default = _DEFAULT.fullmatch(text)
            unknown = "." if text in ("$PWD", "${PWD}") else text
            return Value((default[1] if default else unknown,), sources_of(inner))
        sources = sources_of([known, *inner])
        if sum(map(len, known.texts)) > _LONGEST_VARIABLE:
            self.understood = False
            return Value((text,), sources)
        if text.startswith("${#"):
            return Value((text,))
        if _PLAIN_VARIABLE.fullmatch(text):
            return Value(known.texts, sources)
        return Value(tuple(f"${{{it}}}" for it in known.texts), sources)  # some part of it


def _ansi(body: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return codecs.decode(escape[0], "unicode_escape")

    return re.sub(r"""\\(?:[\\'"abfnrtv]|x[0-9a-fA-F]{2}|[0-3][0-7]{2})""", character, body)


def _unbraced(word: str) -> list[str]:
    pieces = _BRACES.split(word)
    choices = [piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return list(map("".join, islice(product(*choices), _MOST_VALUES)))
