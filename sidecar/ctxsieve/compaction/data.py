"""JSON: white space goes, and a large document keeps its shape with fewer and shorter values."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import groups, jsonvalues, signals
from ctxsieve.compaction.draft import Draft, Line, clip
from ctxsieve.compaction.groups import Group
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.compaction.records import Records
from ctxsieve.compaction.tables import stays_whole
from ctxsieve.compaction.terms import Question, question_in
from ctxsieve.text.markers import marker, markers_for
from ctxsieve.text.size import BYTES_PER_TOKEN


class _Limits(NamedTuple):
    items: int  # in an array, besides those of a group
    width: int  # characters in a string
    depth: int  # levels of nesting
    group_room: int = groups.ROOM  # characters for the groups of an array


_ROOM = 8000  # characters, besides the items of groups
_EVER_TIGHTER = (
    *(_Limits(100, width, 30) for width in (4000, 1000, 300)),
    *(_Limits(items, 119, 7) for items in (50, 20, 10)),
    _Limits(5, 119, 5),
    *(_Limits(3, 80, 3, room) for room in (groups.ROOM, 8000, 2000)),
    *(_Limits(1, 40, 2, room) for room in (600, 200, 0)),
)
_AROUND = 2000  # characters before or after a document, such as the headers of `curl -i`
_ITEM = 600  # characters that an item can be pruned to
_ROW = 300  # characters of an item that reads as a row, and not as a document
_LONG, _SAMPLE = 200, 8  # items
_SUMMARIZED = 20  # items of an array that is worth a summary


def shorten(draft: Draft) -> bool:
    """Returns whether the result is one JSON document, if need be among a few other lines."""
    text = draft.body.removeprefix("\ufeff").strip()
    if not (found := _document(text, draft)):
        return False
    value, start, end = found
    around = start + len(text) - end
    limit = draft.budget * BYTES_PER_TOKEN - 100 - around if draft.budget else _ROOM + groups.ROOM
    compact = _whole(text[start:end], value, limit, must=not draft.handle)
    cut = "" if compact else "marked values"
    compact = compact or _pruned(draft, value, limit)
    lines = f"{text[:start]}{compact}{text[end:]}".split("\n")
    draft.update(list(map(Line, lines)), "JSON", cut)
    return True


def _document(text: str, draft: Draft) -> tuple[Any, int, int] | None:
    if text[:1] + text[-1:] in ("{}", "[]") and (value := jsonvalues.loads(text)) is not None:
        return value, 0, len(text)
    if len(text) <= _ROOM + 2 * _AROUND or draft.content & (ContentKind.HITS | ContentKind.DIFF):
        return None
    return jsonvalues.embedded(text, _AROUND)


def _whole(text: str, value: Any, limit: int, *, must: bool) -> str | None:
    if not must and len(text) >= limit * 4:
        return None
    compact = jsonvalues.compact(text)
    is_small = len(compact) <= _ROOM or _is_short_table(value, len(compact))
    return compact if must or (is_small and len(compact) <= limit) else None


def _pruned(draft: Draft, value: Any, limit: int) -> str:
    pruner = _Pruner(question_in(draft.goal))
    for limits in _EVER_TIGHTER:
        checkpoint()
        compact = pruner.prune(value, limits)
        if len(compact) <= min(_ROOM + pruner.grouped_size, limit):
            break
    for name, records in sorted(pruner.cut, key=lambda pair: -pair[1].count)[:2]:
        if records.count >= _SUMMARIZED:
            draft.summarize(f"in all {records.count} {name or 'items'}", records.summary())
    return compact


def _is_short_table(value: Any, size: int) -> bool:
    members = value.values() if isinstance(value, dict) else [value]
    rows = max((len(member) for member in members if isinstance(member, list)), default=0)
    return rows >= max(_SUMMARIZED, size / _ROW) and stays_whole(rows, size)


@dataclass(frozen=True, slots=True)
class _Collection:
    records: Records
    groups: list[Group]
    notable: list[int]


class _Pruner:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._collections: dict[int, _Collection] = {}
        self._matched: set[str] = set()
        self._limits = _EVER_TIGHTER[0]
        self.grouped_size = 0  # characters, in the latest pruning
        self.cut: list[tuple[str, Records]] = []  # the arrays that it cut, by their keys

    def prune(self, value: Any, limits: _Limits) -> str:
        self._limits, self.grouped_size, self.cut = limits, 0, []
        return self._dump(value, "", limits.depth)

    def _dump(self, value: Any, name: str, depth: int) -> str:
        if isinstance(value, jsonvalues.Number):
            return value
        if isinstance(value, str):
            return _quoted(self._clipped(value))
        if not value or not isinstance(value, list | dict):
            return json.dumps(value)
        if depth <= 0 and (depth < -20 or not self._holds_a_match(value)):
            return _quoted(marker(f"{len(value)} nested values cut", None))
        is_array = isinstance(value, list)
        keys = range(len(value)) if is_array else list(value)
        chosen, grouped, counts = self._choose(value, name)
        parts = []
        for index in chosen:
            key, before = keys[index], self.grouped_size
            # An item of a group must show what it is, and that often stands a level down.
            levels = max(depth - 1, 2) if index in grouped and depth > 0 else depth - 1
            part = self._dump(value[key], name if is_array else str(key), levels)
            parts.append(part if is_array else f"{_quoted(str(key))}:{part}")
            if index in grouped:
                self.grouped_size = before + len(parts[-1])
        if len(chosen) < len(value):
            shown = f"{len(chosen)} of {len(value)} {'items' if is_array else 'keys'} shown"
            said = _quoted(" ".join(markers_for([shown, *counts])))
            parts.append(said if is_array else f'"...":{said}')
        return f"[{','.join(parts)}]" if is_array else f"{{{','.join(parts)}}}"

    def _choose(self, value: Any, name: str) -> tuple[list[int], set[int], list[str]]:
        """The members to show, those of them that stand for a group, and each group's count."""
        members = value if isinstance(value, list) else list(value.values())
        is_map = isinstance(value, dict) and len(set(map(type, members))) == 1 and len(value) > 30
        limit = self._limits.items * (1 if isinstance(value, list) or is_map else 10)
        if len(value) <= limit + 1:
            return list(range(len(value))), set(), []
        found = self._collection(value)
        room = self._limits.group_room
        grouped = set(groups.choose(found.groups, lambda n: _pruned_size(members[n]), room))
        notable = [index for index in found.notable if index not in grouped][: limit * 4 // 3]
        # The start of a long array is a sample of its shape, and more of it would answer nothing.
        first = min(limit, _SAMPLE) if len(value) > _LONG else limit - len(notable)
        chosen = {*grouped, *notable, *range(max(first, 1))}
        if len(chosen) < len(value):
            self.cut.append((name[:60], found.records))
        counts = [
            groups.count_of(group.label, len(chosen.intersection(group.rows)), len(group.rows))
            for group in found.groups
        ]
        return sorted(chosen), grouped, counts

    def _collection(self, value: Any) -> _Collection:
        if id(value) not in self._collections:
            if isinstance(value, list):
                records = Records(map(jsonvalues.cells, value), self._question)
            else:
                rows = ([("key", key), *jsonvalues.cells(item)] for key, item in value.items())
                records = Records(rows, self._question)
            self._collections[id(value)] = _Collection(records, records.groups(), records.notable())
            self._matched |= records.matched
        return self._collections[id(value)]

    def _holds_a_match(self, value: Any) -> bool:
        if not (self._limits.group_room and self._matched):
            return False
        return any(text in self._matched for _, text in jsonvalues.cells(value))

    def _clipped(self, text: str) -> str:
        width = self._limits.width
        if text in self._matched and self._limits.group_room == groups.ROOM:
            width = max(width, 300)
        if len(text) <= width:
            return text
        lines = text.split("\n")
        if len(lines) > 10 and (errors := signals.error_lines(lines)):
            return clip(text, width, text.rfind(lines[errors[-1]]))
        return clip(text, width, signals.error_at(text) or self._question.position_in(text))


def _pruned_size(value: Any) -> int:
    return min(len(json.dumps(value, separators=(",", ":"))), _ITEM)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
