"""Which lines of a file an agent has changed, as far as the transcript shows their numbers.

Edits quote text and give no line numbers. So the file is pieced together from what the agent read
and wrote, each edit is applied to that copy, and the added lines are then looked up in it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ctxsieve.actions import Action, Verb, keys
from ctxsieve.actions.patches import sections_of
from ctxsieve.actions.script import strings_in_script
from ctxsieve.compaction.envelope import unwrap
from ctxsieve.compaction.gutter import read_back
from ctxsieve.reading import OLD_TEXT, named_strings
from ctxsieve.shell import commands
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Part

_UNSEEN = "\0"  # stands for a line that the transcript has not shown
_NEW_TEXT = lazy_regex(r"new_?(?:str|string|text)", re.I)
_PLAIN_READ = lazy_regex(r"(?:cat|sed -n ['\"]?(?P<start>\d{1,6}),[\d$]+p['\"]?) \S+")
_HUNK = lazy_regex(r"^@@.*\n", re.M)
_LONGEST_FILE = 50_000  # lines


@dataclass
class FileCopy:
    lines: list[str] = field(default_factory=list)
    added: set[tuple[str, str]] = field(default_factory=set)  # each line, after the one above it

    def show(self, numbered: dict[int, str]) -> None:
        numbered = {n: text.rstrip("\r") for n, text in numbered.items() if n <= _LONGEST_FILE}
        self.lines += [_UNSEEN] * (max(numbered, default=0) - len(self.lines))
        if any(self.lines[n - 1] not in (_UNSEEN, text) for n, text in numbered.items()):
            self.lines = [_UNSEEN] * len(self.lines)  # something else has changed the file
        for number, text in numbered.items():
            self.lines[number - 1] = text

    def write(self, text: str) -> None:
        self._note_added(self.lines, text.splitlines())
        self.lines = text.splitlines()

    def edit(self, old: str, new: str) -> None:
        text = "\n".join(self.lines)
        if old and text.count(old) == 1:
            self.write(text.replace(old, new))
        else:  # the numbers are unknown until the file is shown again
            self._note_added(old.splitlines(), new.splitlines())
            self.lines = []

    def changed(self) -> list[int]:
        """A line that the file has twice, such as `return None`, is told by the one above it."""
        times, texts = Counter(self.lines), {line for _, line in self.added}
        return [
            number
            for number, (above, line) in enumerate(pairwise([_UNSEEN, *self.lines]), 1)
            if line in texts and (times[line] == 1 or (above, line) in self.added)
        ]

    def _note_added(self, old: list[str], new: list[str]) -> None:
        gained, kept = Counter(new) - Counter(old), set(pairwise([_UNSEEN, *old]))
        pairs = (pair for pair in pairwise([_UNSEEN, *new]) if pair not in kept)
        self.added.update(pair for pair in pairs if pair[1] in gained and pair[1].strip())


def numbered_lines(action: Action, result: str) -> dict[int, str]:
    """What a read, or the excerpt that answers an edit, shows of its one file."""
    lines = read_back(unwrap(result).body)
    if numbered := {line.number: line.text for line in lines if line.number}:
        return numbered
    plain = _PLAIN_READ.fullmatch(action.command.rpartition("&& ")[2])
    if (plain or action.verb is Verb.READ) and "truncated" not in result:
        start = int(plain["start"] or 1) if plain else 1
        return {number: line.text for number, line in enumerate(lines, start) if number}
    return {}


def changes_in(call: Part, action: Action) -> Iterator[tuple[str, str | None, str]]:
    """Each file with its old and new text. The old text is None where it is written whole."""
    strings = list(named_strings(call))
    if action.scripted:
        strings = [
            (it.key, it.value(text)) for _, text in strings for it in strings_in_script(text)
        ]
    if sections := [section for _, text in strings for section in sections_of(text)]:
        for section in sections:
            for hunk in _HUNK.split(section.text):
                if "\n+" in f"\n{hunk}":
                    old = None if section.created == section.path else _side(hunk, "-")
                    yield section.path, old, _side(hunk, "+")
    elif action.verb is Verb.SHELL:
        for command in commands(action.command):
            if command.program == "cat" and command.documents:
                yield from ((path, None, command.documents[0]) for path in command.truncated)
    elif action.verb is Verb.WRITE:
        texts = (text for key, text in strings if keys.is_content(key))
        yield action.writes[0], None, next(texts, "")
    else:
        olds = (text for key, text in strings if OLD_TEXT.fullmatch(key))
        news = (text for key, text in strings if _NEW_TEXT.fullmatch(key))
        yield from ((action.writes[0], old, new) for old, new in zip(olds, news, strict=False))


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.splitlines() if line[:1] in (" ", sign))
