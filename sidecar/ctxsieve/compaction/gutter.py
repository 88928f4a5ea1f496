"""Line numbers cost a quarter of a file read, so only every fifth or tenth line keeps its own."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ctxsieve.actions import Verb
from ctxsieve.compaction.draft import Draft, Line
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.text.markers import marker
from ctxsieve.text.patterns import lazy_regex

# An arrow, unlike the tab or space that some tools use, cannot be mistaken for indentation.
_ARROW = "→"
_PADDED = lazy_regex(r"(?=[ \d]{6}[→\t]) *(\d+)[→\t]")  # cat -n, nl and their imitators
_ANY = lazy_regex(r" {0,8}(\d{1,8})(?:→|\t|[:|] |[:|](?=\r?$))")
_GREP = lazy_regex(r"(\d{1,8})(?:-|(?=:))")  # a hit keeps its number, a line of context need not
_KEPT = lazy_regex(rf" {{0,8}}(\d{{1,8}}){_ARROW}")
_ASKS_FOR_NUMBERS = lazy_regex(r"\b(?:nl|cat +-[nb])\b")
_DATA_FILE = (".tsv", ".tab", ".txt", ".dat")  # its own lines may well begin with a count
_RUN = 3  # consecutive numbers that make a gutter
_SHORT = 30  # lines: so small a window is often read in order to edit by line number


def lift(draft: Draft) -> None:
    """Moves line numbers out of the lines' text, where they cannot be the file's own."""
    action, lines = draft.action, draft.lines
    if ContentKind.HITS in draft.content and len(lines) > _SHORT:
        _lift(lines, _GREP)
    if action.verb is Verb.READ:
        is_data = any(path.endswith(_DATA_FILE) for path in action.reads)
        if not is_data and _all_numbered(lines):
            _lift(lines, _ANY)
        elif any(_PADDED.match(line.text) for line in lines[:3]):
            _lift(lines, _PADDED)
    elif not action.reads or _ASKS_FOR_NUMBERS.search(action.command):
        _lift(lines, _PADDED)


def thinned(draft: Draft) -> list[str]:
    """The lines to send. In a long stretch, numbers stay only on round lines and at its ends."""
    lines = draft.lines
    every = 5 if draft.action.command else 10  # in a shell, the agent asked for the numbers
    texts = [f"{line.number}{_ARROW}{line.text}" if line.number else line.text for line in lines]
    stretches = [run for run in _runs([line.number for line in lines]) if len(run) > every]
    if sum(map(len, stretches)) <= _SHORT:
        return texts
    for index in (index for run in stretches for index in run[1:-1]):
        if lines[index].number % every:
            texts[index] = lines[index].text
    return [marker(f"N{_ARROW} numbers every {every}th line", None), *texts]


def read_back(text: str) -> list[Line]:
    """The lines of text that was sent, with their numbers, whether thinned or not."""
    lines = [Line(line) for line in text.split("\n")]
    if _ARROW not in text:
        _lift(lines, _ANY)
        return lines
    previous = 0
    for index, line in enumerate(lines):
        if kept := _KEPT.match(line.text):
            line.text, line.number = line.text[kept.end() :], int(kept[1])
            if line.number - lines[previous].number == index - previous and lines[previous].number:
                for between in range(previous + 1, index):
                    lines[between].number = line.number - index + between
            previous = index
    return lines


def _all_numbered(lines: list[Line]) -> bool:
    """The last few lines do not count: there a tool may say how much more the file holds."""
    return all(_ANY.match(line.text) for line in lines[: max(len(lines) - 4, _RUN)])


def _lift(lines: list[Line], style: re.Pattern[str]) -> None:
    matches = [None if line.number else style.match(line.text) for line in lines]
    for run in _runs([int(match[1]) if match else 0 for match in matches]):
        for index in run if len(run) >= _RUN else ():
            match, line = matches[index], lines[index]
            if match and not (style is _GREP and match[0].isdigit()):
                line.number, line.text = int(match[1]), line.text[match.end() :]


def _runs(numbers: list[int]) -> Iterator[range]:
    """The stretches of consecutive numbers; 0 stands for no number."""
    start = 0
    for end, (number, following) in enumerate(pairwise([*numbers, 0]), 1):
        if not number or following != number + 1:
            if number:
                yield range(start, end)
            start = end
