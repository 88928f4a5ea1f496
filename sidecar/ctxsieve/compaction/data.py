"""JSON: white space goes, and a large document keeps its shape with fewer and shorter values."""

import json
import re
from typing import Any

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import relevance, signals
from ctxsieve.compaction.draft import Draft, Line, clip
from ctxsieve.text.markers import marker
from ctxsieve.text.size import BYTES_PER_TOKEN

_ROOM = 8000  # characters
# Ever tighter limits: items in an array, characters in a string, levels of nesting.
_LIMITS = (
    *((100, width, 30) for width in (4000, 1000, 300)),
    *((items, 119, 7) for items in (50, 20, 10)),
    *((5, 119, 5), (3, 80, 3), (2, 40, 2)),
)
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")|\s+')
_SCANNED = 50_000  # items of an array that are searched for errors


class _Number(str):
    """Keeps its spelling: 1.10 is a version, and no float."""


def shorten(draft: Draft) -> bool:
    """Returns whether the result is one JSON document."""
    text = draft.body.removeprefix("\ufeff").strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return False
    try:
        value = json.loads(text, parse_float=_Number, parse_int=_Number, parse_constant=_Number)
    except (ValueError, RecursionError):
        return False
    room = min(_ROOM, draft.budget * BYTES_PER_TOKEN - 100) if draft.budget else _ROOM
    if not draft.handle or len(text) < room * 4:
        compact = _TOKEN.sub(r"\1", text)
        if not draft.handle or len(compact) <= room:
            draft.update([Line(compact)], "JSON")
            return True
    pruner = _Pruner(draft.goal)
    for limits in _LIMITS:
        checkpoint()
        if len(compact := pruner.dump(value, *limits)) <= room:
            break
    draft.update([Line(compact)], "JSON", "marked values")
    return True


class _Pruner:
    def __init__(self, goal: str) -> None:
        self._goal = goal
        self._notable: dict[int, list[int]] = {}

    def dump(self, value: Any, items: int, width: int, depth: int) -> str:
        if isinstance(value, _Number):
            return value
        if isinstance(value, str):
            return _quoted(_clipped(value, width))
        if not value or not isinstance(value, list | dict):
            return json.dumps(value)
        if not depth:
            return _quoted(marker(f"{len(value)} nested values cut", None))
        if isinstance(value, list):
            chosen = self._choose(value, items)
            parts = [self.dump(value[index], items, width, depth - 1) for index in chosen]
            if len(chosen) < len(value):
                parts.append(_quoted(marker(f"{len(chosen)} of {len(value)} items shown", None)))
            return f"[{','.join(parts)}]"
        keys = list(value)
        chosen = self._choose(value, items * 10)
        parts = [
            f"{_quoted(keys[index])}:{self.dump(value[keys[index]], items, width, depth - 1)}"
            for index in chosen
        ]
        if len(chosen) < len(keys):
            shown = marker(f"{len(chosen)} of {len(keys)} keys shown", None)
            parts.append(f'"...":"{shown}"')
        return f"{{{','.join(parts)}}}"

    def _choose(self, value: list[Any] | dict[str, Any], limit: int) -> list[int]:
        """The first items, and those that report an error, stand out or that the goal names."""
        if len(value) <= limit + 1:
            return list(range(len(value)))
        if id(value) not in self._notable:
            members = list(value.items()) if isinstance(value, dict) else value
            texts = [repr(member) for member in members[:_SCANNED]]
            named = relevance.naming(texts, self._goal)
            self._notable[id(value)] = named + signals.error_lines(texts) + signals.odd_lines(texts)
        notable = self._notable[id(value)][: limit * 2]
        return sorted({*notable, *range(max(limit - len(notable), 1))})


def _clipped(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    lines = text.split("\n")
    errors = signals.error_lines(lines) if len(lines) > 10 else []
    return clip(text, width, text.rfind(lines[errors[-1]]) if errors else 0)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
