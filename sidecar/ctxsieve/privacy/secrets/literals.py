"""Reads the value that stands at a position: where it ends, and whether it is code instead."""

import re
from typing import NamedTuple

from ctxsieve.privacy.secrets.values import is_jumbled, is_random, is_wordy, names_credential
from ctxsieve.text.patterns import lazy_regex

_LONGEST = 8192
_LINE = 200  # how much of a line is looked at to judge a value

_OPENING = lazy_regex(r"""[bBrRuUL@$]?(\\*+)("{3}|'{3}|["'`])""")
# A string ends at its quote or, if that is missing, with its line or the JSON string around it.
_CLOSING = {
    quote: lazy_regex(rf'(?<!\\)(\\*+)(?:({quote}|[nr])|"(?:[,}}\]\n]|\\++n|\Z)|\Z)|[\r\n]')
    for quote in "\"'`"
}
_CLOSES_SOON = lazy_regex(r"""[^\s\\=:"'`]{1,64}+(["'`])(?!\w)""")
# What follows a string's closing quote when we took it for an opening one: "token=" + t + "&a".
_BETWEEN_STRINGS = lazy_regex(
    r"""(?=.*\s) (?: [\s+.,%&|;:)\]}>] .* [\s+.,(&|:=\[{] | [)\]}]*[,;] .* | [\s)\]}] .* [;)] )
    | [+.,&|;)\]}]++ (?: [A-Za-z_$][\w.?()$\[\]]*[+.,&|(:] | [\[{(]* )""",
    re.VERBOSE,
)
_BARE = lazy_regex(
    r"""(?: [^\s"'`\\<\x00-\x1f]++
    | <(?!/[\w:.-]*>|br\b) | \\++(?!["'nrt\s]|$) | (?<=[^\s=:(\[,])['`](?=\w\w) )++""",
    re.VERBOSE,
)
_BRACKETED_WORDS = lazy_regex(r"""[<(\[{][A-Za-z][a-z]*(?: [^\s<>(){}\[\]"\\]+){1,12}[>)\]}]""")
_NAME = r"(?:[A-Z_]++|[A-Za-z_](?:[a-z]++|[A-Z][a-z]{2}|[_.\[\]-]++[A-Z]?|I[Dd]|SSL)*+)\d?"
_NEXT_PAIR = lazy_regex(rf"(?:&amp;|[&;,]){_NAME}=|,{_NAME}:|(?:&&|\|\||;)(?:[a-z]{{4,}}+)?$")
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}

_PADDED = lazy_regex(r"[A-Za-z0-9+/]{6,}+==?")
_SYNTAX = lazy_regex(
    r"""^(?: == | (?:\w{1,2}|\(\w?\))=> | \{\w+: | -?\w{1,2}\}[a-z]{3} | \w+(?:\.\w+)+[(\[]
    | (?:[A-Z][a-z]{2,}\w* | [a-z]{3,}[_A-Z]\w*)\( | [A-Za-z_$]{1,12}\d?(?:\.|->|::)[a-z_]{3} )
    | \([fbr]$ | \?\?$ | this\. | \.[a-z]{4}\w*[;(]""",
    re.VERBOSE,
)
_SYMBOL_SOUP = lazy_regex(r"(?=.{10})(?=.*[a-z])(?=.*[A-Z])(?=.*\d).+[@#^~%]")
_EXPRESSION = lazy_regex(r"[-+*&@!:~(\[{<]*([A-Za-z_$][\w$]*+)(.*?)[!?]?")
_OPERATOR = lazy_regex(r"[.(\[<,)\]}+|=/:;?]|->")
_TYPE_OR_COUNTER = lazy_regex(
    r"(?i)(?:int|float|utf|sha|md|base|auth|^[uifb])\d|^.{1,4}\d$|_.*\D\d?$"
)


class ValueSpan(NamedTuple):
    start: int
    end: int
    quoted: bool


def read_literal(text: str, at: int) -> ValueSpan:
    """A quoted value without its quotes, or a bare one up to a blank or the next pair."""
    if opening := _OPENING.match(text, at, at + 40):
        start = opening.end()
        end = _closing(text, start, opening[2][0], len(opening[1]))
        between = _BETWEEN_STRINGS.fullmatch(text, start, min(end, start + _LINE))
        return ValueSpan(start, start if between else end, True)
    if note := _BRACKETED_WORDS.match(text, at, at + _LINE):  # as in "<ask a colleague>"
        return ValueSpan(at, note.end(), False)
    following = None
    for reach in (_LINE, _LONGEST):  # a long row of short pairs is not read to its end each time
        bare = _BARE.match(text, at, at + reach)
        value = bare[0] if bare else ""
        if (following := _NEXT_PAIR.search(value)) or len(value) < reach - 8:
            break
    if following:
        return ValueSpan(at, at + following.start(), False)
    return ValueSpan(at, at + _without_closers(value, text[max(0, at - _LINE) : at]), False)


def _closing(text: str, start: int, quote: str, escapes: int) -> int:
    """Each level of JSON around a string doubles its backslashes and adds one before a quote."""
    limit = min(len(text), start + _LONGEST)
    for mark in _CLOSING[quote].finditer(text, start, limit):
        if not mark[2]:
            return mark.start()
        slashes = len(mark[1])
        if mark[2] == quote:
            if (slashes + 1) % (escapes + 1):
                return mark.start()  # this quote closes a string further out
            if slashes % (2 * escapes + 2) == escapes:
                return mark.end(1) - escapes
        elif slashes % 2 or (escapes and slashes):
            soon = _CLOSES_SOON.match(text, mark.end())
            if escapes or not soon or soon[1] != quote:
                return mark.start()  # an escaped line break in a clipped string
    return limit


def _without_closers(value: str, before: str) -> int:
    line = before.rpartition("\n")[2]
    end = len(value)
    for last in "" if value.endswith("...") else reversed(value[-8:]):
        opener = _BRACKETS.get(last)
        closes = opener and opener in line and value.count(opener) < value.count(last, 0, end)
        if not closes and last not in ",;:.&":
            break
        end -= 1
    return end


def is_code(value: str) -> bool:
    """Whether an unquoted value is better read as a variable, a type or an expression."""
    if _PADDED.fullmatch(value) and len(value) % 4 == 0:
        return False
    value = value[:_LINE]
    if _SYNTAX.search(value):
        return True
    if is_jumbled(value) or (_SYMBOL_SOUP.match(value) and not is_wordy(value)):
        return False
    expression = _EXPRESSION.fullmatch(value)
    if not expression:
        if number := re.fullmatch(r"(\d+)(?:,[\w$]+[:=].*)?", value):  # also in a minified object
            return len(number[1]) < 6
        return not re.search("[A-Za-z]", value) or (value[0] in "([{/<" and not is_random(value))
    head, rest = expression.groups()
    digits = any(map(str.isdigit, value))
    if not rest:
        if is_random(head, 12) and head.count("_") * 8 < len(head):
            return False
        return not digits or names_credential(head) or bool(_TYPE_OR_COUNTER.search(head))
    if _OPERATOR.match(rest):
        if re.fullmatch(r"\.[A-Z]?[a-z]*\d\d+", rest):  # as in "Summer.2031"
            return False
        nested = len(head) < 3 or value[-1] in "()[]" or rest[0] in "([" or "}}" in rest
        return nested or not digits or not is_random(value, 12)
    return not digits and value.count("-") < 2 and is_wordy(value)
