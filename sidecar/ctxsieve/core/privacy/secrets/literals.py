"""Reads the value that stands at a position: where it ends, and whether it is code instead."""

import re
from typing import NamedTuple

from ctxsieve.core.privacy.secrets.values import is_random, is_wordy, names_credential

_LONGEST = 8192
_LINE = 200  # how far back a line is searched for an open bracket

_OPENING = re.compile(r"""(?:[bBrRuUL@]|\$)?(\\*+)("{3}|'{3}|["'`])""")
_CLOSING = {quote: re.compile(rf"(?<!\\)(\\*+)({quote}|[nr]|\Z)|[\r\n]") for quote in "\"'`"}
_GOES_ON = {quote: re.compile(rf"[^\s\\=:\"'`]{{1,64}}+{quote}(?!\w)") for quote in "\"'`"}
# What follows a string's closing quote when we took it for an opening one: "token=" + t + "&a".
_BETWEEN_STRINGS = re.compile(r"(?:\s|[+.,%&|;:)\]}>]).*[\s+.,(&|:=\[{]|[)\]}]*[,;].*\s.*|[)\]}]+")
_BARE = re.compile(
    r"""(?:[^\s"'`\\<\x00-\x1f]++|<(?!/|br\b)|\\++(?!["'nrt\s]|$)|(?<=[^\s=:(\[,])['`](?=\w\w))++"""
)
_NEXT_PAIR = re.compile(r"(?:&amp;|[&;,])(?:[A-Za-z_][\w.\[\]-]*+[=:]|$)|(?:&&|\|\|)[a-z]*+$")
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
_EXPRESSION = re.compile(r"[-+*&@!:~(\[{<]*([A-Za-z_$][\w$]*+)(.*?)[!?]?")
_PADDED = re.compile(r"[A-Za-z0-9+/]{6,}+==?")
_SYNTAX = re.compile(
    r"^==|^\w{1,2}=>|^\{\w+:|^-?\w{1,2}\}[a-z]{2}|\)\{|\}\}|this\.|\.[a-z]{4}\w*[;(]"
    r"|^(?:[A-Z][a-z]{2,}\w*|[a-z]{3,}[_A-Z]\w*)\(|^\w+(?:\.\w+)+[(\[]"
)
_OPERATOR = re.compile(r"[.(\[<,)\]}+|=/:;?]|->")


class Literal(NamedTuple):
    start: int
    end: int
    quoted: bool


def read_literal(text: str, at: int) -> Literal:
    """A quoted value without its quotes, or a bare one up to a blank or the next pair."""
    if opening := _OPENING.match(text, at, at + 40):
        start = opening.end()
        end = _closing(text, start, opening[2][0], len(opening[1]))
        between = _BETWEEN_STRINGS.fullmatch(text, start, min(end, start + _LINE))
        return Literal(start, start if between else end, True)
    bare = _BARE.match(text, at, at + _LONGEST)
    value = bare[0] if bare else ""
    if following := _NEXT_PAIR.search(value):
        value = value[: following.start()]
    return Literal(at, at + _without_closers(value, text[max(0, at - _LINE) : at]), False)


def _closing(text: str, start: int, quote: str, escapes: int) -> int:
    """Each level of JSON around a string doubles its backslashes and adds one before a quote."""
    unit = escapes + 1
    limit = min(len(text), start + _LONGEST)
    for mark in _CLOSING[quote].finditer(text, start, limit):
        if mark[2] is None:
            return mark.start()
        slashes = len(mark[1])
        if mark[2] == quote:
            if slashes < escapes or slashes % (2 * unit) == escapes:
                return mark.end(1) - min(slashes, escapes)
        elif not escapes and slashes and _GOES_ON[quote].match(text, mark.end()):
            continue
        elif slashes % 2 or (escapes and slashes) or not mark[2]:
            return mark.start()  # an escaped line break, or the end of a clipped string
    return limit


def _without_closers(value: str, before: str) -> int:
    line = before.rpartition("\n")[2]
    end = len(value)
    for last in reversed(value[-8:]):
        opener = _BRACKETS.get(last)
        closes = opener and opener in line and value.count(opener) < value.count(last, 0, end)
        if (not closes and last not in ",;:.") or value.endswith("..."):
            break
        end -= 1
    return end


def is_code(value: str) -> bool:
    """Whether an unquoted value is better read as a variable, a type or an expression."""
    if _PADDED.fullmatch(value) and len(value) % 4 == 0:
        return False
    if _SYNTAX.search(value, 0, _LINE):
        return True
    expression = _EXPRESSION.fullmatch(value[:_LINE])
    if not expression:
        return (value[0] in "([{/<" and not is_random(value)) or not re.search("[A-Za-z]", value)
    head, rest = expression.groups()
    digits = sum(map(str.isdigit, value[:_LINE]))
    if not rest:
        if is_random(head, 12) and head.count("_") * 8 < len(head):
            return False
        return not digits or "_" in head or names_credential(head) or bool(_TYPE.search(head))
    if _OPERATOR.match(rest):
        called = rest[0] in "([" and (value[-1] in "()[]" or is_wordy(head))
        return called or not digits or not is_random(value, 12) or bool(_MEMBERS.match(value))
    return not digits and value.count("-") < 2 and is_wordy(value)


_TYPE = re.compile(r"(?i)(?:int|float|utf|sha|md|base|^[uifb])\d|^.{1,4}\d$")
_MEMBERS = re.compile(r"[A-Za-z_$]{1,12}\d?(?:\.|->|::)[a-z_]{3}|\w{1,2}[.(\[].*[,)\].]")
