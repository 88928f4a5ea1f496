"""Puts real paths and values back into one tool call, where that is safe."""

import re
from collections.abc import Callable
from enum import Enum, auto

from ctxsieve.actions import Verb, action_of, arguments_of
from ctxsieve.privacy import quoting, script
from ctxsieve.privacy.literals import rewrite_strings
from ctxsieve.privacy.placeholders import (
    LOCAL_PATH,
    PLACEHOLDER,
    Finding,
    kind_of,
    splice,
)
from ctxsieve.privacy.redact import Edits, Redactor
from ctxsieve.text import jsontext
from ctxsieve.text.markers import markers_in
from ctxsieve.transcript import Part

_COMMAND_KEYS = ("", "command", "cmd", "commands", "script", "chars", "input")
_PROSE_KEYS = ("description", "justification", "explanation", "instruction", "thought")
_PATH_KEY = re.compile("path|file|dir|cwd|root|folder", re.I)
_SHELL = re.compile(r"(?:\S*/)?(?:ba|da|z|k)?sh")

Change = tuple[int, int, str]


class Refused(Exception):
    """Its text tells the model why, and what to do instead."""


class UnknownPlaceholder(Refused):
    pass


class _Use(Enum):
    NOTHING = auto()
    PATHS = auto()  # only aliases are restored
    FILE = auto()  # text for a file, or an argument that no shell will read
    SHELL = auto()
    POWERSHELL = auto()
    UNCLEAR = auto()  # a value would need quoting that we cannot know


def restore_text(redactor: Redactor, text: str) -> tuple[str, list[str]]:
    """With no guards. Also returns the placeholders that are unknown."""
    changes, unknown = [], []
    for found in PLACEHOLDER.finditer(text):
        if (value := redactor.vault.value(found)) is None:
            unknown.append(found[0])
        else:
            changes.append((*found.span(), value))
    changes = _with_aliases(redactor, text, changes)
    return splice(text, changes), list(dict.fromkeys(unknown))


