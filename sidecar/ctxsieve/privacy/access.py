"""Which files a tool call shows or replaces, as absolute paths."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ctxsieve.actions import Action, Verb, action_of
from ctxsieve.privacy.literals import strings_in
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.shell import Command, commands
from ctxsieve.transcript import Part

# Beyond plain viewers: programs whose output gives away the files that they are handed.
_REVEALING = frozenset(
    """
    base32 base64 bzcat column comm cut dd diff fold gc hexdump iconv od paste pdftotext rev
    select-string sort sqlite3 strings tr type uniq xxd xzcat zcat
    """.split()  # noqa: SIM905
)
_PATTERN_FIRST = ("awk", "gawk", "jq", "yq")
_GREPS = ("ack", "ag", "egrep", "fgrep", "grep", "rg")
_GREP_VALUED = re.compile(r"-[ABCTefgmt]|--(?:(?:ex|in)clude(?:-dir)?|i?glob|regexp|type)")
_GIT_REVEALING = ("blame", "cat-file", "diff", "grep", "log", "show")
_GIT_PATCH = re.compile(r"-[puUL]|--patch|--unified")
_GIT_SUMMARY = re.compile(r"--(?:(?:num|short)?stat|name-only|name-status)")
_RESHAPING = re.compile(r"-[a-zA-Z]*o[a-zA-Z]*|--only-matching|--replace.*|--.*word.*")
_WORKDIR = re.compile(
    r"""\b(?:workdir|cwd|working_directory|dir_path|directory)["']?\s*:\s*["']([^"'\n]+)"""
)
_ADDED = re.compile(r"\*\*\* (?:Add File|Move to): ((?:(?!\\n)[^\n])+)")
_APPEND = re.compile(r"""(?:>>|\btee\s+(?:-a|--append)\s)\s*["']?([^\s"';|&]+)""")
_STARTS_ANEW = re.compile(r'"create_file"|"old_?[sS]tring": ?""')
_COPYING = ("cp", "install", "mv")
_PATH_LIKE = re.compile(r"[\w./\\~*?@+:-]+")
_MOST_MENTIONED = 100


def shown(call: Part, action: Action, paths: Paths) -> list[str]:
    if action.verb is Verb.SHELL:
        found = [
            paths.absolute(word, folder)
            for command, folder in _located(call, action, paths)
            for word in (*_revealed(command), *(w for w in command.words if w in action.reads))
        ]
        return list(dict.fromkeys(found))
    named = action.reads
    shows = re.search("read|view|open|get_file|grep|content|fetch", call.tool.lower())
    if shows and action.verb in (Verb.READ, Verb.SEARCH, Verb.FETCH, Verb.OTHER):
        named += tuple(_path_arguments(call))
    elif action.verb is Verb.EDIT:  # the result of an edit quotes the lines around it
        named = action.writes
    return list(dict.fromkeys(map(paths.absolute, named)))


def mentioned(call: Part, action: Action, paths: Paths) -> list[str]:
    """All that might be a path, also inside a script or the arguments of an unknown tool."""
    if action.verb is Verb.SHELL:
        words = _PATH_LIKE.findall(action.command, 0, 4000)
    else:
        words = [it.value for it in strings_in(call.text) or () if it.key]
    words = [word for word in dict.fromkeys(words) if 0 < len(word) < 1000 and "\n" not in word]
    starts = folders(call, action, paths)
    return [paths.absolute(word, start) for word in words[:_MOST_MENTIONED] for start in starts]


def touched(call: Part, paths: Paths) -> list[str]:
    action = action_of(call)
    return (
        shown(call, action, paths) + changed(call, action, paths) + mentioned(call, action, paths)
    )


def folders(call: Part, action: Action, paths: Paths) -> set[str]:
    """Where the call's relative paths start."""
    return {folder for _, folder in _located(call, action, paths)} or {paths.root}


def only_quotes(action: Action) -> bool:
    """Whether files appear only as grep's lines or a diff's hunks, which are found one by one."""
    fed = False
    for command in commands(action.command):
        is_diff = command.program == "git" and _git_operands(command)[:1] in (["diff"], ["log"])
        if command.program in _GREPS or is_diff:
            if any(map(_RESHAPING.fullmatch, command.words)):
                return False
        elif fed:
            if command.program not in ("cat", "head", "sort", "uniq", "wc"):
                return False
        elif _revealed(command) or set(command.words) & set(action.reads):
            return False
        fed = command.piped
    return action.verb is Verb.SHELL


def is_foreign_write(call: Part, action: Action) -> bool:
    """For a tool of some MCP server, which may or may not work on this disk."""
    return action.verb is Verb.OTHER and bool(re.search("(write|edit)_?file", call.tool.lower()))


def changed(call: Part, action: Action, paths: Paths) -> list[str]:
    writes = _path_arguments(call) if is_foreign_write(call, action) else action.writes
    starts = folders(call, action, paths)
    return [paths.absolute(path, folder) for path in writes for folder in starts]


def replaced(call: Part, action: Action, paths: Paths) -> list[tuple[str, bool]]:
    """The files whose content the call would throw away; True if for text of the model's own."""
    named = [] if action.verb is Verb.WRITE else [it.strip() for it in _ADDED.findall(call.text)]
    if action.verb is Verb.WRITE or _STARTS_ANEW.search(call.text):
        named += action.writes
    elif is_foreign_write(call, action) and "write" in call.tool.lower():
        named += _path_arguments(call)
    found = [(paths.absolute(path, _start(call, paths)), True) for path in named]
    appended = Counter(_APPEND.findall(action.command))
    for command, folder in _located(call, action, paths):
        targets, operands = list(command.outputs), _operands(command)
        if command.program == "tee":
            targets += operands
        elif command.program in _COPYING and not {"-n", "--no-clobber"} & set(command.words):
            for last in operands[1:][-1:]:  # a file, or a folder that takes the others
                targets += last, *(f"{last}/{it.rpartition('/')[2]}" for it in operands[:-1])
        composed = command.program in ("cat", "echo", "printf", "tee")
        for target in targets:
            appended[target] -= 1
            if appended[target] < 0:
                found.append((paths.absolute(target, folder), composed))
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


def _operands(command: Command, valued: re.Pattern[str] | None = None) -> list[str]:
    """`valued` matches the options that take the next word."""
    return [
        word
        for before, word in pairwise(command.words)
        if word and not word.startswith("-") and not (valued and valued.fullmatch(before))
    ]


def _git_operands(command: Command) -> list[str]:
    return _operands(command, re.compile("-[Cc]"))


def _revealed(command: Command) -> list[str]:
    operands, options = _operands(command), set(command.words)
    if command.outputs:
        return []
    if command.program == "git":
        return _revealed_by_git(command)
    if command.program in _GREPS:
        if "grep" in command.program and options & {"-c", "-l", "-L", "-q"}:
            return []
        operands = _operands(command, _GREP_VALUED)
        return operands if options & {"-e", "-f", "--regexp"} else operands[1:]
    if command.program in _PATTERN_FIRST:
        return operands[1:]
    return [w.removeprefix("if=") for w in operands] if command.program in _REVEALING else []


def _revealed_by_git(command: Command) -> list[str]:
    verb, *operands = _git_operands(command) or [""]
    is_summary = verb == "log" or any(map(_GIT_SUMMARY.match, command.words))
    if verb not in _GIT_REVEALING or (is_summary and not any(map(_GIT_PATCH.match, command.words))):
        return []
    return [word.rpartition(":")[2] for word in operands if word[-1] != ":"]


def _path_arguments(call: Part) -> Iterator[str]:
    for key, value, *_ in strings_in(call.text) or ():
        is_path = re.search("path|file", key.lower()) or value.startswith("file://")
        if is_path and 0 < len(value) < 4096:
            yield value
