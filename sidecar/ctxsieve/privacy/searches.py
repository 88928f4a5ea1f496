"""Which private files a search of a whole folder would show.

To deny every search of a project that has a `.env` would make the agent useless. So the pattern is
tried on the private files, and in doubt it counts as a match.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import chain, pairwise, product
from typing import Any

import re2

from ctxsieve.actions import Verb, arguments_of, likely_action
from ctxsieve.privacy import access
from ctxsieve.privacy.rules.paths import Paths, is_within
from ctxsieve.shell import Command
from ctxsieve.shell.flow import Exposure
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

_GREPS = ("grep", "egrep", "fgrep", "rg", "ag", "ack")
_TAKES_A_VALUE = lazy_regex(
    r"-[ABCTdefgjmt]|--(?:(?:ex|in)clude(?:-dir)?|i?glob|regexp|type|\S*context)"
)
_ANY_LINE = lazy_regex(r"-[a-zA-Z]*[vf][a-zA-Z]*|--invert-match|--file(?:=.*)?|--passthru")
_NAMES_ONLY = lazy_regex(r"-[a-zA-Z]*[clq][a-zA-Z]*|--files(?:-with.*)?|--count|--quiet")
_HIDDEN_TOO = lazy_regex(r"--hidden|-[a-zA-Z]*(?:uu|\.).*|-g|--i?glob.*")
_INCLUDE_KEYS = ("glob", "glob_pattern", "include", "includePattern", "include_pattern")
_PLACE_KEYS = ("path", "paths", "file_path")
_LISTS_NAMES = lazy_regex(r"glob|list|^(?:ls|find)$", re.I)
_BY_MEANING = lazy_regex(r"semantic|codebase", re.I)
_BRACES = lazy_regex(r"\{([^{}]*)\}")


@dataclass
class _Search:
    patterns: list[str] = field(default_factory=list)  # none: any line may be shown
    includes: list[str] = field(default_factory=list)
    excludes: list[str] = field(default_factory=list)
    by_meaning: bool = False  # in the editor's index, which is taken to lack files such as `.env`

    def covers(self, path: str) -> bool:
        included = not self.includes or _matches(path, self.includes)
        return included and not _matches(path, self.excludes)

    def finds(self, text: str | None) -> bool:
        if text is None or not self.patterns:
            return True
        return any(_may_match(pattern, text) for pattern in self.patterns)


def private_hit(
    call: Part, paths: Paths, known: Collection[str], read: Callable[[str], str | None]
) -> str | None:
    """`known` names private files that a short walk could miss. `read` gives None if too large."""
    for folder, search in _searches(call, paths):
        below = (path for path in map(paths.absolute, known) if is_within(path, folder))
        for path in dict.fromkeys(chain(below, access.private_below(folder, paths))):
            rule = paths.rule(path)
            if not rule or (search.by_meaning and not rule.file):
                continue
            if search.covers(path[len(folder) :].lstrip("/")) and search.finds(read(path)):
                return paths.name(path)
    return None


def _searches(call: Part, paths: Paths) -> Iterator[tuple[str, _Search]]:
    """Each folder that the call looks through, and what it looks for."""
    action = likely_action(call)
    folders = {
        folder: exposure
        for pattern, exposure in access.exposed(call, paths).items()
        for folder in access.expanded(pattern, paths)
        if exposure > Exposure.USED and paths.disk.is_folder(folder)
    }
    if action.verb is Verb.SHELL:
        greps = filter(_grep_words, access.script_of(action, paths).commands)
        searches = [search for command in greps for search in _of_command(command)]
        for folder, exposure in folders.items():
            yield from (
                (folder, it) for it in (searches if exposure <= Exposure.HITS else [_Search()])
            )
    elif _BY_MEANING.search(call.tool):
        yield paths.root, _Search(by_meaning=True)
    elif action.verb is Verb.SEARCH and not _LISTS_NAMES.search(call.tool):
        arguments = arguments_of(call.text)
        places = folders if any(map(arguments.get, _PLACE_KEYS)) else access.folders(call, paths)
        yield from product(places, _of_tool(arguments))


def _of_tool(arguments: Mapping[str, Any]) -> Iterator[_Search]:
    if arguments.get("output_mode") in ("files_with_matches", "count"):
        return
    pattern = arguments.get("pattern") or arguments.get("query") or arguments.get("regex")
    globs = [it for key in _INCLUDE_KEYS if isinstance(it := arguments.get(key), str) and it]
    yield _with_globs(_Search([pattern] if isinstance(pattern, str) else []), globs)


def _grep_words(command: Command) -> tuple[str, ...]:
    if command.program == "git" and command.words[1:2] == ("grep",):
        return command.words[1:]
    return command.words if command.program in _GREPS else ()


def _options(command: Command) -> tuple[list[tuple[str, str]], list[str]]:
    """Its options with their values, and its operands."""
    options, operands = [], []
    for before, word in pairwise(_grep_words(command)):
        if _TAKES_A_VALUE.fullmatch(before):
            options.append((before, word))
        elif word.startswith("-"):
            name, _, value = word.partition("=")
            options.append((name, value))
        else:
            operands.append(word)
    return options, operands


def _of_command(command: Command) -> Iterator[_Search]:
    options, operands = _options(command)
    names = [name for name, _ in options]

    def values(*wanted: str) -> list[str]:
        return [value for name, value in options if name in wanted and value]

    if any(map(_NAMES_ONLY.fullmatch, names)):
        return
    patterns = (
        [] if any(map(_ANY_LINE.fullmatch, names)) else values("-e", "--regexp") or operands[:1]
    )
    search = _Search(patterns, excludes=values("--exclude", "--exclude-dir"))
    if command.program in ("rg", "ag") and not any(map(_HIDDEN_TOO.fullmatch, names)):
        search.excludes.append(".*")
    yield _with_globs(search, values("--include", "-g", "--glob", "--iglob"))


def _with_globs(search: _Search, globs: list[str]) -> _Search:
    search.includes += (glob for glob in globs if not glob.startswith("!"))
    search.excludes += (glob[1:] for glob in globs if glob.startswith("!"))
    return search


def _matches(path: str, globs: Iterable[str]) -> bool:
    """A glob may name the file or a folder above it, from any depth."""
    spellings = (it.replace("**/", "").strip("/").removeprefix("./") for it in _alternatives(globs))
    return any(
        fnmatchcase(f"/{path}/", f"*/{glob}/*") or ("/" in glob and fnmatchcase(path, f"{glob}*"))
        for glob in spellings
    )


def _alternatives(globs: Iterable[str]) -> Iterator[str]:
    for glob in globs:
        if braces := _BRACES.search(glob):
            start, end = glob[: braces.start()], glob[braces.end() :]
            yield from _alternatives(start + it + end for it in braces[1].split(","))
        else:
            yield from map(str.strip, glob.split(","))


def _may_match(pattern: str, text: str) -> bool:
    """As plain text, as an extended regular expression, or as a basic one."""
    if pattern.lower() in text.lower() or re.search(r"\$[\w({]|`|\n", pattern):
        return True
    basic = re.sub(r"(\\?)([(){}|+?])", lambda it: it[2] if it[1] else f"\\{it[2]}", pattern)
    options = re2.Options()
    options.log_errors = False
    understood = False
    for spelling in (pattern, basic):
        try:
            expression = "(?im)" + re.sub(r"\\[<>]", r"\\b", spelling)
            if re2.search(expression.encode(), text.encode(errors="replace"), options):
                return True
            understood |= spelling == pattern or not re.search(r"\(\?", pattern)
        except (re2.error, UnicodeError):
            continue
    return not understood
