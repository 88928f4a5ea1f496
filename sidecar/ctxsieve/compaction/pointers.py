"""Replaces runs of lines that are already in context with a pointer to where they stand."""

from collections.abc import Iterable
from dataclasses import replace

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction.dedup import DedupIndex, Passage, remarks_in
from ctxsieve.compaction.draft import Draft, Line, counted, size_of
from ctxsieve.compaction.envelope import Envelope
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.text.markers import marker

_CLOSE_LOOK = 40  # lines: an agent reads so small a window in order to quote from it
_MIN_SAVING = 120  # characters; a smaller gain is not worth breaking up the text


def point_back(draft: Draft, dedup: DedupIndex) -> None:
    """Each run keeps its first and last line, by which a model finds the earlier text."""
    if _wants_the_text(draft, dedup):
        return
    lines = draft.lines
    hashes = [hash(line.text) for line in lines]
    kept: list[Line] = []
    done = index = 0
    while index < len(lines):
        places = dedup.places(lines[index].text)
        if draft.action.command and (number := lines[index].number):  # it came for the numbers
            places = ((passage, at) for passage, at in places if passage.numbers[at] == number)
        found = _longest_run(places, hashes, index, done)
        if found is None:
            index += 1
            continue
        checkpoint()
        passage, shift, start, index = found
        if end_points := _inside(lines, start, index):
            first, last = end_points
            source = dedup.describe(passage, content_kind(draft.action))
            pointer = _pointer(lines[first:last], source, passage.numbers[first + shift])
            if size_of(lines[first:last]) - len(pointer.text) >= _MIN_SAVING:
                kept += [*lines[done:first], pointer]
                done = last
                draft.sources.add(passage.message)
    if kept:
        draft.lines, draft.reason = kept + lines[done:], "already in context"


def without_repeated_remarks(envelope: Envelope, draft: Draft, dedup: DedupIndex) -> Envelope:
    """Some harnesses attach the same paragraph to every result; its first copy stays whole."""
    for remark in remarks_in(envelope.head + envelope.tail):
        if (source := dedup.remark(remark)) is not None:
            pointer = marker("same as above", None)
            head, tail = (part.replace(remark, pointer) for part in (envelope.head, envelope.tail))
            envelope = replace(envelope, head=head, tail=tail)
            draft.sources.add(source)
    return envelope


def _wants_the_text(draft: Draft, dedup: DedupIndex) -> bool:
    """The agent looks closely at code, reads after an edit that missed, or repeats a read."""
    action = draft.action
    shows_code = action.reads or ContentKind.HITS in content_kind(action)
    if shows_code and len(draft.lines) <= _CLOSE_LOOK:
        return True
    missed = any(map(dedup.edit_failed, action.reads))
    return missed or (bool(action.reads) and dedup.just_pointed(action, draft.lines[0].text))


def _longest_run(
    places: Iterable[tuple[Passage, int]], hashes: list[int], index: int, floor: int
) -> tuple[Passage, int, int, int] | None:
    """The longest run through line `index`: its passage, its shift there, its start and end."""
    best = None
    for passage, offset in places:
        theirs, shift = passage.hashes, offset - index
        start, end = index, index + 1
        low, high = max(floor, -shift), min(len(hashes), len(theirs) - shift)
        while start > low and hashes[start - 1] == theirs[start - 1 + shift]:
            start -= 1
        while end < high and hashes[end] == theirs[end + shift]:
            end += 1
        if best is None or end - start > best[3] - best[2]:
            best = passage, shift, start, end
    return best


def _inside(lines: list[Line], start: int, end: int) -> tuple[int, int] | None:
    """The part of a run between its first and last line that is not blank."""
    while start < end and not lines[start].text.strip():
        start += 1
    while start < end and not lines[end - 1].text.strip():
        end -= 1
    return (start + 1, end - 1) if end - start > 2 else None


def _pointer(run: list[Line], source: str, there: int) -> Line:
    here = run[0].number
    span = f"lines {here}-{run[-1].number}" if here and run[-1].number else ""
    where = f", from its line {there}" if there and there != here else ""
    said = f"{span or counted(len(run), 'line')} as in {source}{where}"
    labels = tuple(label for line in run for label in line.groups)  # they are in sight, above
    return Line(marker(said, None), run[0].at, stands_for=len(run), groups=labels)
