"""Tables: whole, unless a cut saves far more than the recall that it is likely to cause."""

from ctxsieve.compaction import groups, signals
from ctxsieve.compaction.draft import Draft, clip, size_of
from ctxsieve.compaction.fit import Selection
from ctxsieve.compaction.groups import Group
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.compaction.records import Records
from ctxsieve.compaction.skim import HUGE
from ctxsieve.compaction.table_formats import Table, find_tables
from ctxsieve.compaction.terms import question_in
from ctxsieve.compaction.truncate import FILE_CAP

# Whoever asks for a table means to read it, so a recall of all of it is likely. That recall is one
# more request, which costs about as much as this many characters of new input.
_RECALL_COST = 12_000
_READABLE = 200  # rows: a table this short is read row by row, so it may be twice as large
_NOTABLE_ROOM, _WIDE = 4000, 1000  # characters
_FIRST, _LAST = 5, 2  # rows


def stays_whole(rows: int, size: int) -> bool:
    return size <= (2 * _RECALL_COST if rows <= _READABLE else _RECALL_COST)


def shorten(draft: Draft) -> None:
    called_for = content_kind(draft.action)
    must_be_exact = ContentKind.FILE in called_for and draft.size <= FILE_CAP and not draft.budget
    if not draft.handle or draft.tagged or must_be_exact:
        return
    texts = ["" if line.pinned else line.text for line in draft.lines]
    tables = find_tables(texts) if len(texts) <= HUGE or find_tables(texts[:500]) else []
    is_all = sum(len(row) for table in tables for row in table.rows) >= len(draft.lines) * 0.8
    if not tables or not (is_all or draft.content == called_for == ContentKind.LOG):
        return  # code or prose that holds a table
    if called_for == ContentKind.LOG:
        draft.content = ContentKind.LOG
    selection = Selection(draft.lines, gap_size=4)
    selection.kept = [True] * len(draft.lines)
    for table in tables:
        _select(draft, table, selection.kept)
    if not all(selection.kept):
        selection.apply_pinned(draft, "table", "rows")


def _select(draft: Draft, table: Table, kept: list[bool]) -> None:
    lines, rows = draft.lines, table.rows
    head = range(table.lines.start, rows[0].start)
    for index in (*head, *(index for row in rows for index in row)):
        lines[index].pinned = True
    size = size_of(lines[table.lines.start : table.lines.stop])
    whole = stays_whole(len(rows), size)
    if whole and not draft.budget:
        return
    texts = ["\n".join([lines[index].text for index in row]) for row in rows]
    records = Records(map(table.cells, texts), question_in(draft.goal))
    found = records.groups()
    starts = [Group(groups.ROWS, range(len(rows))), *found]
    groups.tag(draft, (Group(g.label, [rows[row].start for row in g.rows]) for g in starts))

    def size_of_row(row: int) -> int:
        return min(len(texts[row]), _WIDE) + 5

    chosen = groups.choose(found, size_of_row, groups.ROOM)
    chosen += groups.choose([Group("", records.notable())], size_of_row, _NOTABLE_ROOM)
    shown = {*chosen, *range(_FIRST), *range(len(rows) - _LAST, len(rows))}
    if whole or (size <= groups.ROOM and sum(map(size_of_row, shown)) > size / 2):
        return
    draft.summarize(f"in all {len(rows)} rows", records.summary())
    for row, span in enumerate(rows):
        for index in span:
            kept[index] = row in shown
            if row in shown and len(text := lines[index].text) > _WIDE:
                focus = signals.error_at(text) or question_in(draft.goal).position_in(text)
                lines[index].text = clip(text, _WIDE, focus)
                draft.update(lines, "table", "marked values")
    for index in range(rows[0].start + 1, rows[-1].start):  # a boxed table rules off each row
        if not lines[index].pinned and not any(map(str.isalnum, lines[index].text)):
            kept[index] = False
