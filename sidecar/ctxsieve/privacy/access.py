"""Which files a tool call shows or replaces, as absolute paths."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import NamedTuple

from ctxsieve.actions import Action, Verb, action_of, arguments_of, keys, likely_action, strings_of
from ctxsieve.actions.patches import sections_of
from ctxsieve.actions.roles import words_of
from ctxsieve.actions.script import strings_in_script
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.shell import Script, parse, programs
from ctxsieve.shell.flow import Exposure, doubtful, mentions, shown_by, without_tests
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

_SHOWS = frozenset(("cat", "content", "contents", "fetch", "get", "grep", "open", "read", "view"))
_MANAGES = frozenset(
    "add copy create delete exists info list mkdir move remove rename stat write".split()  # noqa: SIM905
)
_STARTS_ANEW = lazy_regex(r'"create_file"|"old_?[sS]tr(?:ing)?": ?""')
_UNKNOWN_START = lazy_regex(r"^(?!\$\{?HOME\b).*[$`][^/]*/")
_MENTION = lazy_regex(r"^@|(?:#L?|:)\d+(?:[-:]L?\d+)?$")  # as in `@notes.md#L1-9` and `notes.md:12`
_GLOB = lazy_regex(r"[*?]|\[[^/]+\]")
_COMPOSES = ("", ":", "cat", "echo", "printf", "tee")
_WRITES_IN_CODE = lazy_regex(
    r"""open\(\s*["']([^"'\n]+)["']\s*,\s*(?:mode\s*=\s*)?["']w"""
    r"""|["']([^"'\n]+)["']\s*\)\.write_(?:text|bytes)|(?:writeFile(?:Sync)?|File\.write)\(\s*["']([^"'\n]+)"""
)
_READS_IN_CODE = lazy_regex(r"\.read|readFile|\.load|readlines")
_MOST_MATCHES = 2000
_MOST_SEARCHED = 10_000  # entries of folders that are not private themselves


class Replacement(NamedTuple):
    path: str
    composed: bool  # by text of the model's own
    certain: bool = True  # if not, the command could not be read, and only mentions the path


def script_of(action: Action, paths: Paths) -> Script:
    if action.scripted and not action.key:
        return Script(())  # it holds no literal command, so its text is JavaScript
    return parse(action.command, shell_of(action, paths) != "bash")


def shell_of(action: Action, paths: Paths) -> str:
    return action.shell or ("bash" if paths.root.startswith("/") else "powershell")


def exposed(call: Part, paths: Paths) -> dict[str, Exposure]:
    """The files, folders and globs that the call's result may show, and how."""
    action = likely_action(call)
    found: dict[str, Exposure] = {}
    for spelled, exposure in _exposed(call, action, paths):
        forms = (
            dict.fromkeys((spelled, _MENTION.sub("", spelled))) if exposure > Exposure.NAME else ()
        )
        for path in (path for form in forms for path in located(form, action, paths)):
            found[path] = max(exposure, found.get(path, exposure))
    return found


def touched(call: Part, paths: Paths) -> list[str]:
    """All that might be a path, also inside a script or the arguments of an unknown tool."""
    action = likely_action(call)
    spelled = [*(path for path, _ in _exposed(call, action, paths)), *action.writes]
    spelled += filter(None, map(programs.folder_of, script_of(action, paths).commands))
    spelled += [it for it in mentions(action.command[:4000]) if "/" in it or "\\" in it][:100]
    found = (path for it in dict.fromkeys(spelled) for path in located(it, action, paths))
    return [*found, *map(paths.absolute, action.folders)]


def private_shown(call: Part, paths: Paths) -> list[str]:
    """The names of the private files and folders that the call reads, searches or prints.

    A program may use a file that is private by default, as in `source .env && make`.
    """
    names = []
    for pattern, exposure in exposed(call, paths).items():
        for path in expanded(pattern, paths):
            rule, is_file = paths.rule(path), paths.real_file(path) is not None
            if exposure > Exposure.USED:
                is_shown = is_file or paths.disk.is_folder(path) or exposure >= Exposure.LINES
            else:
                is_shown = is_file and path == pattern and bool(rule and rule.file)
            if rule and is_shown:
                names.append(paths.name(path))
    return list(dict.fromkeys(names))


def replaced(call: Part, paths: Paths) -> list[Replacement]:
    """The files whose content the call would throw away."""
    action = likely_action(call)
    spelled = [Replacement(it, True) for it in _created(call, action)]
    script = script_of(action, paths)
    for command in script.commands:
        composed = command.program in _COMPOSES
        targets = programs.replaced_files(command)
        spelled += (Replacement(command.located(it), composed) for it in targets)
        for code in programs.inline_code(command):
            written = [] if _READS_IN_CODE.search(code) else _WRITES_IN_CODE.findall(code)
            spelled += (Replacement(command.located("".join(it)), True) for it in written)
        if command.program not in programs.READ_ONLY:
            spelled += (Replacement(it, True, False) for it in doubtful(command))
    if not script.understood:
        spelled += (Replacement(it, True, False) for it in _anywhere(action, script))
    return [
        it._replace(path=path)
        for it in spelled
        for pattern in located(it.path, action, paths)
        for path in (expanded(pattern, paths) if it.certain else [pattern])
    ]


def folders(call: Part, paths: Paths) -> set[str]:
    """Where the call's relative paths start."""
    action = likely_action(call)
    inner = set(map(programs.folder_of, script_of(action, paths).commands)) or {""}
    return {paths.absolute(it or ".", start) for it in inner for start in _starts(action, paths)}


def located(spelled: str, action: Action, paths: Paths) -> list[str]:
    """Each absolute path that a call may mean by this word."""
    forms = [spelled]
    if action.verb is Verb.SHELL:
        if "\\" in spelled:  # a separator on Windows, and an escape elsewhere
            forms.append(spelled.replace("\\", ""))
        if "$" in spelled or "`" in spelled:  # `$ROOT/notes` is most often `notes`
            forms.append(_UNKNOWN_START.sub("", spelled))
    usable = [it for it in dict.fromkeys(forms) if 0 < len(it) < 4096 and "\n" not in it]
    return [paths.absolute(it, start) for start in _starts(action, paths) for it in usable]


def expanded(pattern: str, paths: Paths) -> list[str]:
    """What a glob matches; behind `**`, only the private files. Any other path stays as it is."""
    if not _GLOB.search(pattern) or paths.real_file(pattern):
        return [pattern]
    top, deep, rest = pattern.partition("/**")
    if not deep:
        return list(islice(paths.disk.matching(pattern), _MOST_MATCHES))
    wanted = ("*" + rest.replace("**/", "")).lower()
    tops = islice(paths.disk.matching(top), 20) if _GLOB.search(top) else [top]
    found = (path for folder in tops for path in private_below(folder, paths))
    return [it for it in islice(found, _MOST_SEARCHED) if fnmatchcase(it.lower(), wanted)]


def private_below(folder: str, paths: Paths) -> Iterator[str]:
    searched = 0
    for current, names in paths.disk.below(folder):
        is_known = any(current.startswith(top) for top in paths.tops)
        if names and (not is_known or paths.may_list(current, names)):
            yield from (it for name in names if paths.listed(it := f"{current}/{name}"))
        searched += 1 + len(names)
        if searched > _MOST_SEARCHED:
            return


def _starts(action: Action, paths: Paths) -> list[str]:
    named = [paths.absolute(folder) for folder in action.folders]
    return [*named, paths.root] if action.scripted or not named else named


def _exposed(call: Part, action: Action, paths: Paths) -> Iterator[tuple[str, Exposure]]:
    if action.verb in (Verb.PLAN, Verb.RECALL, Verb.WRITE):
        return
    if action.verb is Verb.EDIT:  # the result of an edit quotes the lines around it
        yield from ((path, Exposure.HITS) for path in action.writes)
        return
    yield from ((path, Exposure.LINES) for path in action.reads if action.verb is Verb.READ)
    script = script_of(action, paths)
    yield from shown_by(script).items()
    if not script.understood:
        yield from ((path, Exposure.RESHAPED) for path in _anywhere(action, script))
    named = _named_exposure(call, action)
    for key, text in _other_strings(call, action):
        is_path = keys.is_path(key) or key in ("include", "glob") or text.startswith("file://")
        if is_path or (action.verb is Verb.OTHER and " " not in text):
            yield text, named
        if action.verb in (Verb.OTHER, Verb.SHELL):
            yield from ((path, Exposure.USED) for path in mentions(text[:20_000]))


def _named_exposure(call: Part, action: Action) -> Exposure:
    """What a tool does with a file that one of its arguments names outright."""
    words = words_of(call.tool.rpartition("__")[2])
    if action.verb is Verb.SEARCH:
        searches_text = "grep" in words or {"pattern", "regex", "query"} & set(
            arguments_of(call.text)
        )
        return Exposure.LABELLED if searches_text and "glob" not in words else Exposure.NAME
    if action.verb is Verb.SHELL or (words & _MANAGES and not words & (_SHOWS - {"get"})):
        return Exposure.USED
    return Exposure.LINES


def _other_strings(call: Part, action: Action) -> Iterator[tuple[str, str]]:
    """All but the command, which the parser reads."""
    arguments = arguments_of(call.text)
    if action.scripted:
        script = arguments["input"]
        found: Iterable[tuple[str, str]] = (
            (it.key, it.value(script)) for it in strings_in_script(script) if it.key != "cmd"
        )
    else:
        found = ((key, text) for key, text, _ in strings_of(arguments) if key != action.key)
    return ((key, text) for key, text in found if not (keys.is_label(key) or keys.is_folder(key)))


def _anywhere(action: Action, script: Script) -> list[str]:
    """Each path that a command mentions, from each folder that it may be in."""
    starts = {command.folder: command for command in script.commands if command.folder}
    found = [it for it in mentions(without_tests(action.command)) if re.search(r"\w", it)]
    return [*found, *(command.located(path) for command in starts.values() for path in found)]


def _created(call: Part, action: Action) -> Iterator[str]:
    """By a tool that writes files, or by a patch."""
    if action_of(call).verb in (Verb.FETCH, Verb.SEARCH, Verb.READ, Verb.PLAN):
        return
    if action.verb is Verb.WRITE or (action.verb is Verb.EDIT and _STARTS_ANEW.search(call.text)):
        yield from action.writes
    elif "*** " in call.text or "/dev/null" in call.text:
        strings = [
            text
            for key, text in _other_strings(call, action)
            if not keys.is_change(key) or keys.hold_patch([key])
        ]
        for text in (action.command, *strings):
            yield from (section.created for section in sections_of(text) if section.created)
