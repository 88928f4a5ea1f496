"""Test runs, builds, installs and any other log: routine and repeats go, errors stay."""

import sys
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import (
    diagnostics,
    groups,
    log_groups,
    log_summary,
    nesting,
    relevance,
    routine,
    signals,
)
from ctxsieve.compaction.draft import Draft, Line, clip, counted, size_of
from ctxsieve.compaction.fit import GAP, Selection, notices
from ctxsieve.compaction.kinds import only_runs_tests
from ctxsieve.compaction.terms import question_in
from ctxsieve.compaction.testruns import Verdict, closes_a_run, verdict_of
from ctxsieve.text.patterns import lazy_regex

# In characters. Up to _WHOLE nothing but routine is cut; errors may go on past _ROOM.
_WHOLE, _ROOM, _ERROR_ROOM = 3000, 5000, 24_000
_TASK_ROOM = 1500  # for lines that share a name with a long task, which is often by chance
_WIDE = 1000
_RULE = lazy_regex(r"([-=_⎯─━*#~])\1{19,}")
_CLOCK = lazy_regex(r"\d\d:\d\d:\d\d(?:[.,]\d+)?|\b\d+(?:\.\d+)? ?m?s\b")


def shorten(draft: Draft) -> None:
    if not draft.handle:
        return diagnostics.group(draft)
    for line in draft.lines:
        if len(line.text) > 40 and not line.groups:
            line.text = _RULE.sub(r"\1\1\1\1", line.text)
    verdict = verdict_of(draft.body)
    green = verdict is not None and verdict.passed and not draft.exit_code
    green = green and only_runs_tests(draft.action.command) and _ends_well(draft)
    if verdict and green and verdict.quiet and _beyond_doubt(draft):
        return _assert_success(draft, verdict)
    _drop_routine(draft, is_test=verdict is not None)
    diagnostics.group(draft)
    is_long = size_of([line for line in draft.lines if not line.pinned]) > _WHOLE
    if verdict is None and (is_long or draft.budget):
        log_groups.tag_lines(draft, trouble=True)
    if is_long:  # errors before a clean summary are mostly what the tests logged
        _select(draft, green=green)


