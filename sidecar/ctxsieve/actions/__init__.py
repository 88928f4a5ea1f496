"""What a tool call does, whichever harness named the tool."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ctxsieve.actions import keys
from ctxsieve.actions.patches import sections_of
from ctxsieve.actions.roles import Verb, role_by_name, role_by_shape, squashed, words_of
from ctxsieve.actions.script import strings_in_script, tools_called
from ctxsieve.shell import files_touched
from ctxsieve.text import jsontext
from ctxsieve.transcript import Part

__all__ = [
    "Action",
    "Verb",
    "action_of",
    "arguments_of",
    "file_name",
    "likely_action",
    "path_in",
    "shell_action",
    "strings_of",
]


@dataclass(frozen=True, slots=True)
class Action:
    verb: Verb = Verb.OTHER
    command: str = ""  # the shell text; several commands are joined by line breaks
    reads: tuple[str, ...] = ()  # files whose text the result shows, as the call spelled them
    writes: tuple[str, ...] = ()  # files that it changes
    folders: tuple[str, ...] = ()  # where the call says that its paths start
    key: str = ""  # the argument that holds the command
    shell: str = ""  # bash, powershell or cmd, if the call says which
    scripted: bool = False  # it is JavaScript that calls tools, as Codex writes


_SHELL_NAMES = {"bash": "bash", "pwsh": "powershell", "powershell": "powershell"}
_SUBCOMMANDS = {"view": Verb.READ, "read": Verb.READ, "create": Verb.WRITE, "write": Verb.WRITE}
_LIKE_A_PATH = re.compile(r"[^\s:=]{0,300}[./\\][^\s:=]{1,300}|[A-Za-z]:\\.{1,300}")


def action_of(call: Part | None) -> Action:
    if call is None:
        return Action()
    small = len(call.text) < 2000  # large arguments would pin too much memory in the cache
    return (_remembered if small else _classify)(call.tool, call.text, call.role)


def likely_action(call: Part) -> Action:
    """A tool with no role is taken for what its arguments look like. Only ever to be careful."""
    action = action_of(call)
    if action.verb is not Verb.OTHER:
        return action
    verb = role_by_shape(arguments_of(call.text))
    if verb is Verb.WRITE and "append" in words_of(call.tool):
        verb = Verb.EDIT
    return action_of(replace(call, role=verb)) if verb is not Verb.READ else action


def shell_action(command: str) -> Action:
    reads, writes = files_touched(command)
    patched = sections_of(command) if "*** " in command else []
    return Action(Verb.SHELL, command, reads, writes + tuple(it.path for it in patched))


def arguments_of(text: str) -> Mapping[str, Any]:
    """A call's named arguments; free-form input comes back under `input`."""
    try:
        value = jsontext.loads(text)
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"input": text}


def file_name(path: str) -> str:
    """Agents spell one file relatively and absolutely in turn, so files go by their last name."""
    return path.replace("\\", "/").rpartition("/")[2]


def strings_of(value: Any, key: str = "", path: str = "") -> Iterator[tuple[str, str, str]]:
    """Each string in some arguments: its key, its text, and the file that is named beside it."""
    if isinstance(value, str):
        yield key, value, path
    elif isinstance(value, list):
        for element in value:
            yield from strings_of(element, key, path)
    elif isinstance(value, dict):
        path = path_in(value) or path
        for name, element in value.items():
            yield from strings_of(element, name, path)


def path_in(arguments: Mapping[str, Any]) -> str:
    named = (it for key, it in arguments.items() if isinstance(it, str) and keys.is_path(key))
    return next(named, "")


