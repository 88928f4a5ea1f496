"""A cut never looks complete: rows that belong together all stay, or the marker counts them.

A group is the rows that hold a term of the goal, that report an error, or that report a destructive
change. Shorteners tag each line with its groups. The count is taken from the lines that are left at
the very end, so it stays true whatever a later step or a budget cuts.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import signals
from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.terms import Term

ROWS, ERRORS, DESTRUCTIVE = "rows", "errors", "destructive changes"
_TROUBLE = (ERRORS, DESTRUCTIVE)
ROOM = 24_000  # characters that the groups of one result may take
_SAMPLE_ROOM, _TROUBLE_ROOM = 1000, 6000  # for a group that cannot stay whole
COMMON = 0.9  # a term that this share of the rows holds tells nothing
_MOST = 8  # groups for the goal


@dataclass(frozen=True, slots=True)
class Group:
    label: str
    rows: Sequence[int]  # the most telling first
    term: str = ""  # the part of the goal that it answers
    is_partial: bool = False  # some of its rows are cut already


def holding(texts: list[str], terms: Iterable[Term]) -> dict[Term, list[int]]:
    """The indices of the texts that hold each term."""
    found: dict[Term, list[int]] = {term: [] for term in terms}
    for first in range(0, len(texts) if found else 0, signals.BLOCK):
        checkpoint()
        block = texts[first : first + signals.BLOCK]
        lowered = "\n".join(block).lower()
        for term, indices in found.items():
            if term.needle in lowered:
                needle, search = term.needle, term.pattern.search
                numbered = enumerate(block, first)
                indices += [n for n, text in numbered if needle in text.lower() and search(text)]
    return found


def is_telling(rows: Sequence[int], count: int) -> bool:
    return 0 < len(rows) < count * COMMON


def ordered(asked: list[Group], trouble: list[Group]) -> list[Group]:
    """Rows that answer several parts of the goal at once, then the other groups, smallest first."""
    distinct = {tuple(group.rows): group for group in reversed(asked)}
    asked = sorted(distinct.values(), key=lambda group: len(group.rows))[:_MOST]
    rest = [*asked, *(group for group in trouble if group.rows)]
    return [*_overlaps(asked), *sorted(rest, key=lambda group: len(group.rows))]


def _overlaps(asked: list[Group]) -> list[Group]:
    held: dict[int, dict[str, str]] = {}  # for each row, the label that answers each term
    for group in asked if len(asked) > 1 else ():
        for row in group.rows:
            held.setdefault(row, {}).setdefault(group.term, group.label)
    most = max(map(len, held.values()), default=0)
    overlaps: dict[str, list[int]] = {}
    for row in sorted(held):
        if len(held[row]) == most > 1:
            overlaps.setdefault(" + ".join(held[row].values()), []).append(row)
    found = (Group(label, rows, label) for label, rows in overlaps.items())
    return sorted(found, key=lambda group: len(group.rows))[:4]


def choose(
    groups: Iterable[Group], size: Callable[[int], int], room: int, sample: int = _TROUBLE_ROOM
) -> list[int]:
    """The rows to show, best first: each group that fits whole, and a sample of the others."""
    chosen: dict[int, None] = {}
    too_large: list[Group] = []
    for group in groups:
        rows, needed = _fitting((row for row in group.rows if row not in chosen), size, room)
        if not group.is_partial and all(row in chosen or row in rows for row in group.rows):
            chosen |= rows
            room -= needed
        else:
            too_large.append(group)
    for group in too_large:
        share = min(_SAMPLE_ROOM if group.term else sample, room)
        rows, needed = _fitting((row for row in group.rows if row not in chosen), size, share)
        chosen |= rows
        room -= needed
    return list(chosen)


def _fitting(
    rows: Iterable[int], size: Callable[[int], int], room: int
) -> tuple[dict[int, None], int]:
    taken: dict[int, None] = {}
    used = 0
    for row in rows:
        if used + size(row) > room:
            break
        taken[row] = None
        used += size(row)
    return taken, used


def tag(draft: Draft, groups: Iterable[Group]) -> None:
    """The groups' rows are indices of the draft's lines."""
    for group in groups:
        draft.totals[group.label] += len(group.rows)
        for index in group.rows:
            draft.lines[index].groups += (group.label,)


def tagged(draft: Draft) -> list[Group]:
    """The groups that a draft's lines are tagged with, in their order of merit."""
    rows: dict[str, list[int]] = {label: [] for label in draft.totals if label != ROWS}
    for index, line in enumerate(draft.lines):
        for label in rows.keys() & line.groups:
            rows[label].append(index)
    return [
        Group(label, found, "" if label in _TROUBLE else label, len(found) < draft.totals[label])
        for label, found in rows.items()
    ]


def tally(draft: Draft) -> list[str]:
    shown = Counter(label for line in draft.lines for label in line.groups)
    return [count_of(label, shown[label], total) for label, total in draft.totals.items() if total]


def count_of(label: str, shown: int, total: int) -> str:
    return f"{label}: {shown} of {total} shown"
