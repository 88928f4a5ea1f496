"""Private variables: reading env files, and masking `NAME=value` whatever the value."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import re2

from ctxsieve.privacy.placeholders import VARIABLE, Span
from ctxsieve.privacy.secrets.literals import read_literal
from ctxsieve.text.patterns import lazy_regex

_ENV_FILE = lazy_regex(r"(?:^|/)(?:\.env(?:\.[^/]*|rc)?|[^/]+\.env)$", re.I)
_DEFINITION = lazy_regex(
    r"""^[ \t]*+(?:export[ \t]++|-[ ])?["']?(?P<name>[A-Za-z_][\w.-]*+)["']?[ \t]*+[=:][ \t]*+"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.){0,20000}+)"|'(?P<single>[^']{0,20000}+)'|(?P<bare>[^\r\n]*))""",
    re.M,
)
_VALUE = lazy_regex(
    r"""(?:\\*+["'])?\]?(?P<sign>[ \t]*+[=:](?![=:])[ \t]*+)"""
    r"""(?:(?P<quote>\\*+["'])(?P<quoted>(?:(?!(?P=quote))(?:\\.|.)){1,4000}+)(?P=quote)"""
    r"""|(?P<bare>(?:[^\s"'`\\]|\\(?![nrt"\\]))++)(?P<rest>[^\r\n"'`\\]*+))"""
)
_BETWEEN_STRINGS = lazy_regex(r"\s*+[,:\]}](?:[\s,:\[\]{}\d.+-]|true|false|null|\\+n)*+")
_REFERENCE = lazy_regex(r"\$[{(A-Za-z_]|%\w+%|\{[{\w]|<|\[ctxsieve|__SIEVE_")
_CODE = lazy_regex(r"[\w.]+[(\[]|(?:os|process|self|settings|config|env)\.|None[,)]")


def is_env_file(name: str) -> bool:
    return _ENV_FILE.search(name) is not None


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """Names and values in an env file, and in the flat lines of YAML, JSON, TOML or INI."""
    for found in _DEFINITION.finditer(text if "\n" in text else text.replace("\r", "\n")):
        name = found["name"]
        if (value := found["double"]) is not None:
            yield name, value
            if "\\" in value:
                yield name, re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], value)
        elif found["bare"]:
            yield name, re.split(r"[ \t]#", found["bare"])[0].strip()
        elif found["single"]:
            yield name, found["single"]


def name_regex(patterns: Sequence[str]) -> str:
    globs = (re.escape(pattern) for pattern in patterns)
    return "|".join(glob.replace(r"\*", r"\w*").replace(r"\?", r"\w") for glob in globs)


class Assignments:
    """Finds what registered names are set to, so it needs no value to be known or rare."""

    def __init__(self, patterns: Sequence[str], values: Mapping[str, Sequence[str]]) -> None:
        self._values = values
        named = rf"(?:^|\W|\\[nt])({name_regex(patterns)})\\*[\"']?\]?[ \t]*[=:]"
        self._regex: Any = re2.compile(named.encode())

    def find(self, text: str) -> Iterator[Span]:
        done = 0
        for named in self._regex.finditer(text.encode("ascii", "replace")):
            start, end = named.span(1)
            if start < done:
                continue
            name, found = text[start:end], _VALUE.match(text, end, end + 8000)
            if not found or text.endswith(("${", "$"), 0, start):
                continue
            at = found.start("quoted" if found["quote"] else "bare")
            known = [v for v in self._values.get(name, ()) if v and text.startswith(v, at)]
            stop = max(_end_of_value(text, start, found), at + max(map(len, known), default=0))
            if stop > at and (known or not _REFERENCE.match(text, at)):
                done = stop
                yield Span(at, stop, VARIABLE, name)


def _end_of_value(text: str, name_start: int, found: re.Match[str]) -> int:
    """Zero where the name is given an expression or a type rather than a value."""
    if found["quote"]:
        # In JSON, the string around the assignment may end first.
        if found["quote"][-1] == '"' and _BETWEEN_STRINGS.fullmatch(found["quoted"]):
            return 0
        if '"' in found["quoted"]:
            return read_literal(text, found.start("quote")).end
        return found.end("quoted")
    bare, rest = found["bare"], found["rest"]
    if _CODE.match(bare):
        return 0
    if found["sign"] == "=":
        # As `env` prints it, the value runs to the line's end; before a command, it is one word.
        listed = name_start == 0 or text.endswith(("\n", "\\n"), 0, name_start)
        whole = listed and re.fullmatch(r"(?: [A-Z0-9][\w.,&]*)+", rest.rstrip())
        return found.end("bare") + (len(whole[0]) if whole else len(bare.rstrip(";,)")) - len(bare))
    is_type = re.fullmatch(r"(?:str|string|int|bool|number|float|None|null)\W*", bare)
    if is_type or "=" in rest or found["sign"].strip() == "=":
        return 0
    return found.end("bare") + len(rest.partition(" #")[0].rstrip())
