"""Where a secret may go back: a file that holds it, a private file, or a command's credential."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from ctxsieve.actions import Action
from ctxsieve.actions.patches import sections_of
from ctxsieve.privacy import access, refusals
from ctxsieve.privacy.credentials import code_publishes, takes_as_credential
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.shell import Command, Script, programs
from ctxsieve.shell.flow import mentions
from ctxsieve.text.patterns import lazy_regex

_PASS_TEXT_ON = programs.ECHOES | programs.LINE_FILTERS | programs.RESHAPERS | programs.GREPS | {
    "sponge", "printenv", "env", "set",
}  # fmt: skip
_CMDLETS_THAT_WRITE = ("set-content", "add-content", "out-file", "new-item", "tee-object")
_PATCHERS = ("apply_patch", "applypatch", "patch")
_MAKE_NAMES = ("touch", "mkdir", *programs.COPIERS)
_READS_ENVIRONMENT = lazy_regex(r"\bENV(?:IRON)?\b|environ\b|getenv|\benv\b", re.I)
_SCRIPT_WRITES = lazy_regex(r"""print.*> ?"|(?:^|[;/}\d])w \S""")
_CODE_WRITES = lazy_regex(
    r"""open\([^\n]*["'][wax]b?\+?["']|write_(?:text|bytes)|(?:write|append)File|File\.(?:write|open)"""
    r"|file_put_contents|\bto_csv\b|inplace"
)
_CODE_OPENS = lazy_regex(
    r"""(?:open|Path|File(?:Sync)?|File\.write|file_put_contents)\(\s*["']([^"'\n]+)["']"""
)


class Homes:
    """For one call. Each check raises Refused."""

    def __init__(self, action: Action, paths: Paths) -> None:
        self._action, self._paths = action, paths
        self._text = cache(paths.disk.text)

    def files(self, spelled: str) -> list[str]:
        patterns = access.located(spelled, self._action, self._paths)
        return [path for it in patterns for path in access.expanded(it, self._paths)]

    def text_of(self, files: Iterable[str]) -> str:
        return "\n".join(self._text(path) for it in files for path in self.files(it))

    def check_files(self, token: str, value: str, files: Iterable[str]) -> None:
        """`files` are as the call spelled them, and each would get the value."""
        spelled = list(files)
        if not spelled:
            raise refusals.unplaced_argument(token)
        for file in spelled:
            found = self.files(file)
            homes = [self._is_home(path, value) for path in found]
            # A glob means each of its files. Otherwise they are guesses at the one that is meant.
            is_home = all(homes) if "*" in file or "?" in file else any(homes)
            if not homes or not is_home or re.match(r"`|\$(?!\{?HOME)", file):
                raise refusals.new_home(token, self._paths.name(found[0]) if found else "that file")

    def check_script(self, token: str, value: str, script: Script) -> None:
        if not script.understood:
            raise refusals.unparsed(token)
        carried: dict[Command, list[str]] = {}  # the texts with the token that a command may print
        moved = _moves(script)
        redirected = [path for it in script.commands if it.program == "exec" for path in it.outputs]
        exported = is_placed = False
        for command in script.commands:
            exported |= any(token in it for it in command.assignments)
            fed = [
                text
                for it in (*command.fed_by, *command.substituted)
                for text in carried.get(it, ())
            ]
            fed += (it for it in command.documents if token in it)
            spelled = [word for word in command.words if token in word]
            if (exported and _reads_environment(command)) or (
                is_placed and command.foreign and "$" in "".join(command.words)
            ):
                fed.append(token)
            if any(token in it for it in command.outputs):
                raise refusals.published(token)
            if fed or spelled:
                is_placed = True
                written = _written_by(token, command, fed)
                if written is not None and not (command.piped or command.captured):
                    written += redirected
                if written:
                    located = map(command.located, written)
                    self.check_files(token, value, (moved.get(it, it) for it in located))
                if written is not None and not command.outputs:
                    carried[command] = fed + spelled
        if not (is_placed or exported):
            raise refusals.unplaced_argument(token)

    def _is_home(self, path: str, value: str) -> bool:
        return self._paths.rule(path) is not None or holds(self._text(path), value)


def holds(text: str, value: str) -> bool:
    """Line ends and indentation do not count, since a tool may have shown them otherwise."""
    return value in text or ("\n" in value and "".join(value.split()) in "".join(text.split()))


def _written_by(token: str, command: Command, fed: list[str]) -> list[str] | None:
    """The files that a command puts the value in. None if it uses it up as a credential."""
    if inner := programs.inner_words(command):
        command = replace(command, words=inner)
    program, written = (
        command.program,
        [*command.outputs, *command.truncated, *programs.rewritten_files(command)],
    )
    if command.foreign and len(command.words) == 1 and "=" not in command.words[0]:
        program = "echo"  # PowerShell prints a bare string
    code = programs.inline_code(command)
    if program in _PATCHERS or (program == "git" and "apply" in command.words[:4]):
        sections = (it for text in (*fed, *command.words) for it in sections_of(text))
        written = [it.path for it in sections if token in it.text] or ["."]
    elif program in _CMDLETS_THAT_WRITE:
        words = [it for it in programs.operands(command) if token not in it]
        written = [it for it in words if re.search(r"[./]\w", it)] or words or ["."]
    elif code and not command.edits_in_place:
        files = [file for it in code if _CODE_WRITES.search(it) for file in _files_in(it)]
        if any(code_publishes(token, it, writes_files=bool(files)) for it in code):
            raise refusals.published(token)
        written += files
    elif program not in _PASS_TEXT_ON and not command.edits_in_place:
        if program in _MAKE_NAMES or not takes_as_credential(token, command, fed):
            raise refusals.published(token)
        return None
    elif program in ("awk", "gawk", "sed") and any(map(_SCRIPT_WRITES.search, command.words[1:])):
        raise refusals.published(token)
    return [*written, *programs.output_options(command)]


def _moves(script: Script) -> dict[str, str]:
    """As in `jq ... config.json > new && mv new config.json`."""
    moves = (it for it in script.commands if it.program == "mv" and len(it.words) in (3, 4))
    return {it.located(it.words[-2]): it.located(it.words[-1]) for it in moves}


def _reads_environment(command: Command) -> bool:
    if command.program in ("printenv", "env", "set", "envsubst"):
        return True
    is_text_tool = command.program in _PASS_TEXT_ON and command.program not in programs.ECHOES
    texts = (
        command.words[1:]
        if is_text_tool or command.edits_in_place
        else programs.inline_code(command)
    )
    return any(
        _READS_ENVIRONMENT.search(it.replace(".env ", ""))
        for it in texts
        if not it.endswith(".env")
    )


def _files_in(code: str) -> list[str]:
    quoted = (it for it in mentions(code) if re.search(rf"""["']{re.escape(it)}["']""", code))
    return _CODE_OPENS.findall(code) or [it for it in quoted if re.search(r"[./]\w", it)] or ["."]
