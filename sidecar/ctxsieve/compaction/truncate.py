"""The last resort for a result that is still too large, whatever it holds."""

import re
from dataclasses import replace

from ctxsieve.compaction import groups, log_groups, relevance, signals
from ctxsieve.compaction.draft import Draft, Line, clip
from ctxsieve.compaction.fit import GAP, Selection, notices
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.compaction.logs import essentials

_CAP, FILE_CAP, _DOCUMENT_CAP = 32_000, 100_000, 16_000  # characters
_OUTLINE = re.compile(
    r" {0,4}\t?(?:(?:export|pub|public|private|async|static|default) )*"
    r"(?:def|class|func|function|fn|interface|struct|enum|trait|impl|type) |#{1,3} |diff --git "
)
_SCORED = 5000  # lines that are weighed against the goal


def cap(draft: Draft) -> None:
    room = _DOCUMENT_CAP if ContentKind.DOCUMENT in draft.content else _CAP
    if draft.content & (ContentKind.FILE | ContentKind.ANSWER):
        room = FILE_CAP
    if draft.handle and draft.size > room:
        log_groups.tag_lines(draft, trouble=ContentKind.LOG in draft.content)
        draft.update(truncate_to_budget(draft, room), "long output", "marked lines")


def truncate_to_budget(draft: Draft, room: int) -> list[Line]:
    """Keeps about `room` characters: errors or an outline, what bears on the goal, both ends."""
    lines, goal, is_log = draft.lines, draft.goal, ContentKind.LOG in draft.content
    width = max(room // 2, min(room - 10, 200)) if len(lines) > 1 else room - GAP
    lines = [_narrowed(line, width, goal) for line in lines]
    texts, count = [line.text for line in lines], len(lines)
    selection = Selection(lines, GAP if room > 600 else 4)
    selection.take(notices(lines), room)
    grouped = [index for group in groups.tagged(draft) for index in group.rows]
    if first_row := next((n for n, line in enumerate(lines) if groups.ROWS in line.groups), 0):
        headers = (n for n in range(max(first_row - 3, 0), first_row) if lines[n].pinned)
        selection.take(headers, room // 2)
    selection.take((index for index in grouped if lines[index].pinned), room)
    by_goal = relevance.scores(texts[:_SCORED], goal)
    ranked = sorted((n for n, score in enumerate(by_goal) if score), key=lambda n: -by_goal[n])
    relevant = [*relevance.naming(texts, goal), *ranked[:20]]
    if not is_log:
        selection.take([*relevant[:3], *_small_groups(draft, room // 2)], room)
        outline = (index for index, text in enumerate(texts) if _OUTLINE.match(text))
        selection.take(outline, selection.size + room // 4)
    else:
        errors = [n for n in signals.error_lines(texts) if not texts[n].startswith("===")]
        vital = essentials(texts, errors)
        last = [index for index in range(count)[-3:] if texts[index]][-1:]
        selection.take([*vital[:1], *relevant[:1], *last], room)
        selection.take(_small_groups(draft, room // 2), room)
        selection.take((index for index, line in enumerate(lines) if line.is_frame), room * 2 // 3)
        selection.take(vital, room * 4 // 5)
        selection.take((index for index, line in enumerate(lines) if line.pinned), room * 4 // 5)
    selection.take(relevant, (selection.size + room) // 2)
    around = (index + step for step in (1, 2, -1, 3, 4, 5) for index in relevant[:5])
    selection.take(around, (selection.size + room) // 2)
    selection.extend(range(count), (selection.size + room) // 2 if is_log else room)
    selection.extend(reversed(range(count)), room)
    return selection.result()[0]


def _narrowed(line: Line, width: int, goal: str) -> Line:
    if len(line.text) <= width:
        return line
    found = (line.text.find(name) for name in sorted(relevance.names_in(goal))[:50])
    focus = signals.error_at(line.text) or next((at for at in found if at >= 0), 0)
    return replace(line, text=clip(line.text, width, focus))


def _small_groups(draft: Draft, room: int) -> list[int]:
    return groups.choose(groups.tagged(draft), lambda n: len(draft.lines[n].text) + GAP, room, 0)
