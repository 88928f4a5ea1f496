"""What the shorteners pass along: lines that remember where they stood, and a list of cuts."""

from collections import Counter
from dataclasses import dataclass, field

from ctxsieve.actions import Action
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.text.markers import marker, safe_slice

NOTICE = "[ctxsieve: "


@dataclass(slots=True)
class Line:
    text: str
    at: int = 0  # its line in the result, as recall counts them; 0 when it has none
    number: int = 0  # its line in a file, taken from the gutter
    stands_for: int = 0  # on a marker, how many lines it replaces
    groups: tuple[str, ...] = ()  # the labels under which the closing tally counts it
    pinned: bool = False  # a shortener that knows its format has settled that it stays
    is_frame: bool = False  # it belongs to a traceback that should stay whole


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
    totals: Counter[str] = field(default_factory=Counter)  # the size of each group, before any cut
    tagged: bool = False  # the lines outside tables have been sorted into groups
    summary: list[str] = field(default_factory=list)  # phrases about what the cut part held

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

    def summarize(self, subject: str, phrases: list[str]) -> None:
        if phrases:
            self.summary += [f"{subject}: {phrases[0]}", *phrases[1:]]


def size_of(lines: list[Line]) -> int:
    """The size is in characters, of which a token has about four."""
    return sum([len(line.text) for line in lines]) + len(lines)


def counted(count: int, noun: str) -> str:
    """A count for a marker, which is read back and so cannot have commas in its numbers."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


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
