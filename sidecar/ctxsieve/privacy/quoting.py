"""Spells a value for the place in a shell command where its placeholder stands."""

import re
import shlex

from ctxsieve.shell import commands

_INERT = re.compile(r"[\w.,:/@%+=-]*")
_SIGN = re.compile(
    r"""\\.|\$\(|\$'|[()'"`\n]|(?<![^\s;&|])#"""
    r"""|(?<!<)<<-?[ \t]*(?P<quote>['"\\]?)(?P<word>\w+)['"]?""",
    re.S,
)
_WRAPPED = re.compile(
    r"""sh(?: +-\w+){0,4} +-\w*c +(?:'[^']*+|"(?:[^"\\]|\\.)*+|[^\s'"]*)$""", re.S
)
# They read their arguments or input as code, so the shell's own quoting would not be enough.
INTERPRETER = re.compile(
    r"(?:\S*/)?(?:(?:ba|da|z|k|fi|s)?sh|eval|su|watch|xargs|python[\d.]*|node|deno|bun|ruby|perl|php"
    r"|[gm]?awk|sed|pwsh|powershell|cmd|psql|mysql|sqlite3|mongosh|jq)(?:\.exe)?"
)


def is_inert(value: str) -> bool:
    """Whether it means the same in any quotes, or none."""
    return _INERT.fullmatch(value) is not None


def for_shell(script: str, start: int, end: int, value: str, is_path: bool) -> str | None:
    """None when no spelling is sure to arrive intact."""
    if is_inert(value) and (is_path or "/" not in value):
        return value
    context, opening = _context(script, start)
    programs = _programs(opening or script, "" if opening else script[start:end])
    if _WRAPPED.search(script, 0, start):
        programs.add("sh")  # `commands` looks through these
    if is_inert(value):
        return None if programs & {"sed", "perl"} else value
    if any(map(INTERPRETER.fullmatch, programs)) and (not is_path or re.search("['\"]", value)):
        return None
    if ("\\" in value and programs & {"echo", "printf"}) or ("%" in value and "printf" in programs):
        return None
    if context == "'":
        return value.replace("'", "'\\''")
    if context in ('"', "<<"):
        return re.sub(r'[\\$`"]' if context == '"' else r"[\\$`]", r"\\\g<0>", value)
    return {"": shlex.quote(value), "(": shlex.quote(value), "<<'": value}.get(context)


def for_powershell(script: str, start: int, value: str) -> str | None:
    if is_inert(value) and not re.search("[,@]", value):
        return value
    before = re.sub(r"""'[^']*'|"(?:[^"`]|`.)*\"""", "", script[:start])
    opened = re.search("['\"]", before)
    if opened is None or re.search("[\u2018-\u201e]", value):  # it takes curly quotes for quotes
        return None
    return value.replace("'", "''") if opened[0] == "'" else re.sub(r'[`$"]', r"`\g<0>", value)


def _programs(script: str, token: str) -> set[str]:
    """The words of every command that gets the token, through a pipe too."""
    found: set[str] = set()
    fed = False
    for command in commands(script):
        fed = fed or any(token in word for word in command.words)
        found.update(command.words if fed else ())
        fed = fed and command.piped
    return found


def _context(script: str, at: int) -> tuple[str, str]:
    """The innermost quote that is open at a position, and in a here-document, its command."""
    stack, documents, position = [""], [], 0
    while sign := _SIGN.search(script, position, at):
        text, top, position = sign[0], stack[-1], sign.end()
        if top in ("'", "$'", "`", "#"):
            if top == "'" and text[0] == "\\":
                position = sign.start() + 1  # a backslash is nothing special here
            elif text[-1] == {"$'": "'", "#": "\n"}.get(top, top) and text[0] != "\\":
                stack.pop()
                position -= top == "#"
        elif text in ("$(", "`"):
            stack.append(text[-1])
        elif top == '"':
            if text[-1] == '"' and text[0] != "\\":
                stack.pop()
        elif text in ("'", '"', "$'", "#", "("):
            stack.append(text)
        elif text == ")" and top == "(":
            stack.pop()
        elif sign["word"]:
            documents.append(sign)
        elif text == "\n":
            for opening in documents:
                closing = re.compile(rf"^\t*{opening['word']}\r?$", re.M).search(script, position)
                if closing is None or closing.start() > at:
                    line = script[script.rfind("\n", 0, opening.start()) + 1 : sign.start()]
                    nested = not opening["quote"] and re.search(r"\$\(|`", script[position:at])
                    return "?" if nested else "<<'" if opening["quote"] else "<<", line
                position = closing.end()
            documents = []
    return stack[-1], ""