def _classify(tool: str, text: str, role: str) -> Action:
    arguments = arguments_of(text)
    verb = Verb(role) if role else role_by_name(tool, arguments)
    if verb is Verb.SHELL:
        return _run_action(tool, arguments)
    if verb is Verb.READ:
        return Action(verb, reads=_files(arguments))
    if verb not in (Verb.EDIT, Verb.WRITE):
        return Action(verb, folders=_folders(arguments))
    # An editor may do several things, as its `command` says.
    verb = _SUBCOMMANDS.get(str(arguments.get("command")), verb)
    if verb is Verb.READ:
        return Action(verb, reads=_files(arguments))
    if arguments.get("append") is True or arguments.get("mode") in ("a", "append"):
        verb = Verb.EDIT
    return Action(verb, writes=_files(arguments), folders=_folders(arguments))


_remembered = lru_cache(maxsize=4096)(_classify)


def _files(arguments: Mapping[str, Any]) -> tuple[str, ...]:
    strings = list(strings_of(arguments))
    found = [path for _, _, path in strings if path]
    found = found or [section.path for _, text, _ in strings for section in sections_of(text)]
    odd = (text for key, text, _ in strings if not (keys.is_content(key) or keys.is_folder(key)))
    return tuple(dict.fromkeys(found or [*filter(_LIKE_A_PATH.fullmatch, odd)][:1]))


def _folders(arguments: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(it for key, it in arguments.items() if isinstance(it, str) and keys.is_folder(key))


def _run_action(tool: str, arguments: Mapping[str, Any]) -> Action:
    given = {key: it for key, it in arguments.items() if it and isinstance(it, str | list)}
    key = next(filter(keys.is_command, given), "") or next(filter(keys.is_typed, given), "")
    if not key and "chars" not in arguments:
        odd = (it for it in given if not (keys.is_label(it) or keys.is_folder(it)))
        key = next((it for it in odd if not it.lower().endswith("id")), "")
    value = given.get(key, "")
    if key == "input" and isinstance(value, str) and _is_scripted(tool, value):
        return _script_action(value)
    command = _joined(value, key) if isinstance(value, list) else value
    if key != "args" and isinstance(arguments.get("args"), list):
        command += " " + shlex.join(map(str, arguments["args"]))
    said = words_of(f"{tool} {arguments.get('shell', '')}".replace("PowerShell", "pwsh"))
    shell = next((it for word, it in _SHELL_NAMES.items() if word in said), "")
    shell = "cmd" if squashed(tool) == "cmd" else shell
    return replace(shell_action(command), folders=_folders(arguments), key=key, shell=shell)


def _joined(items: list[Any], key: str) -> str:
    words = [str(item) for item in items]
    if key.endswith("s") and key != "args":
        return "\n".join(words)
    if len(words) == 3 and words[1] in ("-c", "-lc") and words[0].endswith("sh"):
        return shlex.join(words) if "pwsh" in words[0] else words[2]
    # Some harnesses hand the words to a shell after all, so a lone `>` stays what it looks like.
    return " ".join(
        shlex.quote(it) if words[1:] and re.search(r"""[\s'"]""", it) else it for it in words
    )


def _is_scripted(tool: str, text: str) -> bool:
    called = tools_called(text)
    return bool(called) and (tool == "exec" or "await tools." in text)


def _script_action(script: str) -> Action:
    ours = ["ctxsieve" in tool for tool in tools_called(script)]
    if all(ours):
        return Action(Verb.RECALL)
    strings = [(it.key, it.value(script)) for it in strings_in_script(script)]
    # Beside other commands, a recall is spelled as the shell would, so that it is not cut again.
    lines = ["ctxsieve recall"] if any(ours) else []
    lines += (text for key, text in strings if key in ("cmd", "command"))
    patches = (text for key, text in strings if key not in ("cmd", "command") and "*** " in text)
    lines += (f"*** Update File: {it.path}" for patch in patches for it in sections_of(patch))
    action = shell_action("\n".join(lines)) if lines else Action(Verb.SHELL, script)
    folders = tuple(dict.fromkeys(text for key, text in strings if keys.is_folder(key)))
    return replace(action, folders=folders, key="input" if lines else "", scripted=True)
