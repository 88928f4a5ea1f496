"""Splits a result into lines. Of a huge one, only the lines that could be shown are kept."""

from collections import Counter

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import relevance, signals
from ctxsieve.compaction.draft import Draft, Line
from ctxsieve.compaction.fit import gap
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.text.encoding import to_bytes

_HUGE = 8000  # lines
_HEAD, _TAIL = 2500, 500
_EACH = 100  # errors of one template
_MOST = 400  # lines of each sort: errors, rare lines, lines that name the goal


def lines_of(draft: Draft, first: int) -> list[Line]:
    """`first` is the body's first line in the result, or 0 when its lines have no numbers there."""
    texts = draft.body.split("\n")
    numbers = range(first, first + len(texts)) if first else [0] * len(texts)
    if len(texts) <= _HUGE or not draft.handle:
        return list(map(Line, texts, numbers))
    lines: list[Line] = []
    expected = 0
    for index in sorted(_worth_keeping(texts, draft)):
        if index > expected:
            lines.append(gap(numbers[expected], index - expected))
        lines.append(Line(texts[index], numbers[index]))
        expected = index + 1
    draft.update(lines, "", "marked lines")
    return lines


def _worth_keeping(texts: list[str], draft: Draft) -> set[int]:
    count = len(texts)
    kept = {*range(_HEAD), *range(count - _TAIL, count)}
    names = sorted(name.lower() for name in relevance.names_in(draft.goal))
    kept.update(signals.lines_holding(texts, tuple(names[:15]), each=_MOST // 15))
    if ContentKind.LOG not in draft.content:
        return kept
    checkpoint()
    templates = _templates(texts)
    for index in _errors(texts, templates):
        kept.update(range(max(index - 3, 0), min(index + 25, count)))
    checkpoint()
    kept.update(signals.odd_lines(texts))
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


def _errors(texts: list[str], templates: list[bytes]) -> list[int]:
    """The first of every template, then the second of each, and so on."""
    tried: Counter[bytes] = Counter()
    found: list[tuple[int, int]] = []
    for index in signals.lines_holding(texts, signals.HINTS):
        tried[templates[index]] = turn = tried[templates[index]] + 1
        if turn <= _EACH and signals.error_at(texts[index]) is not None:
            found.append((turn, index))
            if len(found) == _MOST * _EACH // 2:
                break
    return [index for _, index in sorted(found)[:_MOST]]
