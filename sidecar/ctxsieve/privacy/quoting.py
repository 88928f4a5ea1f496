"""Spells a value for the place in a shell command where its placeholder stands."""

import re
import shlex
from itertools import pairwise

from ctxsieve.shell import Command, Script, parse, programs
from ctxsieve.shell.syntax import Document, Quote, Syntax
from ctxsieve.text.patterns import lazy_regex

_INERT = lazy_regex(r"[\w.,:/@%+=-]*")
# They read their arguments or input as code, so the shell's own quoting would not be enough.
_TAKES_CODE = lazy_regex(r"ssh|su|watch|xargs|perl|[gm]?awk|sed|[jy]q|pwsh|powershell|cmd|eval")
_TAKES_QUERIES = lazy_regex(r"psql|mysql|sqlite3|mongosh")


def is_inert(value: str) -> bool:
    """Whether it means the same in any quotes, or none."""
    return _INERT.fullmatch(value) is not None


def _is_plain_windows_path(value: str) -> bool:
    """It goes in as it is: the model has chosen the backslashes, and how to quote them."""
    return is_inert(value.replace("\\", "/")) and not re.search("[,@]", value)


def is_read_as_code(script: Script, token: str) -> bool:
    """Whether a second shell or an interpreter reads the token, after the first shell has."""
    receivers = _receivers(script.commands, token)
    is_nested = any(token in text for text in script.nested)
    return is_nested or any(_reads_as_code(command, token) for command in receivers)


def _reads_as_code(command: Command, token: str) -> bool:
    program = command.program
    if _TAKES_CODE.fullmatch(program) or any(token in it for it in programs.inline_code(command)):
        return True
    if _TAKES_QUERIES.fullmatch(program) or programs.INTERPRETER.fullmatch(program):
        places = [(before, word) for before, word in pairwise(command.words) if token in word]
        return not places or any(before in ("-c", "-e") or " " in word for before, word in places)
    return False


def for_shell(script: str, start: int, end: int, value: str, is_path: bool) -> str | None:
    """None when no spelling is sure to arrive intact."""
    if re.search(r"\$\w*$|\\$", script[max(0, start - 100) : start]) and not is_path:
        return None  # it would run into a variable's name, or an escape
    if is_inert(value) and (is_path or not re.search("[/%@,:=]", value)):
        return value
    follows_backslash = is_path and script[:start].endswith("\\")
    if follows_backslash and _is_plain_windows_path(value):
        return value
    token, parsed = script[start:end], parse(script)
    receivers = _receivers(parsed.commands, token)
    names = {command.program for command in receivers}
    if "%" in value and any(
        it.program == "printf" and token in "".join(it.words[1:2]) for it in receivers
    ):
        return None
    if is_inert(value):
        return None if _breaks_pattern(value, token, receivers) else value
    if is_read_as_code(parsed, token) and (not is_path or re.search("['\"]", value)):
        return None
    if "\\" in value and names & {"echo", "printf"} and not _is_printf_argument(receivers, token):
        return None
    if not parsed.understood:
        return None
    quote, document = Syntax(script).quote_at(len(script[:start].encode(errors="replace")))
    if follows_backslash and quote is Quote.NONE:
        return None  # it would escape the opening quote
    return None if document and _ends_early(document, value) else _quoted(value, quote)


def for_powershell(script: str, start: int, value: str, is_path: bool) -> str | None:
    if _is_plain_windows_path(value) and (is_path or is_inert(value)):
        return value
    before = re.sub(r"""'[^']*'|"(?:[^"`]|`.)*\"""", "", script[:start])
    opened = re.search("['\"]", before)
    if opened is None and is_path and re.fullmatch(r"[\w \\/.()&+-]+", value):
        return re.sub("[ ()&]", r"`\g<0>", value)
    # It takes curly quotes for quotes, and has here-strings, whose rules differ.
    if opened is None or re.search("[\u2018-\u201e]", value) or re.search("@['\"]", script[:start]):
        return None
    return value.replace("'", "''") if opened[0] == "'" else re.sub(r'[`$"]', r"`\g<0>", value)


def for_cmd(script: str, start: int, value: str, is_path: bool) -> str | None:
    is_quoted = script.count('"', 0, start) % 2 == 1
    special = r'[%!"\r\n]' if is_quoted else r"[^\w.:/@+\\-]" if is_path else r"[^\w.:/@+-]"
    return None if re.search(special, value) else value


def _quoted(value: str, quote: Quote) -> str | None:
    match quote:
        case Quote.NONE:
            return shlex.quote(value)
        case Quote.SINGLE:
            return value.replace("'", "'\\''")
        case Quote.DOUBLE:
            return re.sub(r'[\\$`"]', r"\\\g<0>", value)
        case Quote.ANSI:
            return re.sub(r"[\\']", r"\\\g<0>", value)
        case Quote.DOCUMENT:
            return re.sub(r"[\\$`]", r"\\\g<0>", value)
        case Quote.LITERAL_DOCUMENT:
            return value
    return None


def _ends_early(document: Document, value: str) -> bool:
    loses_tabs = document.strips_tabs and re.search(r"(?:^|\n)\t", value)
    return bool(loses_tabs) or document.delimiter in value.splitlines()


def _breaks_pattern(value: str, token: str, receivers: list[Command]) -> bool:
    """Whether it holds the sign that ends a pattern of sed or perl, or starts an array in perl."""
    for command in receivers:
        for word in command.words if command.program in ("sed", "perl") else ():
            opening = re.match(r"s(\W)", word)
            signs = (opening[1] if opening else "/") + ("@" if command.program == "perl" else "")
            if token in word and any(sign in value for sign in signs):
                return True
    return False


def _is_printf_argument(receivers: list[Command], token: str) -> bool:
    printers = [it for it in receivers if it.program in ("echo", "printf")]
    return all(
        it.program == "printf" and not re.search(f"%b|{re.escape(token)}", "".join(it.words[1:2]))
        for it in printers
    )


def _receivers(commands: tuple[Command, ...], token: str) -> list[Command]:
    """Every command that gets the token in its words or on its input, through a pipe too."""
    found: list[Command] = []
    for command in commands:
        is_given = any(token in text for text in (*command.words[1:], *command.documents))
        if is_given or any(source in found for source in command.fed_by):
            found.append(command)
    return found
