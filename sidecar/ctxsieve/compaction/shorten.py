"""Shortens one tool result, the first time it is sent."""

import re
from dataclasses import dataclass, replace

from ctxsieve.actions import Action
from ctxsieve.cancel import checkpoint
from ctxsieve.compaction import (
    data,
    diffs,
    gutter,
    listing,
    logs,
    pages,
    pointers,
    search,
    terminal,
)
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.compaction.draft import NOTICE, Draft
from ctxsieve.compaction.envelope import Envelope, unwrap
from ctxsieve.compaction.kinds import ContentKind, content_kind, sniff
from ctxsieve.compaction.skim import lines_of
from ctxsieve.compaction.truncate import truncate_to_budget
from ctxsieve.text.markers import HANDLE_LENGTH, marker, markers_in
from ctxsieve.text.size import BYTES_PER_TOKEN, tokens_by_length

# All in characters.
_SMALL, _MIN_SAVING = 300, 60
_CAP, _FILE_CAP, _DOCUMENT_CAP = 32_000, 100_000, 16_000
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
    """None means: send it as it is. Without a handle nothing is cut, not even for a budget."""
    if budget is not None and (handle is None or tokens_by_length(text) <= budget):
        budget = None
    if len(text) < _SMALL and budget is None:
        return None
    content, envelope = content_kind(action), unwrap(text)
    done = ContentKind.SHORTENED in content or _CITES_HANDLE.search(envelope.body[-100:])
    if ContentKind.RECALLED in content or (done and budget is None):
        return None

    code = envelope.exit_code if exit_code is None else exit_code
    draft = Draft(envelope.body, action, goal, code, handle, budget)
    content = _shape(draft, envelope, content)
    checkpoint()
    result = _render(draft, envelope)
    if seen and (pointed := _with_pointers(draft, envelope, seen)):
        result = pointed
    if budget is not None:
        fits = tokens_by_length(result.text) <= budget
        return result if fits else _within(budget, draft, envelope, content)
    return result if len(text) - len(result.text) >= _MIN_SAVING else None


def _shape(draft: Draft, envelope: Envelope, content: ContentKind) -> ContentKind:
    """Shortens by content. Returns what the content turned out to be."""
    exact = ContentKind.FILE in content and not (draft.handle and len(draft.body) > _FILE_CAP)
    if draft.handle and ContentKind.FILE not in content:
        terminal.clean(draft, quotes_files=bool(content & (ContentKind.DIFF | ContentKind.HITS)))
    if not exact and (pages.shorten(draft) or data.shorten(draft)):
        return ContentKind.DOCUMENT
    content = sniff(content, draft.body, draft.exit_code)
    first = 0 if envelope.quoted else envelope.head.count("\n") + 1
    draft.lines = lines_of(draft, first, is_log=ContentKind.LOG in content)
    if ContentKind.HITS in content:
        search.shorten(draft)
    if ContentKind.LISTING in content:
        listing.shorten(draft, alone=ContentKind.FILE not in content)
    if content & (ContentKind.FILE | ContentKind.HITS):
        gutter.lift(draft, hits=ContentKind.HITS in content)
    elif ContentKind.DIFF in content:
        diffs.shorten(draft)
    elif ContentKind.LOG in content and ContentKind.DOCUMENT not in content:
        logs.shorten(draft)
    verbatim = bool(content & (ContentKind.FILE | ContentKind.ANSWER))
    cap = _FILE_CAP if verbatim else _DOCUMENT_CAP if ContentKind.DOCUMENT in content else _CAP
    if draft.handle and draft.size > cap:
        lines = truncate_to_budget(draft.lines, cap, draft.goal, is_log=ContentKind.LOG in content)
        draft.update(lines, "long output", "marked lines")
    return content


def _with_pointers(draft: Draft, envelope: Envelope, seen: DedupIndex) -> Shortened | None:
    pointed = replace(draft, sources=set())
    pointers.point_back(pointed, seen)
    envelope = pointers.without_repeated_remarks(envelope, pointed, seen)
    return _render(pointed, envelope) if pointed.sources else None


def _render(draft: Draft, envelope: Envelope) -> Shortened:
    body = "\n".join(gutter.thinned(draft))
    if draft.cuts:
        withheld = dict.fromkeys(markers_in(draft.body) if NOTICE in draft.body else ())
        body = "\n".join([body, *[n for n in list(withheld)[:20] if n not in body]]).strip("\n")
        one_line = "\n" not in body and len(body) < 120
        closing = marker(f"cut {', '.join(draft.cuts)}", draft.handle)
        body = body + (" " if one_line else "\n") + closing if body else closing
        body += "\n" if envelope.tail.startswith("<") else ""
    sources, lossy = frozenset(draft.sources), bool(draft.cuts)
    return Shortened(envelope.wrap(body), draft.reason or "formatting", sources, lossy)


def _within(budget: int, draft: Draft, envelope: Envelope, content: ContentKind) -> Shortened:
    limit = budget * BYTES_PER_TOKEN
    if len(envelope.head) + len(envelope.tail) > limit // 4:
        status = f"exit code {draft.exit_code}\n" if draft.exit_code else ""
        envelope = Envelope(envelope.body, head=status)
    cut = replace(draft, lines=[], reason="over budget", cuts=["to fit"])
    least = _render(cut, envelope)
    if tokens_by_length(least.text) > budget:  # not even the notices fit
        cut.body = ""
        least = _render(cut, envelope)
    room = limit - len(least.text)
    lines = draft.lines
    while room > 10:
        cut.lines = lines = truncate_to_budget(
            lines, room, draft.goal, is_log=ContentKind.LOG in content
        )
        result = _render(cut, envelope)
        size = tokens_by_length(result.text) * BYTES_PER_TOKEN
        if size <= limit:
            return result
        room = room * limit // size - 4  # line numbers, escapes and wide characters take more
    return least
