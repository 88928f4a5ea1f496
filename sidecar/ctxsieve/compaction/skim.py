"""Splits a result into lines. Of a huge one, only the lines that could be shown are kept."""

from collections import Counter
from collections.abc import Callable

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import groups, log_groups, log_summary, signals
from ctxsieve.compaction.draft import Draft, Line
from ctxsieve.compaction.fit import gap
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.compaction.testruns import verdict_of
from ctxsieve.text.encoding import to_bytes

HUGE = 8000  # lines; more are too many for the shorteners that weigh each one
_VAST = 250_000  # lines; more are too many even to hold
_HEAD, _TAIL = 2500, 500
_MOST = 400  # lines of each group, and rare lines


def split(draft: Draft, first: int) -> None:
    """`first` is the body's first line in the result, or 0 when its lines have no numbers there."""
    texts = draft.body.split("\n")
    numbers = range(first, first + len(texts)) if first else [0] * len(texts)
    if len(texts) > _VAST and draft.handle:
        _skim(draft, texts, lambda index: Line(texts[index], numbers[index]), set())
    else:
        draft.lines = list(map(Line, texts, numbers))


def shorten(draft: Draft) -> None:
    if len(draft.lines) > HUGE and draft.handle and not draft.tagged:
        texts = ["" if line.pinned else line.text for line in draft.lines]
        pinned = {index for index, line in enumerate(draft.lines) if line.pinned}
        _skim(draft, texts, draft.lines.__getitem__, pinned)


def _skim(draft: Draft, texts: list[str], line: Callable[[int], Line], pinned: set[int]) -> None:
    is_log = ContentKind.LOG in draft.content | content_kind(draft.action)
    found = log_groups.of_lines(texts, draft.goal, trouble=is_log)
    kept = {index: line(index) for index in sorted(pinned | _kept(texts, found, is_log))}
    is_test = is_log and verdict_of(draft.body[-2000:]) is not None
    for group in () if is_test else found:
        draft.totals[group.label] += len(group.rows)
        for index in kept.keys() & group.rows:
            kept[index].groups += (group.label,)
    if is_log and not is_test:
        log_summary.summarize(draft, texts)
    lines: list[Line] = []
    expected = 0
    for index in kept:
        if index > expected:
            first, after = line(expected).at, kept[index].at
            lines.append(gap(first, after - first if 0 < first < after else index - expected))
        lines.append(kept[index])
        expected = index + 1
    draft.tagged = True
    draft.update(lines, "", "marked lines")


def _kept(texts: list[str], found: list[groups.Group], is_log: bool) -> set[int]:
    count = len(texts)
    kept = {*range(_HEAD), *range(count - _TAIL, count)}
    for group in found:
        below = 25 if group.label == groups.ERRORS else 1
        for index in group.rows[:_MOST]:
            kept.update(range(max(index - 3, 0), min(index + below, count)))
    if not is_log:
        return kept
    checkpoint()
    kept.update(signals.odd_lines(texts))
    templates = _templates(texts)
    spread = Counter(templates)
    if len(spread) < count // 10:
        kept.update([index for index, t in enumerate(templates) if spread[t] <= 3][:_MOST])
    return kept


def _templates(texts: list[str]) -> list[bytes]:
    """Each line without its numbers. Equal ones share one object, to save memory."""
    shared: dict[bytes, bytes] = {}
    templates: list[bytes] = []
    for _, block in signals.blocks(texts):
        lines = to_bytes(block).translate(None, b"0123456789abcdef").split(b"\n")[1:-1]
        templates += map(shared.setdefault, lines, lines)
    return templates
