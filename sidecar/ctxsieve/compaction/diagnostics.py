"""Compilers, type checkers and linters: a message that repeats is given once, with its places."""

import re
from itertools import pairwise

from ctxsieve.compaction.draft import Draft, Line

_DIAGNOSTIC = re.compile(
    r"(?P<file>[^\s:(]{1,250}\.\w{1,6})(?P<place>:\d+(?::\d+)?|\(\d+,\d+\)):? "
    r"(?P<message>\S+ .{5,})"
    r"| +(?P<row>\d+:\d+) +(?P<rule>(?:error|warning) .+)"  # ESLint, under the file's name
)
_REPEATS = 3


def group(draft: Draft) -> None:
    """Grouping loses nothing. A message with detail under it stays, as does a bare `KeyError`."""
    lines = draft.lines
    repeats: dict[tuple[str, str], list[tuple[int, str, str]]] = {}
    heading = ""
    for index, line in enumerate(lines):
        found = None if line.pinned or line.is_frame else _DIAGNOSTIC.match(line.text)
        if not found:
            heading = line.text
        elif found["row"]:
            repeats.setdefault((heading, found["rule"]), []).append((index, "", found["row"]))
        elif index + 1 == len(lines) or not lines[index + 1].text.startswith((" ", "\t")):
            place = index, found["file"], found["place"]
            repeats.setdefault(("", found["message"]), []).append(place)
    if any(len({place[1:] for place in places}) < len(places) for places in repeats.values()):
        return  # several runs, which must stay apart
    merged: dict[int, Line | None] = {}
    for places in repeats.values():
        if len(places) >= _REPEATS:
            first = lines[places[0][0]]
            text = f"{first.text} (also at {_list(places)})"
            labels = tuple(label for index, _, _ in places for label in lines[index].groups)
            merged |= dict.fromkeys(index for index, _, _ in places)
            merged[places[0][0]] = Line(text, first.at, groups=labels)
    if len(merged) >= 2 * _REPEATS:
        kept = (merged.get(index, line) for index, line in enumerate(lines))
        draft.update([line for line in kept if line], "diagnostics")


def _list(places: list[tuple[int, str, str]]) -> str:
    pairs = pairwise(place[1:] for place in places)
    return " ".join(place if file == last else file + place for (last, _), (file, place) in pairs)
