"""Puts progress into words: a note for the model, a line for a person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ctxsieve.progress.fitting import ceiling, fitted, one_line
from ctxsieve.progress.work import WorkLog
from ctxsieve.text.figures import counted
from ctxsieve.text.patterns import lazy_regex

_HEADING = lazy_regex(r"^#{1,6} +(.*?)[.:]?[ \r]*$", re.M)
_DECORATION = lazy_regex(r"^THOUGHT:|^```\w*|(?<!\w)\*\*(?=\w|`)|(?<=[\w:`])\*\*(?!\w)", re.M)
_SELF_LINK = lazy_regex(r"\[(http[^\s\]]+)\]\(\1\)")
_SMALLEST_ITEM = 24  # tokens; a stub that is shorter says nothing


@dataclass(frozen=True, slots=True)
class _NoteSection:
    title: str
    items: Sequence[str]  # the most important first
    weight: int  # its share of the room, when all cannot have what they want

    def write(self, tokens: int) -> str:
        """As many whole items as fit, and a count of the rest."""
        line = ""
        for count in range(1, min(len(self.items), 30) + 1):
            rest = f" (+{len(self.items) - count} more)" if count < len(self.items) else ""
            start = f"{self.title}: {'; '.join(self.items[:count])}"
            room = tokens - ceiling(rest)
            if ceiling(start) > room:
                worthwhile = count == 1 or tokens - ceiling(line) >= _SMALLEST_ITEM
                cut = fitted(start, room) if worthwhile else ""
                return cut + rest if len(cut) > len(self.title) + 5 else line
            line = start + rest
        return line


def write_note(
    requests: Sequence[str], work: WorkLog, conclusions: Sequence[str], limit: int
) -> str:
    passed = [str(work.last_test)] if work.last_test and not work.last_test.failed else []
    done = [*passed, *work.commits[::-1], *work.todos.titles("completed")[::-1]]
    sections = [
        _NoteSection("Goal", [_prose(text, 450) for text in requests[:1]], 5),
        _NoteSection("Latest requests", [_prose(text, 300) for text in requests[:0:-1]], 5),
        _NoteSection("Conclusions", [one_line(text, 400) for text in conclusions[::-1]], 6),
        _NoteSection("Done", done, 3),
        _NoteSection("Files changed", _short_paths(list(work.files)[::-1]), 4),
        _NoteSection("Open failures", work.failures, 5),
        _NoteSection("To do", work.todos.titles("in_progress") + work.todos.titles("pending"), 4),
        _NoteSection("Last said", [_prose(work.said, 400)] if work.said else [], 3),
        _NoteSection("Now", [_now(work, 200)], 3),
    ]
    sections = [section for section in sections if section.items]
    # The modest go first, so that what they leave is shared among the others.
    lines: dict[str, str] = {}
    room, weight = limit - len(sections), sum(section.weight for section in sections)
    for section in sorted(sections, key=lambda s: ceiling(s.write(limit)) / s.weight):
        lines[section.title] = section.write(room * section.weight // weight)
        room -= ceiling(lines[section.title])
        weight -= section.weight
    return "\n".join(lines[section.title] for section in sections if lines[section.title])


def status_line(requests: Sequence[str], work: WorkLog) -> str:
    done = len(work.todos.titles("completed"))
    planned = done + len(work.todos.titles("pending", "in_progress"))
    facts = (
        _now(work, 60),
        f"{counted(len(work.files), 'file')} changed" if work.files else "",
        f"{counted(len(failures), 'failure')} open" if (failures := work.failures) else "",
        f"{done}/{planned} to-dos" if planned else "",
        f"goal: {_prose(_current(requests), 60)}" if requests else "",
    )
    return " · ".join(filter(None, facts))


def _prose(text: str, width: int) -> str:
    """Markdown on one line, without the marks that then say nothing."""
    text = _SELF_LINK.sub(r"\1", _HEADING.sub(r"\1:", text[: 4 * width]))
    return one_line(_DECORATION.sub("", text), width)


def _current(requests: Sequence[str]) -> str:
    """The latest request that says more than "yes, do it"."""
    return next((text for text in requests[::-1] if len(text) > 20), requests[0])


def _now(work: WorkLog, width: int) -> str:
    count = len(work.steps)
    if running := work.running:
        return f"step {count + 1}, running {one_line(running[-1], width)}"
    if work.answered:
        return f"answered after {counted(count, 'step')}" if count else "answered"
    return f"step {count}, {one_line(str(work.steps[-1]), width)}" if count else "no steps yet"


def _short_paths(paths: Sequence[str]) -> list[str]:
    """The last three parts name a file well enough, at a fraction of the tokens."""
    scratch_last = sorted(paths, key=lambda path: path.startswith("/tmp/"))
    tails = ("/".join(path.replace("\\", "/").split("/")[-3:]) for path in scratch_last)
    return [one_line(tail, 100) for tail in dict.fromkeys(tails)]
