"""Shortens one tool result, the first time it is sent."""

from dataclasses import dataclass

from ctxsieve.core.actions import Action, Verb
from ctxsieve.core.compaction.seen import Seen
from ctxsieve.core.markers import marker
from ctxsieve.core.size import estimate

_CAP = 12_000  # tokens


@dataclass(frozen=True, slots=True)
class Shortened:
    text: str
    reason: str  # for a person: "test run", "already in context"
    sources: frozenset[int] = frozenset()  # the earlier messages that it points at
    lossy: bool = False  # it cites the handle


def shorten(
    text: str,
    action: Action,
    *,
    handle: str | None,
    goal: str = "",
    exit_code: int | None = None,
    seen: Seen | None = None,
    budget: int | None = None,
) -> Shortened | None:
    """None means: send it as it is."""
    if action.verb is Verb.RECALL:
        return None
    if seen and len(text) > 400 and (found := seen.find(text)):
        pointer = marker(f"same as {found[1]} above", None)
        return Shortened(pointer, "already in context", frozenset({found[0]}))
    room = budget or _CAP
    if handle is None or estimate(text) <= room:
        return None
    lines, kept, left = text.split("\n"), 0, room - 25
    while (left := left - estimate(lines[kept]) - 1) > 0:
        kept += 1
    cut = marker(f"lines {kept + 1}-{len(lines)} cut", handle)
    return Shortened("\n".join([*lines[:kept], cut]), "long output", lossy=True)
