"""The string literals of a JavaScript program, which is how Codex calls its tools."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxsieve.text.patterns import lazy_regex

_LITERAL = lazy_regex(
    r"""//[^\n]*|/\*.*?\*/|(?:\b(?P<key>\w++)["']?\s*+:\s*+|["'](?P<quoted>\w++)["']\s*+:\s*+)?"""
    r"""(?P<raw>String\.raw)?(?P<quote>["'`])(?P<body>(?:(?!(?P=quote))[^\\]|\\.)*+)(?P=quote)""",
    re.S,
)
_ESCAPE = lazy_regex(r"\\(?:u(00[0-9a-fA-F]{2}|[0-9a-cA-C][0-9a-fA-F]{3})|(.))", re.S)
_TOOL = lazy_regex(r"\btools\.(\w+)\s*\(")


class ScriptString(NamedTuple):
    key: str  # the property that it is given to
    tool: str  # the last tool that the script named before it
    quote: str  # empty in a raw template
    start: int
    end: int

    def value(self, script: str) -> str:
        body = script[self.start : self.end]
        return unescaped(body) if self.quote else body


def tools_called(script: str) -> list[str]:
    return _TOOL.findall(script)


def strings_in_script(script: str) -> Iterator[ScriptString]:
    tool, done = "", 0
    for found in _LITERAL.finditer(script):
        tool = [tool, *_TOOL.findall(script, done, found.start())][-1]
        done = found.end()
        if found["quote"]:
            key, quote = (
                found["key"] or found["quoted"] or "",
                "" if found["raw"] else found["quote"],
            )
            yield ScriptString(key, tool, quote, *found.span("body"))


def unescaped(body: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code, sign = escape.groups()
        return chr(int(code, 16)) if code else {"n": "\n", "r": "\r", "t": "\t"}.get(sign, sign)

    return _ESCAPE.sub(character, body)


def escaped(value: str, quote: str) -> str | None:
    if not quote:
        return None if re.search(r"`|\$\{|\\$", value) else value
    spelled = json.dumps(value, ensure_ascii=False)[1:-1]
    if quote == "`":
        spelled = spelled.replace("${", "\\${")
    return spelled if quote == '"' else spelled.replace(quote, "\\" + quote)
