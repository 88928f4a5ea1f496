"""The values of a Kubernetes Secret, in YAML or JSON, whatever their keys are called."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxsieve.privacy.secrets.base import BLANK, BREAK, QUOTE, Match, Range, Recognizer, Secret
from ctxsieve.privacy.secrets.literals import read_literal
from ctxsieve.privacy.secrets.values import is_blanked, is_reference
from ctxsieve.text.patterns import lazy_regex

_KIND = "kubernetes-secret"
_SECRET_KIND = rf"kind{QUOTE}?:{BLANK}*{QUOTE}?Secret\b"

# What a reading tool, grep or a diff puts before a line, and then the line's own indent.
_LINE = lazy_regex(
    r"(?: *\d+(?:\t|\\+t|→|\| ?|[:-])|[\w./-]+[:-]\d+[:-])?"
    r"(?P<indent>(?:\+|-(?!--(?!-)))? *(?P<item>- +)?)"
)
_KEY = lazy_regex(r"""\\*["']?([\w./-]+)\\*["']?:(?: +|$)""")
_BLOCK = lazy_regex(r"[|>][+\d-]*(?: +#.*)?")
_PAIR = lazy_regex(r"""(?:[\s,]|\\+[nrt]|\d+(?:\t|→|\\+t))*+\\*+["']?[\w.-]++\\*+["']?: *+(?=\S)""")
_STRUCTURE = lazy_regex(r"""[{}]|\b(?:kind|data|stringData)\\*+["']?: ?\\*+["']?(Secret\b|\{)""")


class _Line(NamedTuple):
    indent: int
    starts_item: bool
    key: str
    start: int  # of what follows the indent
    value_start: int
    end: int


def _split(text: str, separator: str) -> Iterator[Range]:
    """Inside a JSON string, a line also ends where that string does."""
    pattern = r"\r?\n"
    if slashes := separator.count("\\"):
        pattern = rf'(?<!\\)(?:\\{{{slashes}}}r)?\\{{{slashes}}}n|(?<!\\)\\{{0,{slashes - 1}}}"'
    start = 0
    for mark in re.finditer(pattern, text):
        yield start, mark.start()
        start = mark.end()
    yield start, len(text)


def _lines(text: str, separator: str) -> Iterator[_Line]:
    for start, end in _split(text, separator):
        prefix = _LINE.match(text, start, end)
        if not prefix or prefix.end() == end or text[prefix.end()] == "#":
            continue
        key = _KEY.match(text, prefix.end(), end)
        name, value_start = (key[1], key.end()) if key else ("", prefix.end())
        # At the margin, a list's dash looks like a diff's minus.
        starts_item = bool(prefix["item"]) or prefix["indent"] == "- "
        yield _Line(len(prefix["indent"]), starts_item, name, prefix.end(), value_start, end)


def _objects(text: str, lines: list[_Line]) -> Iterator[list[list[_Line]]]:
    """Each mapping that has `kind: Secret`, as its fields; a field is its line and those below."""
    done = 0
    for index, line in enumerate(lines):
        is_secret = text[line.value_start : line.end].split(" #")[0].strip("\\\"' ") == "Secret"
        if index < done or line.key != "kind" or not is_secret:
            continue
        first = last = index
        while first > done and not _opens(lines[first], line) and _within(lines[first - 1], line):
            first -= 1
        while (
            last + 1 < len(lines)
            and _within(lines[last + 1], line)
            and not _opens(lines[last + 1], line)
        ):
            last += 1
        done = last + 1
        fields: list[list[_Line]] = []
        for member in lines[first:done]:
            if member.indent == line.indent:
                fields.append([member])
            elif fields:
                fields[-1].append(member)
        yield fields


def _within(line: _Line, kind: _Line) -> bool:
    return line.indent > kind.indent or (line.indent == kind.indent and bool(line.key))


def _opens(line: _Line, kind: _Line) -> bool:
    return line.starts_item and line.indent == kind.indent


def _yaml_values(text: str, separator: str) -> Iterator[Range]:
    for fields in _objects(text, list(_lines(text, separator))):
        for head, *entries in fields:
            if head.key not in ("data", "stringData"):
                continue
            if text.startswith("{", head.value_start):
                yield from _flow_values(text, head.value_start + 1)
                continue
            for entry in entries:
                value = text[entry.value_start : entry.end]
                if entry.indent > entries[0].indent:  # a line of a block
                    yield entry.start, entry.end
                elif re.match(r"""\\*["']""", value):
                    yield read_literal(text, entry.value_start)[:2]
                elif entry.key and not _BLOCK.fullmatch(value):
                    yield entry.value_start, entry.value_start + len(value.split(" #")[0].rstrip())


def _flow_values(text: str, at: int) -> Iterator[Range]:
    """The values of `{"a": "b", ...}` or `{a: b, ...}`, from just after the brace."""
    while pair := _PAIR.match(text, at):
        start, end, quoted = read_literal(text, pair.end())
        if quoted:
            yield start, end
            at = end + (start - pair.end())  # the closing quote is spelled like the opening one
        else:
            at = start + len(re.split(r"[,}]", text[start:end])[0])
            if '"' not in pair[0]:  # in JSON, only `null` stands without quotes
                yield start, at


def _json_values(text: str) -> Iterator[Range]:
    """`data` comes before `kind` as often as after it, so an object is judged when it closes."""
    is_secret, maps = [False], [list[int]()]
    for mark in _STRUCTURE.finditer(text):
        if mark[1] == "Secret":
            is_secret[-1] = is_secret[-1] or (mark[0].startswith("kind") and len(maps) > 1)
        elif mark[0] != "}":
            if mark[1] and not mark[0].startswith("kind"):
                maps[-1].append(mark.end())
            is_secret.append(False)
            maps.append([])
        elif len(maps) > 1:
            starts = maps.pop()
            if is_secret.pop():
                yield from (value for at in starts for value in _flow_values(text, at))
    for secret, starts in zip(is_secret, maps, strict=True):  # in output that was cut off
        if secret:
            yield from (value for at in starts for value in _flow_values(text, at))


def _read(text: str, matches: Iterator[Match]) -> Iterator[Secret]:
    # The line break after `kind: Secret` shows how deep in JSON strings the manifest lies.
    breaks = (re.search(BREAK, text[end : end + 80]) for _, end in (it.span() for it in matches))
    separators = {re.sub(r"^\r|^\\+r", "", found[0]) if found else "\n" for found in breaks}
    values = [value for separator in separators for value in _yaml_values(text, separator)]
    for start, end in (*values, *_json_values(text)):
        value = text[start:end]
        if value and value != "null" and not is_reference(value) and not is_blanked(value):
            yield Secret(start, end, _KIND)


RECOGNIZERS = (Recognizer(_SECRET_KIND, _read),)
