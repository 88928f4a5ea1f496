"""What each string in a tool call is for, which settles what becomes of a placeholder in it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from ctxsieve.actions import Action, Verb, arguments_of, keys, strings_of
from ctxsieve.actions.roles import is_lookup
from ctxsieve.actions.script import ScriptString
from ctxsieve.shell import wrappers
from ctxsieve.shell.command import program_name
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part


class Use(Enum):
    UNKNOWN = auto()  # a placeholder is refused
    QUERY = auto()  # a fetch or a search changes nothing, so a placeholder stays
    LABEL = auto()  # only a person reads it, so a placeholder gives way to plain words
    PATH = auto()
    FILE = auto()  # text for a file
    SCRIPT = auto()  # text that a shell reads
    WORD = auto()  # an argument or a variable, which no shell reads
    LOOSE_WORD = auto()  # an argument that a shell may or may not read
    JAVASCRIPT = auto()  # it calls tools, and each of its strings has a use of its own


class Place(NamedTuple):
    use: Use
    local: bool = False  # path aliases are restored
    file: str = ""  # for Use.FILE, if an argument beside it names one


_LOCAL_PATH = lazy_regex(r"(?:file://)?(?:\w:)?[/\\]")
_ONLY_READS = ("", "get", "head", "navigate", "open", "goto", "search", "fetch", "open_page")
_SHELL_TOOLS = ("", "exec_command", "shell", "shell_command", "write_stdin")


class Uses:
    def __init__(self, call: Part, action: Action) -> None:
        self._call, self._action = call, action
        self._arguments = arguments_of(call.text)
        self._strings: dict[str, list[tuple[str, str]]] = {}
        for key, text, file in strings_of(self._arguments):
            self._strings.setdefault(text, []).append((key, file))

    def of(self, key: str, text: str) -> list[Place]:
        """One text may stand in several places, as when two files get the same edit."""
        is_free_form = text == self._call.text
        found = self._strings.get(text, []) if key or is_free_form else []  # else it is a key
        found = [it for it in found if it[0] == key] or found
        return [self._place(key, text, file) for key, file in found] or [Place(Use.UNKNOWN)]

    @property
    def environment(self) -> dict[str, str]:
        """The variables that the call sets for its command."""
        given = self._arguments.get("env") or self._arguments.get("environment")
        pairs = given.items() if isinstance(given, dict) else ()
        return {name: it for name, it in pairs if isinstance(it, str) and name.isidentifier()}

    def _place(self, key: str, text: str, file: str) -> Place:
        verb = self._action.verb
        is_path = keys.is_path(key) or keys.is_folder(key) or bool(re.search("dir|root", key, re.I))
        if verb in (Verb.EDIT, Verb.WRITE, Verb.SHELL, Verb.READ):
            if self._action.scripted and key == "input":
                return Place(Use.JAVASCRIPT, True)
            if verb is Verb.SHELL and (place := self._in_command(key, text)):
                return place
            if keys.is_label(key) and self._arguments.get(key) == text:
                return Place(Use.LABEL)
            is_text = verb in (Verb.EDIT, Verb.WRITE) and text not in self._action.writes
            if is_text and not keys.is_folder(key):
                return Place(Use.FILE, True, file)
            is_file = verb is not Verb.SHELL and text in self._action.reads + self._action.writes
            return Place(Use.PATH if is_path or is_file else Use.UNKNOWN, True)
        # Another tool may be remote, but an argument that is a local path is not.
        is_local = verb is Verb.SEARCH or (
            verb is Verb.OTHER and is_path and _LOCAL_PATH.match(text) is not None
        )
        return Place(Use.QUERY if self._is_query() else Use.UNKNOWN, is_local)

    def _is_query(self) -> bool:
        verb = self._action.verb
        is_named = verb is Verb.OTHER and not self._call.role and is_lookup(self._call.tool)
        doing = (str(self._arguments.get(it, "")).lower() for it in ("method", "action"))
        return (
            (verb in (Verb.FETCH, Verb.SEARCH, Verb.RECALL) or is_named)
            and all(it in _ONLY_READS for it in doing)
            and not any(keys.is_payload(name) for name, it in self._arguments.items() if it)
        )

    def _in_command(self, key: str, text: str) -> Place | None:
        if self.environment.get(key) == text:
            return Place(Use.WORD, True)
        if key == "args" and self._action.key != key:
            return Place(Use.LOOSE_WORD, True)
        if key != self._action.key:
            return None
        words = self._arguments[key]
        if isinstance(words, str) or (key.endswith("s") and key != "args"):
            return Place(Use.SCRIPT, True)
        if text == self._action.command and program_name(str(words[0])) in wrappers.SHELLS:
            return Place(Use.SCRIPT, True)
        return Place(Use.WORD if words[1:] else Use.LOOSE_WORD, True)


def place_in_script(string: ScriptString, text: str) -> Place:
    key, tool = string.key, string.tool
    if key in ("cmd", "chars", "command") and tool in _SHELL_TOOLS:
        return Place(Use.SCRIPT, True)
    if tool == "apply_patch" or text.lstrip().startswith("*** Begin Patch"):
        return Place(Use.FILE, True)
    if keys.is_path(key) or keys.is_folder(key):
        return Place(Use.PATH if tool in _SHELL_TOOLS else Use.UNKNOWN, True)
    if keys.is_label(key) and tool in _SHELL_TOOLS:
        return Place(Use.LABEL)
    is_query = key and (is_lookup(tool) or "ctxsieve" in tool) and not keys.is_payload(key)
    return Place(Use.QUERY if is_query else Use.UNKNOWN, tool in _SHELL_TOOLS)
