"""Finds the calls in a model's text, whole or as far as it has come."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ctxsieve.actions import arguments_of, keys
from ctxsieve.actions.in_text.json_calls import call_at, tool_named
from ctxsieve.actions.in_text.style import Style
from ctxsieve.actions.roles import Verb, role_by_name, words_of
from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Part


class Form(Enum):
    PROSE = auto()  # a fence that nothing acts on
    COMMAND = auto()
    FILE = auto()  # a whole file, or a patch
    UNNAMED = auto()  # a fence that says neither where it goes nor that it is a command
    REPLACEMENT = auto()  # SEARCH and REPLACE
    TAG = auto()
    JSON = auto()  # a tag around a tool's name and arguments
    MEMBERS = auto()  # the arguments, as members of an object in some JSON


class Argument(NamedTuple):
    key: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Block:
    form: Form
    start: int
    end: int
    core: tuple[int, int] = (0, 0)  # what gives way if the call is refused
    tool: str = ""
    arguments: tuple[Argument, ...] = ()
    path: str = ""  # the file that a line before it names
    awaits: str = ""  # if the text ends inside it: a sign without which it cannot be complete

    def call(self, text: str, call_id: str = "") -> Part:
        found: dict[str, list[str]] = {"path": [self.path]} if self.path else {}
        for key, start, end in self.arguments:
            found.setdefault(key, []).append(text[start:end])
        values = {key: texts if texts[1:] else texts[0] for key, texts in found.items()}
        spelled = found[""][0] if "" in found else jsontext.dumps(values)
        if self.form is Form.MEMBERS:
            spelled = f"{{{spelled}}}"
        return Part(Kind.CALL, spelled, call_id, self.tool)

    def core_for(self, text: str, call: Part) -> str:
        """The core, written so that it makes `call`."""
        if self.form is Form.MEMBERS:
            return call.text[1:-1]
        values = {"": call.text} if self.form is Form.JSON else arguments_of(call.text)
        left = {key: iter(it if isinstance(it, list) else [it]) for key, it in values.items()}
        pieces: list[str] = []
        done, last = self.core
        for key, start, end in self.arguments:
            pieces += text[done:start], next(left[key])
            done = end
        return "".join([*pieces, text[done:last]])


_SEARCH = r"(?:<{5,9}|-{5,9}) SEARCH>?[ \t\r]*$"
_OPENING = lazy_regex(
    rf"^[ \t]*(?P<search>{_SEARCH})|^(?P<patch>\*\*\* Begin Patch)"
    r"|(?P<fence>(?<!`)`{3,}+|^~{3,}+|^<(?:source|code|pre|codeblock|sourcecode)>)"
    r"(?P<info>[^`\n]{0,200})\n"
    r"""|<(?:function=|invoke name=")(?P<function>[\w.-]{1,80})"?>|<(?P<tag>\w{2,80})>"""
    r"|<(?P<element>[\w-]{2,40}) (?P<attributes>\w{1,40}=[^<>\n]{1,200})>"
    r'|"(?P<key>\w{1,40})" ?:|^(?P<input>Action Input:)',
    re.M,
)
# What may yet become an opening, at the end of the text so far.
_BEGUN = lazy_regex(
    r"(?:(?:`{3,}+|^~{3,}+|^<\w+>)[^`\n]{0,200}|`++|<(?:[\w=.-]*|invoke [\w=\".-]*)"
    r'|<[\w-]++ \w*+(?:=[^<>\n]*+)?|"\w*+(?:" ?)?|^A[ction Input]*+'
    r"|^[ \t]*+(?:[<~-]++(?: [SEARCH]*)?|\*++(?: [Begin Patch]*)?)?)\Z",
    re.M,
)
_FENCED_SEARCH = lazy_regex(rf"(?:(?![`~]{{3}})[^\n]*\n)?[ \t]*(?P<search>{_SEARCH})", re.M)
_REPLACED = lazy_regex(r"^[ \t]*(?:>{5,9}|\+{5,9}) REPLACE", re.M)
_AFTER_REPLACED = lazy_regex(r"[^\n]*\n\s*?(?:`{3,}|~{3,}|</\w+>)(?=[ \t\r]*(?:\n|\Z))")
_NEXT_LINE = lazy_regex(r"[^\n]*\n\s*\S[^\n]*\n")
_PARAMETER = lazy_regex(r"""<(?:parameter(?:=| name="))?(\w+)"?>""")
_ATTRIBUTE = lazy_regex(r"""(\w+)=(["'])(.*?)\2""")
_EDITED = lazy_regex(rf"^[ \t]*{_SEARCH}|<(?:search|find|old\w*)>", re.M)
_LAST_FENCE = lazy_regex(r"(?s:.*)^[ \t]*```(.*)", re.M)
_TOOL_OPENED = lazy_regex(r"[ \t]*<(?:[a-z]+_\w+>|function=|invoke )")
_TOOL_CLOSED = lazy_regex(r"</(?:[a-z]+_\w+|function|invoke)>\r?\n\Z")
_JSON_ARGUMENTS = lazy_regex(r'"(?:arguments|parameters|input|args)"\s*:\s*(?=\{)')
_NAME = lazy_regex(r"(?:[A-Za-z]:)?[\w./\\@+~()\[\]-]*\w|(?:[\w./\\-]+ ){1,3}[\w./\\-]+\.\w{1,8}")
_SHELLS = frozenset(("bash", "sh", "shell", "zsh", "console", "powershell", "pwsh", "cmd", "bat"))
_WRAPPERS = ("tool_call", "tool_use", "function_call")
# These speak to the user, or only hold other tags.
_NO_CALLS = lazy_regex(r"ask_\w+|\w+_(?:respond|response|answer|calls|details|progress)")


def blocks_in(text: str, style: Style) -> Iterator[Block]:
    at, path = 0, ""
    while block := next_block(text, at, style, path):
        yield block
        at, path = block.end, block.path or path


def next_block(text: str, at: int, style: Style, path: str, whole: bool = True) -> Block | None:
    """`path` is the file that was named last. Unless the text is `whole`, more may follow."""
    block: Block | None
    for found in _OPENING.finditer(text, at):
        if found["search"]:
            block = _replacement(text, found.start(), found.start("search"), path, whole)
        elif found["patch"]:
            last = text.find("*** End Patch", found.end())
            span = found.start(), len(text) if last < 0 else last + len("*** End Patch")
            patch, awaits = (Argument("patch", *span),), "Patch" if last < 0 else ""
            block = Block(Form.FILE, *span, span, "apply_patch", patch, awaits=awaits)
        elif found["fence"]:
            block = _fenced(text, found, style, path, whole)
        elif found["key"]:
            block = _in_json(text, found, whole)
        elif found["input"]:
            block = _action_input(text, found, whole)
        elif found["element"]:
            block = _with_attributes(text, found, whole)
        else:
            block = _tagged(text, found, whole)
        if block:
            return block
    return None


def settled(text: str, at: int) -> int:
    """How far a text without a further block is sure to be prose, whatever follows."""
    begun = _BEGUN.search(text, max(at, len(text) - 300))
    return begun.start() if begun else len(text)


def _replacement(text: str, start: int, search: int, path: str, whole: bool) -> Block:
    """The fence around it says little, since what is searched for may hold fences too."""
    last = _REPLACED.search(text, search)
    core = search, last.end() if last else len(text)
    closing = _AFTER_REPLACED.match(text, core[1])
    awaits = "" if last and (whole or _NEXT_LINE.match(text, core[1])) else "\n" if last else "CE"
    names = (_name_in(line) for line in _lines_before(text, search, 3) if line[:3] != "```")
    path = next(filter(None, names), path)
    end, edits = closing.end() if closing else core[1], (Argument("edits", *core),)
    return Block(Form.REPLACEMENT, start, end, core, "edit_file", edits, path, awaits)


def _fenced(text: str, found: re.Match[str], style: Style, path: str, whole: bool) -> Block:
    start, body, fence = found.start(), found.end(), found["fence"]
    if search := _FENCED_SEARCH.match(text, body):
        return _replacement(text, start, search.start("search"), path, whole)
    # A fence around a tool's tag, or around JSON, is only dressing.
    is_named = "." in next(_lines_before(text, start, 1), "").rstrip(".").rpartition(" ")[2]
    closes = not found["info"].strip() and _closes_dressing(text, start, style)
    is_json = found["info"].strip() == "json" and style is not Style.EDITS
    if closes or ((is_json or _TOOL_OPENED.match(text, body)) and not is_named):
        return Block(Form.PROSE, start, body)
    sign = fence.replace("<", "</")
    before = text[text.rfind("\n", 0, start) + 1 : start]
    indent = r"[ \t]*" if before.isspace() else ""
    last = re.compile(rf"\n{indent}{re.escape(sign)}").search(text, body - 1)
    end, inner = (last.end(), max(body, last.start())) if last else (len(text), len(text))
    # The line after its first may yet turn out to open a search.
    awaits = "" if last else sign if text.count("\n", body) > 1 else "\n"
    language, _, label = found["info"].strip().replace(":", " ", 1).partition(" ")
    line = "" if before.strip() else next(_lines_before(text, start, 1), "")
    label = label.rpartition("=")[2] if "." in label else language if "." in language else ""
    name, shell = _name_in(label.strip("\"'")) or _name_in(line), words_of(language) & _SHELLS
    is_file = re.search(r"[./]|[a-z]file$", name) or (name and style is Style.EDITS and not shell)
    is_script = style is Style.EDITS or re.search(r"\.(?:\w*sh|env|ps1|bat|cmd)$|rc$", name)

    def block(form: Form, tool: str, key: str, path: str = "") -> Block:
        core = (body, inner) if form is Form.COMMAND else (start, end)
        return Block(form, start, end, core, tool, (Argument(key, body, inner),), path, awaits)

    if shell and not (is_file and is_script and "_" not in language):
        tool = "powershell" if shell & {"powershell", "pwsh"} else "bash"
        return block(Form.COMMAND, "cmd" if shell & {"cmd", "bat"} else tool, "command")
    if language in ("diff", "patch") or text.startswith(("--- a/", "*** Begin Patch"), body):
        return block(Form.FILE, "apply_patch", "patch")
    if is_file:
        return block(Form.FILE, "write_file", "content", name)
    if style is Style.UNSTATED:
        return Block(Form.PROSE, start, end, awaits=awaits)
    if style is Style.COMMANDS and not language:
        return block(Form.COMMAND, "bash", "command")
    return block(Form.UNNAMED, "write_file", "content")


def _closes_dressing(text: str, start: int, style: Style) -> bool:
    if _TOOL_CLOSED.search(text, max(0, start - 100), start):
        return True
    last = _LAST_FENCE.match(text, 0, start)
    return style is not Style.EDITS and last is not None and last[1].strip() == "json"


def _in_json(text: str, found: re.Match[str], whole: bool) -> Block | None:
    members = call_at(text, found.start(), found["key"])
    awaits = "" if not members or members.closed or whole else "}"
    if not members or not (members.tool or awaits):
        return None
    span = found.start(), members.end
    return Block(Form.MEMBERS, *span, span, members.tool, (Argument("", *span),), awaits=awaits)


def _action_input(text: str, found: re.Match[str], whole: bool) -> Block | None:
    """ReAct's form: the tool is named on the line above, and its input runs to the reply's end."""
    last = text.find("\nObservation", found.end())
    end, awaits = (len(text), "Observation") if last < 0 else (last, "")
    core = _trimmed(text, found.end(), end)
    if core[0] == core[1] and not whole:
        return Block(Form.PROSE, found.start(), end, awaits="\0")  # it is too soon to tell
    tool = tool_named(text[max(0, found.start() - 200) : found.start()])
    if not tool or text.startswith(("{", "`"), core[0]):
        return None
    if role_by_name(tool, ["command"]) is Verb.SHELL:
        form, key = Form.COMMAND, "command"
    else:
        form, key = Form.TAG, "path" if role_by_name(tool, ["path"]) is Verb.READ else "input"
    return Block(form, found.start(), end, core, tool, (Argument(key, *core),), awaits=awaits)


def _with_attributes(text: str, found: re.Match[str], whole: bool) -> Block | None:
    """As in `<file path="a.py">` or `<action type="shell">`."""
    tool, start, body = found["element"], found.start(), found.end()
    given = {it[1]: it.span(3) for it in _ATTRIBUTE.finditer(text, start, body)}
    path = next((key for key in given if keys.is_path(key) or (tool, key) == ("file", "name")), "")
    kind = text[slice(*given["type"])] if "type" in given else ""
    if not path and kind not in _SHELLS and role_by_name(tool, ["command"]) is not Verb.SHELL:
        return None
    sign = f"</{tool}>"
    last = body if found[0].endswith("/>") else text.find(sign, body)
    if last < 0 and whole and text[:start].rpartition("\n")[2].strip():
        return None  # it is only being talked about
    inner, awaits = (len(text), sign) if last < 0 else (last, "")
    end = inner + len(sign) if text.startswith(sign, inner) else inner
    core = _trimmed(text, body, inner)
    if not path:
        command = (Argument("command", *core),)
        return Block(Form.COMMAND, start, end, core, "bash", command, awaits=awaits)
    arguments = [Argument("path", *given[path])]
    if core[0] == core[1]:
        tool = "read_file" if tool == "file" else tool
    elif _EDITED.search(text, *core):
        tool, arguments = "edit_file", [*arguments, Argument("edits", *core)]
    else:
        tool = "write_file" if "file" in (tool, kind) else tool
        arguments.append(Argument("content", *core))
    return Block(Form.TAG, start, end, (start, end), tool, tuple(arguments), awaits=awaits)


def _tagged(text: str, found: re.Match[str], whole: bool) -> Block | None:
    tool, body = found["function"] or found["tag"], found.end()
    is_shell = role_by_name(tool, ["command"]) is Verb.SHELL or tool == "command"
    is_known = is_shell or role_by_name(tool, ()) is not Verb.OTHER
    if found["tag"] and (_NO_CALLS.fullmatch(tool) or not ("_" in tool or is_known)):
        return None
    if tool == "attempt_completion":  # prose for the user, but its `<command>` may run
        return None
    sign = f"</{tool if found['tag'] else found[0][1:].replace('=', ' ').split()[0]}>"
    last = text.find(sign, body)
    inner, end = (len(text), len(text)) if last < 0 else (last, last + len(sign))
    core, awaits = _trimmed(text, body, inner), sign if last < 0 else ""
    if core[0] == core[1] and last < 0 and not whole:
        return Block(Form.PROSE, found.start(), end, awaits="\0")  # it is too soon to tell
    first = text[core[0] : core[0] + 1]
    if tool in _WRAPPERS and first == "{":
        name = str(arguments_of(text[slice(*core)]).get("name", tool))
        given = (Argument("", *_json_arguments(text, core)),)
        return Block(Form.JSON, found.start(), end, core, name, given, awaits=awaits)
    if tool in _WRAPPERS:
        return None
    if first == "<" or found["function"]:
        arguments = tuple(_parameters(text, *core))
        return Block(Form.TAG, found.start(), end, core, tool, arguments, awaits=awaits)
    # A tag that is never closed is only being talked about, unless it opens a line.
    is_mention = last < 0 and whole and text[: found.start()].rpartition("\n")[2].strip()
    if is_shell and not is_mention:
        command = (Argument("command", *core),)
        return Block(Form.COMMAND, found.start(), end, core, "bash", command, awaits=awaits)
    return None


def _json_arguments(text: str, core: tuple[int, int]) -> tuple[int, int]:
    if found := _JSON_ARGUMENTS.search(text, *core):
        with suppress(ValueError):
            return found.end(), json.JSONDecoder().raw_decode(text[: core[1]], found.end())[1]
    return core


def _parameters(text: str, at: int, end: int) -> Iterator[Argument]:
    """Text that stands in no parameter counts as one too, so that nothing goes unchecked."""
    while found := _PARAMETER.search(text, at, end):
        if re.search(r"\w", re.sub(r"</\w+>", "", text[at : found.start()])):
            yield Argument("other", at, found.start())
        key, at = found[1], found.end()
        if key in ("args", "file", "parameters") and text[at:end].lstrip().startswith("<"):
            continue
        is_named = found[0].startswith(("<parameter=", "<parameter "))
        sign = "</parameter>" if is_named else f"</{key}>"
        is_free = keys.is_content(key) and not is_named  # it may hold that very tag
        last = text.rfind(sign, at, end) if is_free else text.find(sign, at, end)
        yield Argument(key, *_trimmed(text, at, end if last < 0 else last))
        at = end if last < 0 else last + len(sign)
    if re.search(r"\w", re.sub(r"</\w+>?", "", text[at:end])):
        yield Argument("other", at, end)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    inner = text[start:end]
    start += len(inner) - len(inner.lstrip())
    return start, start + len(inner.strip())


def _lines_before(text: str, at: int, count: int) -> Iterator[str]:
    """Those with any text among the few lines above, the nearest first."""
    above = text[max(0, at - 1000) : at].split("\n")[-count - 2 : -1]
    return iter([line.strip() for line in reversed(above) if line.strip()][:count])


def _name_in(line: str) -> str:
    """Models dress a file's name up as a heading, or as code."""
    name = line.lstrip("# ").rstrip(":").strip("*`").rstrip(":")
    return name if len(name) < 250 and _NAME.fullmatch(name) else ""
