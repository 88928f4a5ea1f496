"""Which files a tool call shows or replaces, as absolute paths."""

import re
from collections.abc import Iterator

from ctxsieve.core.actions import Action, Verb, arguments_of
from ctxsieve.core.privacy.paths import Paths
from ctxsieve.core.shell import Command, commands
from ctxsieve.core.transcript import Part

# Beyond plain viewers: programs whose output gives away the files that they are handed.
_REVEALING = frozenset(
    """
    ack ag awk base32 base64 bzcat column comm cut dd diff egrep fgrep fold gawk gc grep hexdump
    iconv jq od paste pdftotext rev rg select-string sort sqlite3 strings tr type uniq xxd xzcat yq
    zcat
    """.split()  # noqa: SIM905
)
_PATTERN_FIRST = ("ack", "ag", "awk", "egrep", "fgrep", "gawk", "grep", "jq", "rg", "yq")
_GIT_REVEALING = ("blame", "cat-file", "diff", "grep", "log", "show")
_WORKDIR = re.compile(r"""\b(?:workdir|cwd|working_directory)["']?\s*:\s*["']([^"'\n]+)""")
_ADDED = re.compile(r"\*\*\* (?:Add File|Move to): ((?:(?!\\n)[^\n])+)")
_APPEND = re.compile(r"""(?:>>|\btee\s+(?:-a|--append)\s)\s*["']?([^\s"';|&]+)""")


def shown(call: Part, action: Action, paths: Paths) -> list[str]:
    if action.verb is Verb.SHELL:
        found = [
            paths.absolute(word, folder)
            for command, folder in _located(call, action, paths)
            for word in (*_revealed(command), *(w for w in command.words if w in action.reads))
        ]
        return list(dict.fromkeys(found))
    named = action.reads
    if action.verb in (Verb.READ, Verb.SEARCH, Verb.OTHER):
        named += tuple(_path_arguments(call))
    elif action.verb is Verb.EDIT:  # the result of an edit quotes the lines around it
        named = action.writes
    return list(dict.fromkeys(map(paths.absolute, named)))


def changed(call: Part, action: Action, paths: Paths) -> list[str]:
    folders = {folder for _, folder in _located(call, action, paths)} or {paths.root}
    return [paths.absolute(path, folder) for path in action.writes for folder in folders]


def replaced(call: Part, action: Action, paths: Paths) -> list[tuple[str, bool]]:
    """The files whose content the call would throw away; True if for text of the model's own."""
    named = [path.strip() for path in _ADDED.findall(call.text)]
    if action.verb is Verb.WRITE or '"create_file"' in call.text:
        named += action.writes
    found = [(paths.absolute(path, _start(call, paths)), True) for path in named]
    appended = _APPEND.findall(action.command)
    for command, folder in _located(call, action, paths):
        targets, operands = list(command.outputs), _operands(command)
        if command.program == "tee":
            targets += operands
        elif command.program in ("cp", "mv") and not {"-n", "--no-clobber"} & set(command.words):
            targets += operands[1:][-1:]
        composed = command.program in ("cat", "echo", "printf", "tee")
        found += ((paths.absolute(it, folder), composed) for it in targets if it not in appended)
    return found


def _start(call: Part, paths: Paths) -> str:
    named = _WORKDIR.search(call.text)
    return paths.absolute(named[1]) if named else paths.root


def _located(call: Part, action: Action, paths: Paths) -> Iterator[tuple[Command, str]]:
    """Each command, with the folder that it runs in."""
    folder = _start(call, paths) if action.command else ""
    for command in commands(action.command):
        if command.program in ("cd", "pushd") and len(command.words) > 1:
            folder = paths.absolute(command.words[-1], folder)
        yield command, folder


def _operands(command: Command) -> list[str]:
    return [word for word in command.words[1:] if word and not word.startswith("-")]


def _revealed(command: Command) -> list[str]:
    operands, options = _operands(command), set(command.words)
    if command.outputs:
        return []
    if command.program == "git" and operands and operands[0] in _GIT_REVEALING:
        return [word.rpartition(":")[2] for word in operands[1:] if word[-1] != ":"]
    if command.program in _PATTERN_FIRST:
        quiet = "grep" in command.program and options & {"-c", "-l", "-L", "-q"}
        return [] if quiet else operands[1:]
    return [w.removeprefix("if=") for w in operands] if command.program in _REVEALING else []


def _path_arguments(call: Part) -> Iterator[str]:
    if not re.search("read|view|open|get_file|grep|content", call.tool.lower()):
        return  # a list of names is no content
    for key, value in arguments_of(call.text).items():
        if re.search("path|file", key.lower()):
            items = value if isinstance(value, list) else [value]
            yield from (item for item in items if isinstance(item, str) and 0 < len(item) < 4096)
