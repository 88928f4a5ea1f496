"""Ranked search over all that sessions have seen."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxsieve.actions import Verb, action_of, arguments_of
from ctxsieve.privacy.guard import Guard
from ctxsieve.progress.labels import label_of
from ctxsieve.session.reader import SessionReader, SessionRef
from ctxsieve.session.recall import Handles
from ctxsieve.text.retrieval import rank
from ctxsieve.transcript import Kind, Part
from ctxsieve_protocol.session import Hit, SearchParams, SearchResult

RECENT_SESSIONS = 5


class _Text(NamedTuple):
    session: SessionRef
    message: int
    speaker: str
    text: str
    call: Part | None  # the call that the text is, or answers
    is_result: bool


def search(
    reader: SessionReader, handles: Handles, guard: Guard, params: SearchParams
) -> SearchResult:
    redactor = guard.snapshot()
    named = params.session
    sessions = reader.recent()[:RECENT_SESSIONS] if named is None else [reader.find(named)]
    seen = [each for session in reversed(sessions) for each in _texts(reader, session)]
    hits = []
    for fragment in rank(params.query, [each.text for each in seen], params.limit):
        found = seen[fragment.index]
        answered = found.call if found.is_result else None
        with handles.store.transaction():  # so that no text outlives a session forgotten meanwhile
            if handles.store.get(found.session.keys.summary) is None:
                continue
            handle = handles.keep(found.text, answered, found.session.keys.owner)
        source = label_of(found.call) if found.call else found.speaker
        hit = Hit(
            session=reader.name_of(found.session),
            message=found.message,
            source=redactor.text(f"call: {source}" if found.call and not answered else source).text,
            handle=handle,
            start=fragment.start,
            end=fragment.end,
            text=redactor.text(fragment.text).text,
        )
        hits.append(hit)
    return SearchResult(hits=hits)


def _texts(reader: SessionReader, session: SessionRef) -> Iterator[_Text]:
    for index, (message, calls) in enumerate(reader.messages(session)):
        for part in message.parts:
            call = calls.get(part.call_id)
            # Our own tools' results repeat other text, and their calls would match their queries.
            is_ours = action_of(call).verb is Verb.RECALL
            if part.kind in (Kind.TEXT, Kind.CALL, Kind.RESULT) and not is_ours:
                text = _readable(part) if part.kind is Kind.CALL else part.text
                yield _Text(session, index, message.role, text, call, part.kind is Kind.RESULT)


def _readable(call: Part) -> str:
    """With real line breaks, so that a hit in a written file is a few of its lines."""
    return "\n".join(f"{name}: {value}" for name, value in arguments_of(call.text).items())
