"""A cut never looks complete: rows that belong together all stay, or the marker counts them.

A group is the rows that hold a term of the goal, that report an error, or that report a destructive
change. Shorteners tag each line with its groups. The count is taken from the lines that are left at
the very end, so it stays true whatever a later step or a budget cuts.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import signals
from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.terms import Term, question_in

ROWS, ERRORS, DESTRUCTIVE = "rows", "errors", "destructive changes"
_TROUBLE = (ERRORS, DESTRUCTIVE)
ROOM = 24_000  # characters that the groups of one result may take
_SAMPLE_ROOM, _TROUBLE_ROOM = 1000, 6000  # for a group that cannot stay whole
_COMMON = 0.9  # a term that this share of the rows holds tells nothing
_MOST = 8  # groups for the goal
_CHECKED = 20_000  # lines that may be errors
_NUMBER = re.compile(r"(?<![\s\"=:])\d[\da-f]*|(?!5\d\d\b)\d[\da-f]+|[1-46-9]")  # but 0 and 5xx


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
    return 0 < len(rows) < count * _COMMON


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


def of_lines(texts: list[str], goal: str, *, trouble: bool) -> list[Group]:
    """The groups among lines without columns. `trouble` adds errors and destructive changes."""
    sample = signals.sample_of(texts, 1000)
    question = question_in(goal)
    terms = question.terms
    if not (question.is_direct or are_records(texts)):
        terms = tuple(term for term in terms if not term.label.isalpha())[:_MOST]
    sampled = holding(sample, terms)
    rare = [term for term, rows in sampled.items() if len(rows) < len(sample) * _COMMON]
    asked = [Group(term.label, rows, term.label) for term, rows in holding(texts, rare).items()]
    troubles = [_errors(texts), Group(DESTRUCTIVE, signals.destructive(texts))] if trouble else []
    return ordered([group for group in asked if group.rows], troubles)


def are_records(texts: list[str]) -> bool:
    """Whether a few statements printed nearly all of many lines, as in a server's log."""
    sample = signals.sample_of(texts, 500)
    lengths = Counter(len(text.split()) for text in sample if text)
    return len(texts) >= 200 and sum(n for _, n in lengths.most_common(4)) >= len(sample) * 0.85


def _errors(texts: list[str]) -> Group:
    hinted = signals.lines_holding(texts, signals.HINTS)
    if len(hinted) <= _CHECKED:
        rows = [index for index in hinted if signals.error_at(texts[index]) is not None]
        return Group(ERRORS, signals.new_kinds_first(rows, texts))
    verdicts: dict[str, bool] = {}  # too many to judge one by one, so lines of a kind share one
    turns: Counter[str] = Counter()
    ranked = []
    for index in hinted:
        kind = _NUMBER.sub("1", texts[index])
        if kind not in verdicts:
            verdicts[kind] = signals.error_at(texts[index]) is not None
        if verdicts[kind]:
            turns[kind] += 1
            ranked.append((turns[kind], index))
    return Group(ERRORS, [index for _, index in sorted(ranked)])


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


def tag_lines(draft: Draft, *, trouble: bool) -> None:
    """Tags, once, the lines that no other shortener has settled."""
    if not draft.tagged:
        texts = ["" if line.pinned or line.stands_for else line.text for line in draft.lines]
        tag(draft, of_lines(texts, draft.goal, trouble=trouble))
        draft.tagged = True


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
