"""`git blame`: each commit is named once, and a short label opens each run of its lines."""

import re

from ctxsieve.compaction.draft import Draft, Line, size_of
from ctxsieve.text.markers import marker

_BLAMED = re.compile(
    r"(\^?[0-9a-f]{7,64}(?: [^(]{1,300}?)?) +\((.{1,200}?\d{4}.{0,30}?) +(\d{1,8})\)(?: |$)"
)
_FEWEST = 10  # lines


def shorten(draft: Draft) -> None:
    """Loses nothing: the code stays exact, with its line numbers."""
    if "blame" not in draft.action.command:
        return
    labels: dict[str, str] = {}
    lines: list[Line] = []
    first, previous = None, ""
    for line in draft.lines:
        if not (found := _BLAMED.match(line.text)):
            lines.append(line)
            previous = ""
            continue
        first = len(lines) if first is None else first
        commit = " ".join(f"{found[1]} {found[2]}".split())
        if commit != previous:
            lines.append(Line(labels.setdefault(commit, f"@{len(labels) + 1}"), line.at))
        lines.append(Line(line.text[found.end() :], line.at, number=int(found[3])))
        previous = commit
    key = [Line(f"{label} = {commit}") for commit, label in labels.items()]
    if len(lines) >= _FEWEST and size_of(key + lines) < draft.size * 0.9:
        note = Line(marker("a line @N says that the lines below it come from commit @N", None))
        draft.update([*lines[:first], note, *key, *lines[first:]], "git blame")
