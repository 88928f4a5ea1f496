"""Sorts lines without columns into groups, by the goal and by the trouble that they report."""

import re
from collections import Counter

from ctxsieve.compaction import log_numbers, signals
from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.groups import COMMON, DESTRUCTIVE, ERRORS, Group, holding, ordered, tag
from ctxsieve.compaction.terms import question_in

_MOST_NAMES = 8  # of a long task
_CHECKED = 20_000  # lines that may be errors
_NUMBER = re.compile(r"(?<![\s\"=:])\d[\da-f]*|(?!5\d\d\b)\d[\da-f]+|[1-46-9]")  # but 0 and 5xx


def tag_lines(draft: Draft, *, trouble: bool) -> None:
    """Tags, once, the lines that no other shortener has settled."""
    if not draft.tagged:
        texts = ["" if line.pinned or line.stands_for else line.text for line in draft.lines]
        tag(draft, of_lines(texts, draft.goal, trouble=trouble))
        draft.tagged = True


def of_lines(texts: list[str], goal: str, *, trouble: bool) -> list[Group]:
    """The groups among lines without columns. `trouble` adds errors and destructive changes."""
    sample = signals.sample_of(texts, 1000)
    question = question_in(goal)
    terms = question.terms
    is_data = are_records(texts)
    if not (question.is_direct or is_data):
        terms = tuple(term for term in terms if not term.label.isalpha())[:_MOST_NAMES]
    sampled = holding(sample, terms)
    rare = [term for term, rows in sampled.items() if len(rows) < len(sample) * COMMON]
    asked = [Group(term.label, rows, term.label) for term, rows in holding(texts, rare).items()]
    if question.is_direct and is_data and trouble:
        asked += log_numbers.groups_in(texts, question)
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
