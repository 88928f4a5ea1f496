"""Decides on a tool's result by the files that its call named.

Only the private part goes. Where the lines of a file can be told from the rest of the output, those
lines are withheld. Where they cannot, all that was printed is, and the exit code stays.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from ctxsieve.actions import Action, Verb, likely_action
from ctxsieve.actions.refused import is_reason
from ctxsieve.privacy import access
from ctxsieve.privacy.drawn import DrawnLines
from ctxsieve.privacy.finder import Finder
from ctxsieve.privacy.listings import find_headed, find_listed
from ctxsieve.privacy.placeholders import Span, file_notice
from ctxsieve.privacy.rules.paths import PathPattern, Paths, is_within
from ctxsieve.privacy.status import output_of, says_nothing
from ctxsieve.privacy.variables import is_env_file
from ctxsieve.shell import programs
from ctxsieve.shell.flow import Exposure
from ctxsieve.transcript import Part

_MOST_FILES, _MOST_BYTES = 300, 1 << 20  # that are read to judge one result


class Withheld(NamedTuple):
    """All that the call printed goes, for the sake of this private file."""

    name: str
    places: list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class _Opened:
    """A private file or folder that the call had."""

    path: str
    rule: PathPattern
    exposure: Exposure
    named: bool  # for sure, and not by a search through some folder above it
    is_file: bool = True

    @property
    def is_printed(self) -> bool:
        return self.named and self.is_file and self.exposure >= Exposure.HITS

    @property
    def is_settings(self) -> bool:
        return self.is_file and is_env_file(self.path)

    def teach(self, drawn: DrawnLines, name: str, text: str) -> None:
        """What to look for depends on what the command did with the text."""
        is_stated = self.rule.file is not None and self.is_file and not self.is_settings
        is_used = self.named and self.exposure is Exposure.USED
        by_words = is_stated and (is_used or self.exposure >= Exposure.PIECES)
        drawn.add(name, text, printed=self.is_printed, by_words=by_words)
        if self.exposure is Exposure.LINES:
            drawn.add_edges(name, text)
        elif self.exposure is Exposure.PIECES and self.named:
            (drawn.add_values if self.is_settings else drawn.add_pieces)(name, text)


def judge_result(finder: Finder, text: str, call: Part | None) -> Withheld | list[Span]:
    """What goes for the call's sake: all of the output, or some of its lines."""
    if call is None or says_nothing(text) or is_reason(text):
        return []
    action, paths = likely_action(call), finder.paths
    exposed = access.exposed(call, paths)
    opened = list(_opened(exposed, action, paths))
    spans = _labelled(finder, text, call, action)
    if not opened:
        return spans
    places = output_of(text)
    notices = {file_notice(paths.name(it.path)) for it in opened}
    if all(text[start:end] in notices for start, end in places):
        return spans
    verdict = _sole_source(exposed, opened, action, paths) or _lines(finder, text, opened, action)
    if isinstance(verdict, _Opened):
        is_report = action.verb is Verb.EDIT and "\n" not in text  # it says that it was made
        return spans if is_report else Withheld(paths.name(verdict.path), places)
    return spans + verdict


def _opened(exposed: dict[str, Exposure], action: Action, paths: Paths) -> Iterator[_Opened]:
    reads = {path for it in action.reads for path in access.located(it, action, paths)}
    for pattern, exposure in exposed.items():
        is_used = exposure is Exposure.USED
        if is_used and not re.search(r"\w[^/]*$", pattern) and not paths.rule(pattern):
            continue  # a lone `*` in some code
        for path in access.expanded(pattern, paths):
            rule = paths.rule(path)
            if rule is None:
                # Its private files may be among the output, with no name to tell them by.
                if exposure > Exposure.LABELLED and paths.disk.is_folder(path):
                    below = ((it, paths.listed(it)) for it in access.private_below(path, paths))
                    yield from (_Opened(it, why, exposure, False) for it, why in below if why)
            elif paths.real_file(path) or paths.disk.is_folder(path):
                is_sure = not is_used and "**" not in pattern and not paths.disk.is_folder(path)
                is_named = path == pattern or is_sure or bool(paths.rule(pattern))
                yield _Opened(path, rule, exposure, is_named, not paths.disk.is_folder(path))
            # A mere word may look like a private file's name, as `.key` does to jq.
            elif not is_used and (path in reads or rule.file):
                yield _Opened(path, rule, exposure, True, is_file=False)


