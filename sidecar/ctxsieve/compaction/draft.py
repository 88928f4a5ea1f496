"""What the shorteners pass along: lines that remember where they stood, and a list of cuts."""

import re
from dataclasses import dataclass, field

from ctxsieve.actions import Action
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.text.markers import marker

NOTICE = "[ctxsieve: "
_WHOLE = re.compile(r"__SIEVE_\w{1,80}?_[0-9a-f]{12}__|\[ctxsieve: [^\[\]\n]{1,400}\]")
_LONGEST_WHOLE = 420


@dataclass(slots=True)
class Line:
    text: str
    at: int = 0  # its line in the result, as recall counts them; 0 when it has none
    number: int = 0  # its line in a file, taken from the gutter
    stands_for: int = 0  # on a marker, how many lines it replaces


@dataclass(slots=True)
class Draft:
    """A result on its way to being shorter. Shorteners change it in place."""

    body: str  # what the tool printed
    content: ContentKind
    action: Action
    goal: str
    exit_code: int | None
    handle: str | None  # without one the agent cannot recall, so nothing may be cut
    budget: int | None
    lines: list[Line] = field(default_factory=list)
    reason: str = ""
    cuts: list[str] = field(default_factory=list)  # what the closing marker says is missing
    sources: set[int] = field(default_factory=set)

    @property
    def size(self) -> int:
        return size_of(self.lines)

    @property
    def texts(self) -> list[str]:
        return [line.text for line in self.lines]

    def update(self, lines: list[Line], reason: str, cut: str = "") -> None:
        self.lines, self.reason = lines, self.reason or reason
        if cut and cut not in self.cuts:
            self.cuts.append(cut)


def size_of(lines: list[Line]) -> int:
    """The size is in characters, of which a token has about four."""
    return sum([len(line.text) for line in lines]) + len(lines)


def counted(count: int, noun: str) -> str:
    """A count for a marker, which is read back and so cannot have commas in its numbers."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def safe_slice(text: str, start: int, end: int) -> str:
    """`text[start:end]`, less any placeholder or notice that it would cut in half."""
    start = max(start, 0)
    for whole in _WHOLE.finditer(text, max(start - _LONGEST_WHOLE, 0), end + _LONGEST_WHOLE):
        if whole.start() < start < whole.end():
            start = whole.end()
        if whole.start() < end < whole.end():
            end = whole.start()
    return text[start:end]


def clip(text: str, limit: int, focus: int = 0) -> str:
    """At most `limit` characters of a line: its start, and the part around `focus` or its end."""
    if len(text) <= limit:
        return text
    if limit < 120:
        return safe_slice(text, 0, max(limit - 3, 0)) + "..."
    room = limit - 45
    if focus > room // 2:
        head, rest = safe_slice(text, 0, room // 4), max(focus - room // 4, room // 4)
        tail = safe_slice(text, rest, rest + room * 3 // 4 - 3)
        more = "..." if rest + len(tail) < len(text) else ""
    else:
        head, more = safe_slice(text, 0, room * 3 // 4), ""
        tail = safe_slice(text, len(text) - room // 4, len(text))
    gap = marker(f"{len(text) - len(head) - len(tail)} characters cut", None)
    return head + gap + tail + more