class Restorer:
    def __init__(self, redactor: Redactor, call: Part, present: Callable[[], str]) -> None:
        """`present` gives the text that the files to be changed hold now."""
        self._redactor, self._call, self._present = redactor, call, present
        self._action = action_of(call)
        self.findings: list[Finding] = []
        self.undo: dict[str, Edits] = {}  # for each restored string, the way back to the model's

    def arguments(self) -> str:
        """Raises Refused."""
        return rewrite_strings(self._call.text, self._string)

    def _string(self, key: str, text: str) -> str:
        use = self._use(key, text)
        if use is _Use.NOTHING:
            return text
        may_be_script = self._action.verb is Verb.SHELL and key in ("", "input", "code")
        if may_be_script and script.calls_tools(text):
            changes = self._in_script(text)
        else:
            changes = self._changes(text, use, key == "diff")
        if not changes:
            return text
        restored, undo, shift = splice(text, changes), [], 0
        for start, end, value in changes:
            undo.append((start + shift, start + shift + len(value), text[start:end]))
            shift += len(value) - (end - start)
            self.findings.append(Finding(kind_of(text[start:end]), text[start:end]))
        self.undo[restored] = undo
        return restored

    def _use(self, key: str, text: str) -> _Use:
        verb, tool = self._action.verb, self._call.tool.lower()
        if key in _PROSE_KEYS or verb in (Verb.FETCH, Verb.PLAN, Verb.RECALL):
            return _Use.NOTHING
        if verb is Verb.OTHER:  # it may be remote, but an argument that is a local path is not
            is_path = _PATH_KEY.search(key) and re.match(r"(?:file://)?(?:\w:)?[/\\]", text)
            return _Use.PATHS if is_path else _Use.NOTHING
        if verb in (Verb.READ, Verb.SEARCH):
            return _Use.PATHS
        if verb is not Verb.SHELL or key not in _COMMAND_KEYS:
            return _Use.FILE
        words = arguments_of(self._call.text).get(key)
        if isinstance(words, list) and key != "commands":
            program = str(words[0])
            if _SHELL.fullmatch(program) and text == words[-1]:
                return _Use.SHELL
            if re.search("pwsh|powershell", program.lower()):
                return _Use.POWERSHELL
            return _Use.UNCLEAR if quoting.INTERPRETER.fullmatch(program) else _Use.FILE
        return self._shell(tool)

    def _shell(self, tool: str) -> _Use:
        on_windows = not self._redactor.paths.root.startswith("/") and tool != "bash"
        return _Use.POWERSHELL if on_windows or tool == "powershell" else _Use.SHELL

    def _in_script(self, text: str) -> list[Change]:
        changes: list[Change] = []
        for key, tool, quote, start, end in script.strings_in_script(text):
            body = text[start:end]
            plain = script.unescaped(body) if quote else body
            if key in ("cmd", "chars") and tool in ("", "exec_command", "shell", "write_stdin"):
                use = self._shell(tool)
            elif tool == "apply_patch" or plain.lstrip().startswith("*** Begin Patch"):
                use = _Use.FILE
            elif _PATH_KEY.search(key) or not tool or tool == "exec_command":
                use = _Use.PATHS
            else:
                continue
            if use is _Use.PATHS and not key and (found := PLACEHOLDER.search(plain)):
                raise Refused(
                    f"{found[0]} stands for a private value, which is only put back inside a patch "
                    'or a literal `cmd: "..."`. Write it there directly.'
                )
            at = start
            for low, high, value in self._changes(plain, use, False):
                token, spelled = plain[low:high], script.escaped(value, quote)
                if spelled is None or (at := text.find(token, at, end)) < 0:
                    raise _unquotable(token)
                changes.append((at, at := at + len(token), spelled))
        return changes

    def _changes(self, text: str, use: _Use, is_diff: bool) -> list[Change]:
        writes = use is not _Use.PATHS and (use is _Use.FILE or bool(self._action.writes))
        changes: list[Change] = []
        for found in PLACEHOLDER.finditer(text) if use is not _Use.PATHS else ():
            if found["lines"] or (found["noted"] and not writes):
                continue
            if writes and found[0] in self._present():
                continue  # the file really says so
            value = self._redactor.vault.value(found)
            if value is None:
                raise UnknownPlaceholder(
                    f"{found[0]} stands for a private value that is not known any more. Read its "
                    "source again and copy the placeholder exactly, or leave that value untouched."
                )
            changes.append((*found.span(), self._as_in_file(value) if writes else value))
        for marker in (
            markers_in(splice(text, ((s, e, "") for s, e, _ in changes))) if writes else ()
        ):
            if marker not in self._present():
                raise Refused(
                    "This would write a ctxsieve marker into a file in place of the text that it "
                    "stands for. Change only the lines you need to, or recall the text first."
                )
        is_patch = is_diff or "*** Begin Patch" in text
        return [
            (start, end, self._spelled(text, start, end, value, use, is_patch))
            for start, end, value in _with_aliases(self._redactor, text, changes)
        ]

    def _as_in_file(self, value: str) -> str:
        """A tool may have shown the value escaped, as inside JSON, while the file has it plain."""
        if "\\" in value and value not in self._present():
            try:
                plain = str(jsontext.loads(f'"{value}"'))
            except ValueError:
                return value
            return plain if plain in self._present() else value
        return value

    def _spelled(self, text: str, start: int, end: int, value: str, use: _Use, patch: bool) -> str:
        line = text[text.rfind("\n", 0, start) + 1 : start]
        if patch and line[:1] in ("+", "-", " "):
            value = value.replace("\n", "\n" + line[0])
        is_path = not PLACEHOLDER.match(text, start)
        spelled: str | None = value
        if use is _Use.SHELL:
            spelled = quoting.for_shell(text, start, end, value, is_path)
        elif use is _Use.POWERSHELL:
            spelled = quoting.for_powershell(text, start, value)
        elif use is _Use.UNCLEAR and not is_path and not quoting.is_inert(value):
            spelled = None
        elif use is _Use.FILE and line[-1:] in ("'", '"') and text[end : end + 1] == line[-1]:
            breaks_out = re.search(rf"(?<!\\){line[-1]}", value)
            spelled = None if breaks_out and line[-1] + value not in self._present() else value
        if spelled is None:
            raise _unquotable(text[start:end])
        return spelled


def _with_aliases(redactor: Redactor, text: str, changes: list[Change]) -> list[Change]:
    merged: list[Change] = []
    for change in sorted([*changes, *redactor.finder.aliases.used(text)]):
        if not merged or change[0] >= merged[-1][1]:
            merged.append(change)
    return merged


def _unquotable(token: str) -> Refused:
    if kind_of(token) == LOCAL_PATH:
        return Refused(f"The path behind {token} needs quoting: use a relative path instead.")
    return Refused(
        f"{token} stands for a value with special characters that cannot be quoted safely here. "
        "Use other quotes, or pass it in a variable (NAME=placeholder command) and refer to that."
    )