def _sole_source(
    exposed: dict[str, Exposure], opened: list[_Opened], action: Action, paths: Paths
) -> _Opened | None:
    """The file, if the call shows nothing but private files."""
    printed = [it for it in opened if it.named and it.exposure > Exposure.USED]
    if any(it.exposure is Exposure.PIECES and it.is_settings for it in printed):
        return None  # it may be only the names, which are not private
    if not printed or action.verb is Verb.EDIT:
        return None
    if any(it.exposure is Exposure.LABELLED and not it.is_file for it in printed):
        return None
    private = {it.path for it in printed}
    for path, exposure in exposed.items():
        is_there = paths.real_file(path) or paths.disk.is_folder(path) or "*" in path
        is_public = path not in private and not paths.rule(path)
        if exposure > Exposure.USED and is_public and (is_there or action.verb is Verb.SHELL):
            return None
    last = [
        command
        for command in access.script_of(action, paths).commands
        if command.words and not (command.piped or command.captured or command.outputs)
    ]
    printers = [it for it in last if it.program not in ("cd", "exit", "export", "set", "true")]
    is_diff = (
        any(it.program == "git" for it in printers) and printed[0].exposure is Exposure.LABELLED
    )
    return printed[0] if len(printers) <= 1 and not is_diff else None


def _lines(
    finder: Finder, text: str, opened: list[_Opened], action: Action
) -> _Opened | list[Span]:
    """The lines to withhold, or a file whose part of the output cannot be told from the rest."""
    paths, drawn, room = finder.paths, DrawnLines(), _MOST_BYTES
    expected: list[_Opened] = []
    parts: list[Span] = []
    for it in sorted(opened, key=lambda it: (not it.named, -it.exposure)):
        if it.exposure is Exposure.LABELLED and not it.is_file:
            continue  # its lines are found by their label
        if not it.is_file and not paths.disk.is_folder(it.path):
            if _is_missing(it, text, action, paths):
                continue
            return it
        if it.named and it.exposure is Exposure.RESHAPED:
            return it
        if it.is_settings and not it.named:
            continue  # its values are masked, and its plain settings stand in public files too
        texts = _texts(it, paths, room)
        if texts is None and _needs_its_text(finder, it):
            return it
        if texts is None and it.named and it.is_file and it.rule.file:
            parts += finder.index.find_parts(text, paths.name(it.path))
        for path, content in (texts or {}).items():
            room -= len(content)
            it.teach(drawn, paths.name(path), content)
            is_cut = it.exposure is Exposure.PIECES and not it.is_settings
            if (
                it.is_printed
                and (is_cut or it.exposure is Exposure.LINES)
                and re.search(r"\w", content)
            ):
                expected.append(it)
    spans = drawn.find(text)
    if expected and not spans and "withheld, from private file" not in text:
        return expected[0]  # it came out in some shape that we cannot know
    return spans + parts


def _texts(it: _Opened, paths: Paths, room: int) -> dict[str, str] | None:
    """None if it is binary, or more than can be read for one result."""
    below = [it.path] if it.is_file else access.private_below(it.path, paths)
    files = list(islice(below, _MOST_FILES + 1))
    size = sum(map(paths.disk.size, files))
    if size > room or len(files) > _MOST_FILES:
        return None
    texts = {path: paths.disk.text(path) for path in files}
    return None if size and not any(texts.values()) else texts


def _needs_its_text(finder: Finder, it: _Opened) -> bool:
    """Whether nothing else would catch its text."""
    if not it.named:
        return False
    if it.exposure > Exposure.USED:
        return True
    # Keys are handed to programs all the time, as is the build output in other tools' rules.
    if not it.rule.file or not (it.is_file or it.rule.content):
        return False
    return not finder.index.covers(finder.paths.name(it.path))


def _is_missing(it: _Opened, text: str, action: Action, paths: Paths) -> bool:
    """As in `cat .env 2>/dev/null; ls`. The shell may be in another folder, or have removed it."""
    script = access.script_of(action, paths)
    if f"{it.path.rpartition('/')[2]}: No such file" in text:
        return True
    if any(command.program in ("rm", "shred", *programs.COPIERS) for command in script.commands):
        return False
    is_guarded = re.search(r"2> ?/dev/null|(?:\[|test) -[efrs] ", action.command)
    return bool(is_guarded) and any(is_within(it.path, top) for top in paths.tops)


def _labelled(finder: Finder, text: str, call: Part, action: Action) -> list[Span]:
    """The hits of a search, under the name of their file."""
    spans: list[Span] = []
    if action.verb is Verb.SEARCH or re.search(r"grep\b|\b(?:rg|ag|ack)\b", action.command):
        for folder in access.folders(call, finder.paths):
            private = partial(_private_name, finder, folder)
            spans += find_headed(text, private)
            spans += find_listed(text, private, searched=True)
    return spans


def _private_name(finder: Finder, folder: str, path: str) -> str | None:
    paths = finder.paths
    path = paths.absolute(path, folder)
    real = paths.real_file(path) if is_within(path, paths.root) else None  # it may be a link
    return finder.private_name(path) or (real and finder.private_name(real))
