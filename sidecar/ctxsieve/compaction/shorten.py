"""Shortens one tool result, the first time it is sent."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from ctxsieve.actions import Action
from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import SMALL, groups, pointers
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.envelope import Envelope, unwrap
from ctxsieve.compaction.gutter import thinned
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.compaction.truncate import truncate_to_budget
from ctxsieve.text.markers import HANDLE_LENGTH, marker, markers_for, markers_in
from ctxsieve.text.size import BYTES_PER_TOKEN, tokens_by_length

_MIN_SAVING = 60  # characters
_CITES_HANDLE = re.compile(rf"recall \w{{{HANDLE_LENGTH}}}\]")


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
    seen: DedupIndex | None = None,
    budget: int | None = None,
) -> Shortened | None:
    """Returns None to send `text` as it is. Without a handle nothing is cut, even for a budget."""
    if budget is not None and (handle is None or tokens_by_length(text) <= budget):
        budget = None
    if len(text) < SMALL and budget is None:
        return None
    content, envelope = content_kind(action), unwrap(text)
    done = ContentKind.SHORTENED in content or _CITES_HANDLE.search(envelope.body[-100:])
    if ContentKind.RECALLED in content or (done and budget is None):
        return None

    from ctxsieve.compaction import shorteners  # a session's first request needs none

    code = envelope.exit_code if exit_code is None else exit_code
    draft = Draft(envelope.body, content, action, goal, code, handle, budget)
    shorteners.apply(draft, first_line=0 if envelope.quoted else envelope.head.count("\n") + 1)
    checkpoint()
    result = _render(draft, envelope)
    if seen and (pointed := _with_pointers(draft, envelope, seen)):
        result = pointed
    if budget is not None:
        if tokens_by_length(result.text) > budget and draft.summary:
            result = _render(replace(draft, summary=[]), envelope)
        fits = tokens_by_length(result.text) <= budget
        return result if fits else _within(budget, draft, envelope)
    return result if len(text) - len(result.text) >= _MIN_SAVING else None


def _with_pointers(draft: Draft, envelope: Envelope, dedup: DedupIndex) -> Shortened | None:
    pointed = replace(draft, sources=set())
    pointers.point_back(pointed, dedup)
    envelope = pointers.without_repeated_remarks(envelope, pointed, dedup)
    return _render(pointed, envelope) if pointed.sources else None


def _render(draft: Draft, envelope: Envelope) -> Shortened:
    body = "\n".join(thinned(draft))
    if draft.cuts:
        notices = list(dict.fromkeys(markers_in(draft.body)))[:20]
        notes = [notice for notice in notices if notice not in body]
        if any(line.stands_for for line in draft.lines) or not draft.lines:
            notes += markers_for(groups.tally(draft))
        body = "\n".join([body, *notes, *markers_for(draft.summary)]).strip("\n")
        one_line = "\n" not in body and len(body) < 120
        closing = marker(f"cut {', '.join(draft.cuts)}", draft.handle)
        body = body + (" " if one_line else "\n") + closing if body else closing
        body += "\n" if envelope.tail.startswith("<") else ""
    sources, lossy = frozenset(draft.sources), bool(draft.cuts)
    return Shortened(envelope.wrap(body), draft.reason or "formatting", sources, lossy)


def _within(budget: int, draft: Draft, envelope: Envelope) -> Shortened:
    limit = budget * BYTES_PER_TOKEN
    if len(envelope.head) + len(envelope.tail) > limit // 4:
        status = f"exit code {draft.exit_code}\n" if draft.exit_code else ""
        envelope = Envelope(envelope.body, head=status)
    cut = replace(draft, lines=[], reason="over budget", cuts=["to fit"])
    if sum(map(len, cut.summary)) > limit // 4:
        cut.summary = []
    while sum(map(len, groups.tally(cut))) > limit // 3:  # the least telling count goes first
        cut.totals = Counter(dict(list(cut.totals.items())[:-1]))
    least = _render(cut, envelope)
    if tokens_by_length(least.text) > budget:  # not even the notices fit
        cut.body, cut.summary, cut.totals = "", [], Counter()
        least = _render(cut, envelope)
    room = limit - len(least.text)
    cut.lines = draft.lines
    while room > 10:
        cut.lines = truncate_to_budget(cut, room)
        result = _render(cut, envelope)
        size = tokens_by_length(result.text) * BYTES_PER_TOKEN
        if size <= limit:
            return result
        room = room * limit // size - 4  # line numbers, escapes and wide characters take more
    return least
