"""What a tool call does, whichever harness named the tool."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

from ctxsieve.shell import files_touched
from ctxsieve.text import jsontext
from ctxsieve.transcript import Part


class Verb(StrEnum):
    READ = "read"
    EDIT = "edit"  # changes part of a file
    WRITE = "write"  # replaces a whole file
    SHELL = "shell"
    SEARCH = "search"  # in local files
    FETCH = "fetch"  # reaches the network
    PLAN = "plan"  # to-do lists
    RECALL = "recall"  # one of ctxsieve's own tools
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Action:
    verb: Verb = Verb.OTHER
    command: str = ""  # the shell text; several commands are joined by line breaks
    reads: tuple[str, ...] = ()  # files whose text the result shows, as the call spelled them
    writes: tuple[str, ...] = ()  # files that it changes


_TOOLS = {
    Verb.READ: "read readfile view viewfile openfile readmanyfiles notebookread viewimage",
    Verb.EDIT: "edit editfile multiedit strreplace replace replaceinfile searchreplace applypatch "
    "applydiff patch insert notebookedit inserteditintofile replacestringinfile "
    "multireplacestringinfile",
    Verb.WRITE: "write writefile writetofile create createfile",
    Verb.SHELL: "bash sh shell exec execcommand executebash executecommand localshell powershell "
    "run runcommand runshellcommand runterminalcmd shellcommand terminal writestdin wait "
    "bashoutput runinterminal",
    Verb.SEARCH: "grep glob ls list listdir listdirectory listfiles find searchfiles "
    "searchfilecontent grepsearch codebasesearch",
    Verb.FETCH: "fetch webfetch websearch googlewebsearch browse browser",
    Verb.PLAN: "todowrite todoread writetodos updateplan taskcreate taskupdate",
}
_VERBS = {name: verb for verb, names in _TOOLS.items() for name in names.split()}
_EDITORS = ("strreplaceeditor", "strreplacebasededittool", "texteditor", "fileeditor")
_PATH_KEYS = (
    "file_path",
    "filePath",
    "path",
    "absolute_path",
    "notebook_path",
    "target_file",
    "file",
    "filename",
)
_COMMAND_KEYS = ("command", "cmd", "commands", "script")
_PATCHED = re.compile(r"(?:^|\\n)\*\*\* (?:Update|Add|Delete) File: ((?:(?!\\n)[^\n])+)", re.M)
_SCRIPTED = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*`)""")
_SCRIPT_TOOLS = re.compile(r"\btools\.(\w+)\s*\(")


def action_of(call: Part | None) -> Action:
    if call is None:
        return Action()
    small = len(call.text) < 2000  # large arguments would pin too much memory in the cache
    return (_remembered if small else _classify)(call.tool, call.text)


def shell_action(command: str) -> Action:
    reads, writes = files_touched(command)
    return Action(Verb.SHELL, command, reads, writes + _patched(command))


def file_name(path: str) -> str:
    """Agents spell one file relatively and absolutely in turn, so files go by their last name."""
    return path.replace("\\", "/").rpartition("/")[2]


def arguments_of(text: str) -> Mapping[str, Any]:
    """A call's named arguments; free-form input comes back under `input`."""
    try:
        value = jsontext.loads(text)
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"input": text}


def _classify(tool: str, text: str) -> Action:
    name, arguments = re.sub(r"[^a-z]", "", tool.lower()), arguments_of(text)
    if "ctxsieve" in name or name == "recall":
        return Action(Verb.RECALL)
    verb = _VERBS.get(name, Verb.OTHER)
    if name in _EDITORS:
        verb = _VERBS.get(str(arguments.get("command")), Verb.EDIT)
    paths = tuple(arguments[key] for key in _PATH_KEYS if isinstance(arguments.get(key), str))[:1]
    if verb is Verb.SHELL:
        return _run_action(arguments)
    if verb is Verb.READ:
        return Action(verb, reads=paths)
    if verb in (Verb.EDIT, Verb.WRITE):
        bodies = (value for value in arguments.values() if isinstance(value, str))
        return Action(verb, writes=paths or _patched("\n".join(bodies)))
    return Action(verb)


_remembered = lru_cache(maxsize=4096)(_classify)


def _run_action(arguments: Mapping[str, Any]) -> Action:
    command = _command(arguments)
    tools = _SCRIPT_TOOLS.findall(str(arguments.get("input", "")))
    ours = ["ctxsieve" in tool for tool in tools]
    if ours and all(ours):
        return Action(Verb.RECALL)
    # Beside other commands, a recall is spelled as the shell would, so that it is not cut again.
    return shell_action(f"ctxsieve recall\n{command}" if any(ours) else command)


def _patched(text: str) -> tuple[str, ...]:
    return tuple(path.strip() for path in _PATCHED.findall(text)) if "*** " in text else ()


def _command(arguments: Mapping[str, Any]) -> str:
    for key in _COMMAND_KEYS:
        value = arguments.get(key)
        if isinstance(value, str):
            return value
        if isinstance(value, list) and value:
            words = [str(word) for word in value]
            if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
                return words[2]
            return ("\n" if key == "commands" else " ").join(words)
    # Codex's one tool takes JavaScript, which calls the shell with string literals.
    script = str(arguments.get("input", ""))
    commands = [_unquoted(literal) for literal in _SCRIPTED.findall(script)]
    patches = [f"*** Update File: {path}" for path in _patched(script)]
    return "\n".join(commands + patches) or script


def _unquoted(literal: str) -> str:
    try:
        return str(jsontext.loads(literal))
    except ValueError:
        return literal[1:-1]