def essentials(texts: list[str], errors: list[int]) -> list[int]:
    """Errors with their places and values, each new kind of error before its variants."""
    kinds: Counter[str] = Counter()
    ranked: list[tuple[int, int]] = []
    for error, following in pairwise([*errors, len(texts)]):
        kinds[kind := signals.error_template(texts[error])] += 1
        near = [*range(max(error - 2, 0), error), *range(error + 1, min(following, error + 40))]
        details = [index for index in near if signals.DETAIL.match(texts[index])]
        ranked.append((kinds[kind], error))
        ranked += [(kinds[kind] + 1 + place // 8, index) for place, index in enumerate(details)]
    return [index for _, index in sorted(ranked)]


def _ends_well(draft: Draft) -> bool:
    """The summary closes the output, so no later stage can have failed, hung or had its say."""
    tail = [line.text for line in draft.lines[-12:] if line.text.strip()]
    closed = verdict_of("\n".join(tail)) is not None and closes_a_run(tail[-1])
    return closed and not _has_errors(tail[-6:])


def _beyond_doubt(draft: Draft) -> bool:
    exited_well = draft.exit_code == 0 and "|" not in draft.action.command
    return exited_well or not _has_errors(draft.texts)


def _has_errors(texts: list[str]) -> bool:
    return not all(routine.kinds_of([texts[index] for index in signals.error_lines(texts)]))


def _assert_success(draft: Draft, verdict: Verdict) -> None:
    kept = sorted({*notices(draft.lines), *relevance.naming(draft.texts, draft.goal, limit=3)})
    lines = [draft.lines[index] for index in kept]
    draft.totals.clear()
    draft.summary.clear()
    draft.update([*lines, Line(f"Tests: {verdict.summary}")], "test run", "the run's output")


def _drop_routine(draft: Draft, *, is_test: bool) -> None:
    texts = draft.texts
    kinds = routine.kinds_of(texts)
    if not is_test and kinds.count(routine.PASS) < 200:  # a checklist, where each tick is news
        kinds = ["" if kind == routine.PASS else kind for kind in kinds]
    if size_of([line for line, kind in zip(draft.lines, kinds, strict=True) if kind]) < 300:
        return
    last = max(index for index, text in enumerate(texts) if text)
    rows = (
        index
        for index, line in enumerate(draft.lines)
        if line.pinned and (line.groups or line.stands_for)
    )
    named = relevance.naming(texts, draft.goal, limit=5)
    for index in (*notices(draft.lines), *named, *rows, last):
        kinds[index] = ""
    lines: list[Line] = []
    for line, kind in zip(draft.lines, kinds, strict=True):
        if not kind and (line.text or (lines and lines[-1].text)):
            lines.append(line)
    for kind, count in Counter(filter(None, kinds)).items():
        draft.update(lines, "test run" if is_test else "log", counted(count, kind))


def _select(draft: Draft, *, green: bool) -> None:
    base, error_room = (_WHOLE // 2, _WHOLE) if green else (_ROOM, _ERROR_ROOM)
    lines, whole, earlier_cuts = draft.lines, draft.texts, set(draft.cuts)
    texts = [
        "" if line.pinned or line.stands_for else _narrowed(line.text, draft.goal) for line in lines
    ]
    errors = signals.error_lines(texts)
    frames = [index for index, line in enumerate(lines) if line.is_frame]
    vital = essentials(texts, errors)
    repeated = _repeats(texts, set(vital)).difference(frames)
    checkpoint()
    fresh = [n for n, line in enumerate(lines) if n not in repeated and not line.pinned]
    if size_of([lines[index] for index in fresh]) > base:
        _clip_wide(draft, texts)
    selection = Selection(lines)
    selection.take((index for index, line in enumerate(lines) if line.pinned), sys.maxsize)
    room, error_room = base + selection.size, error_room + selection.size
    selection.take([*notices(lines), *reversed(range(len(lines))[-8:]), 0], room)
    selection.take(relevance.naming(texts, draft.goal), room)
    firsts = [n for n in errors if n not in repeated]
    selection.take(signals.new_kinds_first(firsts, texts)[:20], error_room)
    selection.take(frames, (selection.size + error_room * 2) // 3)
    selection.take((index for index in vital if index not in repeated), error_room)
    selection.take(frames, error_room)
    room = max(room, min(selection.size + base // 2, error_room))
    before = selection.size
    selection.take(_grouped(draft), selection.size + groups.ROOM)
    room += selection.size - before
    selection.take(signals.odd_lines(texts), selection.size + base // 3)
    selection.take((n for n in _surroundings(texts, errors) if n not in repeated), room)
    selection.take((index for index in fresh if "warn" in texts[index].lower()), room * 2 // 3)
    selection.extend(fresh, (selection.size + room) // 2)
    selection.extend(reversed(fresh), room)
    selection.extend(fresh, room)
    selection.apply(draft, "log")
    if draft.lines is not lines and "marked lines" not in earlier_cuts:
        log_summary.summarize(draft, [t for t, n in zip(whole, lines, strict=True) if not n.pinned])
    unshown = {lines[n].text for n in firsts if not selection.kept[n]} - set(draft.texts)
    if unshown and not green:
        draft.update(draft.lines, "log", f"at least {counted(len(unshown), 'more error')}")


def _grouped(draft: Draft) -> list[int]:
    """The lines of the groups that fit. Of lines that are equal to the letter, one says it all."""
    lines = draft.lines
    found = []
    for group in groups.tagged(draft):
        distinct: dict[str | int, int] = {}
        for index in group.rows:
            text = lines[index].text
            is_member = group.term and nesting.is_member(text)  # its item tells equals apart
            distinct.setdefault(index if is_member else text, index)
        found.append(replace(group, rows=sorted(distinct.values())))
    is_data = question_in(draft.goal).is_direct or log_groups.are_records(draft.texts)
    room = groups.ROOM if is_data else _TASK_ROOM
    asked = [group for group in found if group.term]
    trouble = [group for group in found if not group.term]

    def size(index: int) -> int:
        return len(lines[index].text) + GAP

    answers, texts = groups.choose(asked, size, room), draft.texts
    owners = [n for index in answers[:200] for n in nesting.owners(texts, index)] if is_data else []
    return answers + groups.choose(trouble, size, groups.ROOM, sample=0) + owners


def _narrowed(text: str, goal: str) -> str:
    if len(text) <= _WIDE:
        return text
    return clip(text, _WIDE, signals.error_at(text) or question_in(goal).position_in(text))


def _clip_wide(draft: Draft, narrowed: list[str]) -> None:
    for line, text in zip(draft.lines, narrowed, strict=True):
        if text and text != line.text:
            line.text = text
            draft.update(draft.lines, "log", "marked lines")


def _surroundings(texts: list[str], errors: list[int]) -> list[int]:
    """The paragraph under each error, whole, from the first and the last error inward."""
    inward = [index for pair in zip(errors[:50], errors[::-1], strict=False) for index in pair]
    near: list[int] = []
    for error in inward:
        below = range(error + 1, min(error + 25, len(texts)))
        end = next((index for index in below[3:] if not texts[index].strip()), below.stop)
        near += [*range(below.start, end), error - 1, error - 2]
    return near


def _repeats(texts: list[str], vital: set[int]) -> set[int]:
    """Stretches of lines whose like was already shown. Vital lines must repeat to the letter."""
    counts: Counter[tuple[str, str]] = Counter()
    stale: list[bool] = []
    previous = ""
    for index, text in enumerate(texts):
        if index in vital:
            exact = _CLOCK.sub("", text[:_WIDE])
            key, previous, allowed = (previous if text[:1].isspace() else "", exact), exact, 2
        else:
            key, allowed = ("", signals.template(text)), 3
        counts[key] += 1
        stale.append(counts[key] > allowed)
    repeated: set[int] = set()
    for is_stale, members in groupby(range(len(texts)), stale.__getitem__):
        run = list(members)
        if is_stale and (len(run) >= 4 or counts["", signals.template(texts[run[0]])] > 50):
            repeated.update(run)
    return repeated
