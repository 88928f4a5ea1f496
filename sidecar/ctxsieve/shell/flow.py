"""Follows the text of files through a script's pipes, substitutions, variables and copies."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from itertools import pairwise, takewhile

from ctxsieve.shell import programs
from ctxsieve.shell.command import Command, Script, joined
from ctxsieve.text.patterns import lazy_regex


class Exposure(IntEnum):
    """How much of a file may be in the output. Each one covers those before it."""

    NAME = 0  # only its name
    USED = 1  # a program had it, and prints what it likes
    LABELLED = 2  # some of its lines, under its name: a diff, or a search through a folder
    HITS = 3  # some of its lines, or none
    LINES = 4  # its lines as they are
    PIECES = 5  # parts of its lines
    RESHAPED = 6  # its text in a shape that cannot be known


Stream = dict[str, Exposure]  # by path, from where the script started

_PATH_LIKE = lazy_regex(r"[\w./\\~*?@+-]+(?::[/\\][\w./\\~*?@+-]+)?")
_QUOTED = lazy_regex(r"""(?=["']([^"'\n]{1,300})["'])""")
_GREP_QUIET = lazy_regex(r"-[a-zA-Z]*[cq][a-zA-Z]*|--count|--quiet")
_GREP_NAMES = lazy_regex(r"-[a-zA-Z]*l[a-zA-Z]*|-L|--files.*")
_GREP_UNLABELLED = lazy_regex(r"-[a-zA-Z]*h[a-zA-Z]*|--no-filename")
_GREP_RESHAPES = lazy_regex(r"-[a-zA-Z]*o[a-zA-Z]*|--only-matching|--replace.*|--json")
_GREP_RECURSES = lazy_regex(r"-[a-zA-Z]*[rR][a-zA-Z]*|--recursive")
_SED_SELECTS = lazy_regex(r"(?:(?:[\d$,+~ ]|/[^/]*/)*!?[pdq];? *)+")
_GIT_PATCH = lazy_regex(r"-[puUL]|--patch|--unified")
_GIT_SUMMARY = lazy_regex(r"--(?:(?:num|short)?stat|name-only|name-status|quiet)")
_DUMPS = lazy_regex(
    r"\b(?:print|puts|log|stdout\.write)\b[^\n;]{0,60}?"
    r"\b(?:open|Path|readFileSync|File\.read|file_get_contents)\(([^)\n]{1,300})"
)
_TESTS_PATH = lazy_regex(r"""\(\s*Test-Path\s+(?:-\w*Path\s+)?["']?[\w./\\:-]+["']?\s*\)""", re.I)
_RECURSES = lazy_regex(r"-r(?:ec\w*)?|/s", re.I)
_LOADS_SETTINGS = lazy_regex(r"--(?:env|dotenv)[-_]?file")


def mentions(text: str) -> list[str]:
    """All that might be a path, in a text of any language."""
    quoted = [it for it in _QUOTED.findall(text) if " " in it and re.search(r"[/\\]|\.\w+$", it)]
    return list(dict.fromkeys([*_PATH_LIKE.findall(text), *quoted]))


def shown_by(script: Script) -> Stream:
    """The files that the script's output may show, and how."""
    flow = _Flow()
    for command in script.commands:
        flow.run(command)
    return flow.shown


def doubtful(command: Command) -> list[str]:
    """The paths in a command of PowerShell or cmd that is not known to leave files alone."""
    harmless = (programs.SILENT - programs.COPIERS) | programs.LISTERS | programs.ALIKE_EVERYWHERE
    if "/" not in "".join(command.words):  # which may have been a backslash in the pattern
        harmless |= programs.GREPS
    is_plain = not re.search(r"[({$]", "".join(command.words[1:]))
    is_harmless = command.program in harmless or command.program == "git"  # git is git anywhere
    if not command.foreign or (is_harmless and is_plain):
        return []
    pairs = pairwise(("", *command.words, *command.inputs))
    words = [it for before, it in pairs if not any(map(_LOADS_SETTINGS.match, (before, it)))]
    paths = [path for word in map(without_tests, words) for path in (word, *mentions(word))]
    return list(map(command.located, [*paths, *_deep_globs(command)]))


def without_tests(text: str) -> str:
    """PowerShell's conditions do not parse as bash, but this one only asks if a file exists."""
    return _TESTS_PATH.sub("", text)


def _deep_globs(command: Command) -> list[str]:
    """What `Get-ChildItem -Recurse *.txt` or `findstr /s x *.txt` finds in the folders below."""
    is_deep = command.foreign and any(map(_RECURSES.fullmatch, command.words))
    globs = (posixpath.split(word) for word in command.words if is_deep and "*" in word)
    return [joined(folder, f"**/{name}") for folder, name in globs]


class _Flow:
    def __init__(self) -> None:
        self.shown: Stream = {}
        self._printed: dict[Command, Stream] = {}
        self._copies: dict[str, Stream] = {}  # the files that the script wrote, with what went in

    def run(self, command: Command) -> None:
        fed = _merged(self._printed.get(source, {}) for source in command.fed_by)
        fed = _merged([fed, self._files(command, command.inputs, Exposure.LINES)])
        given = _merged(self._printed.get(source, {}) for source in command.substituted)
        if command.program == "tee" and any(word.startswith("/dev/") for word in command.words):
            self._show(fed)
        printed = self._printed[command] = self._output(command, fed, given)
        for path in (*command.outputs, *programs.rewritten_files(command)):
            self._copy(command.located(path), printed)
        for source, target in programs.copies(command):
            self._copy(command.located(target), self._files(command, [source], Exposure.LINES))
        if command.outputs or command.silenced:
            self._printed[command] = {}
        elif command.captured and not command.piped:  # it may end up in any program's hands
            self._show(_at_most(printed, Exposure.USED))
        elif not command.piped and command.program not in programs.VARIABLE_READERS:
            self._show(printed)
        self._show(dict.fromkeys(doubtful(command), Exposure.RESHAPED))

    def _show(self, stream: Stream) -> None:
        for path, exposure in stream.items():
            self.shown[path] = max(exposure, self.shown.get(path, exposure))

    def _output(self, command: Command, fed: Stream, given: Stream) -> Stream:
        program, arguments = command.program, command.words[1:]
        if inner := programs.inner_words(command):
            names = fed if program == "xargs" else self._listed(command)
            lists = [word for before, word in pairwise(command.words[:4]) if before == "-a"]
            given = _merged([names, given, self._files(command, lists, Exposure.LINES)])
            return self._output(replace(command, words=inner), {}, given)
        if command.foreign and program not in ("select-object", "format-table", "measure-object"):
            fed = dict.fromkeys(fed, Exposure.RESHAPED)  # its pipes carry files, not their names
        if not program:
            return fed  # `$(< file)`
        if program in programs.ECHOES:
            named = self._files(command, _named_in(arguments), Exposure.NAME)
            return _merged([named, _altered(given, Exposure.PIECES)])
        if program in programs.LISTERS:
            return self._listed(command)
        if program in programs.SILENT or command.edits_in_place:
            return {}
        if program == "git":
            return self._git(command, given)
        exposure = _exposure(command)
        if exposure is None:
            return self._unknown(command, fed, given)
        paths = (
            []
            if program in ("tee", "tr", *programs.VARIABLE_READERS)
            else programs.file_operands(command)
        )
        if program in programs.GREPS and not paths and not (command.fed_by or command.inputs):
            paths = ["."]
        if exposure is Exposure.NAME:
            is_quiet = any(map(_GREP_QUIET.fullmatch, arguments))
            return {} if is_quiet else self._files(command, paths, exposure)
        if exposure >= Exposure.PIECES:
            fed = _altered(fed, exposure)
        elif program not in ("cat", "tee", "read"):  # a filter may let none of the lines through
            fed = {path: Exposure.HITS if it is Exposure.LINES else it for path, it in fed.items()}
        read = [self._files(command, paths, exposure), _as_operands(given, exposure)]
        if program not in programs.GREPS:  # a script for sed or awk may open files of its own
            read.append(self._files(command, _named_in(arguments), Exposure.USED))
        read.append(self._files(command, _named_in(command.documents), Exposure.NAME))
        return _merged([*read, fed])

    def _unknown(self, command: Command, fed: Stream, given: Stream) -> Stream:
        words = [*command.words[1:], *command.assignments, *command.documents]
        is_interpreter = programs.INTERPRETER.fullmatch(command.program) is not None
        code = programs.inline_code(command)
        if is_interpreter and not code and (run := programs.operands(command)):
            words.remove(run[0])  # a program's output is not its text
            given = _merged([given, self._written(command.located(run[0]))])
        used = [
            self._files(command, _named_in(words), Exposure.USED),
            dict.fromkeys(given, Exposure.USED),
        ]
        if code:  # a line of code in a pipe is a filter
            dumped = [path for it in code for line in _DUMPS.findall(it) for path in mentions(line)]
            used += (
                _altered(fed, Exposure.RESHAPED),
                self._files(command, dumped, Exposure.RESHAPED),
            )
        return _merged([*used, fed if command.foreign else dict.fromkeys(fed, Exposure.USED)])

    def _git(self, command: Command, given: Stream) -> Stream:
        words = command.words
        command = replace(command, folder=programs.folder_of(command))
        verb, *paths = programs.operands(command) or [""]
        if verb == "ls-files":
            return self._files(command, paths or ["."], Exposure.NAME)
        is_summary = verb == "log" or any(map(_GIT_SUMMARY.match, words))
        if verb not in ("annotate", "blame", "cat-file", "diff", "grep", "log", "show"):
            return {}
        if is_summary and not any(map(_GIT_PATCH.match, words)):
            return {}
        # An earlier version's lines are not those on disk, so only a label tells them apart.
        is_labelled = verb in ("diff", "log", "show", "grep") and not any(
            "word" in word or word in ("-h", "-o") for word in words if word.startswith("-")
        )
        versions = [path.partition(":")[2] for path in paths if ":" in path[:-1]]
        exposure = Exposure.LABELLED if is_labelled else Exposure.RESHAPED
        if verb == "grep":
            paths = paths[1:] or ["."]
        return _merged(
            [
                self._files(command, paths, exposure),
                self._files(command, versions, Exposure.RESHAPED),
                dict.fromkeys(versions, Exposure.RESHAPED),  # git counts these from its top
                dict.fromkeys(given, exposure),
            ]
        )

    def _listed(self, command: Command) -> Stream:
        paths = programs.operands(command)
        if command.program == "find":
            paths = list(takewhile(lambda word: word[:1] not in "-(!", command.words[1:]))
            pairs = pairwise(command.words)
            names = [word for before, word in pairs if before in ("-name", "-iname")]
            if names and not {"-not", "!", "-prune"} & set(command.words):
                paths = [joined(top, f"**/{name}") for top in paths or ["."] for name in names]
        return self._files(command, [*paths, *_deep_globs(command)] or ["."], Exposure.NAME)

    def _files(self, command: Command, paths: Iterable[str], exposure: Exposure) -> Stream:
        found = {command.located(path): exposure for path in paths if 0 < len(path) < 1000}
        copies = [self._written(path) for path in found] if self._copies else []
        if exposure >= Exposure.PIECES:
            copies = [_altered(copy, exposure) for copy in copies]
        elif exposure is not Exposure.LINES:
            most = Exposure.HITS if exposure is Exposure.LABELLED else exposure
            copies = [_at_most(copy, most) for copy in copies]
        return _merged([found, *copies])

    def _written(self, path: str) -> Stream:
        """What the script has put into this file, or into a folder above it."""
        path = posixpath.normpath(path)
        above = (path[: found.start()] for found in re.finditer("/", path))
        maybe = (_at_most(self._copies.get(folder, {}), Exposure.HITS) for folder in above)
        return _merged([self._copies.get(path, {}), *maybe])

    def _copy(self, path: str, stream: Stream) -> None:
        path = posixpath.normpath(path)
        self._copies[path] = _merged([self._copies.get(path, {}), stream])


def _exposure(command: Command) -> Exposure | None:
    """How a program shows the files that it reads. None if that is not known."""
    program, arguments = command.program, command.words[1:]
    if program in programs.GREPS:
        if any(_GREP_QUIET.fullmatch(it) or _GREP_NAMES.fullmatch(it) for it in arguments):
            return Exposure.NAME
        if any(map(_GREP_RESHAPES.fullmatch, arguments)):
            return Exposure.PIECES
        is_unlabelled = any(map(_GREP_UNLABELLED.fullmatch, arguments)) or (
            program == "rg" and "-I" in arguments
        )
        is_deep = "grep" not in program or any(map(_GREP_RECURSES.fullmatch, arguments))
        return Exposure.LABELLED if is_deep and not is_unlabelled else Exposure.HITS
    if program == "sed":
        scripts = set(arguments) - set(programs.file_operands(command))
        selects = all(it.startswith("-") or _SED_SELECTS.fullmatch(it) for it in scripts)
        return Exposure.HITS if selects else Exposure.PIECES
    if program in ("head", "tail") and any(it.startswith(("-c", "--bytes")) for it in arguments):
        return Exposure.PIECES
    if programs.output_options(command):
        return None
    if program in programs.CUTTERS:
        return Exposure.PIECES
    if program in programs.LINE_FILTERS:
        return Exposure.LINES
    is_encoder = program == "openssl" and arguments[:1] in (("base64",), ("enc",))
    is_filter = program == "perl" and any(re.match(r"-\w*[np]", it) for it in arguments)
    if program in programs.RESHAPERS or is_encoder or is_filter:
        return Exposure.RESHAPED
    return None


def _merged(streams: Iterable[Stream]) -> Stream:
    merged: Stream = {}
    for stream in streams:
        for path, exposure in stream.items():
            merged[path] = max(exposure, merged.get(path, exposure))
    return merged


def _named_in(texts: Iterable[str]) -> list[str]:
    return [path for text in texts for path in (text, *mentions(text[:20_000])[:300])]


def _altered(stream: Stream, exposure: Exposure) -> Stream:
    """A name stays a name, and a program's own output its own."""
    return {path: max(it, exposure) if it > Exposure.USED else it for path, it in stream.items()}


def _at_most(stream: Stream, most: Exposure) -> Stream:
    return {path: min(exposure, most) for path, exposure in stream.items()}


def _as_operands(given: Stream, exposure: Exposure) -> Stream:
    """A substitution gives a program a file's name or its text, as in `cat <(rev file)`."""
    return {path: max(it, exposure) for path, it in given.items()}
