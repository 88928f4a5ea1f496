"""`session/…`: a run's state, kept outside the model."""

from bisect import bisect_left

from ctxsieve import providers
from ctxsieve.errors import InputError
from ctxsieve.service import Service
from ctxsieve.session import notes, retention
from ctxsieve.session import search as session_search
from ctxsieve.session.entry import Entry
from ctxsieve.session.reader import Session
from ctxsieve_protocol import session as wire
from ctxsieve_protocol.base import SessionParams


def status(service: Service, params: SessionParams) -> wire.StatusResult:
    session = service.reader.find(params.session)
    with service.reader.follow(session) as followed:
        note = notes.note_on(service, session.keys, followed.progress)
    return wire.StatusResult(line=_line(service, session), note=note)


def annotate(service: Service, params: wire.AnnotateParams) -> wire.AnnotateResult:
    return notes.annotate(service, service.reader.find(params.session).keys, params)


def list_(service: Service, params: wire.ListSessionsParams) -> wire.ListSessionsResult:
    sessions = service.reader.recent()[: params.limit]
    return wire.ListSessionsResult(sessions=[info(service, session) for session in sessions])


def search(service: Service, params: wire.SearchParams) -> wire.SearchResult:
    return wire.SearchResult(hits=session_search.search(service, params))


def append(service: Service, params: wire.AppendParams) -> wire.AppendResult:
    messages = providers.parse_messages(params.format, params.messages)
    start, end = params.index, params.index + len(messages)
    with service.conversations.open(params.session, create=start == 0) as conversation:
        held = len(conversation.records)
        if start > held:
            raise InputError(f"index {start} leaves a gap: the session's length is {held}")
        for index, message in zip(range(start, held), messages, strict=False):
            if conversation.name_of(index, message) != conversation.records[index].name:
                raise InputError(
                    f"the session holds another message at index {index}, and its length is "
                    f"{held}; to branch, use context/bundle"
                )
        if end > held:
            conversation.keeper.can_recall = True
            conversation.extend(messages[held - start :])
        # In their first form, so that a retry gets the same answer after they were folded.
        entries = (Entry(r.name, r.whole, r.first) for r in conversation.records[start:end])
        sent = [
            m for e, original in zip(entries, messages, strict=True) for m in e.outgoing(original)
        ]
        return wire.AppendResult(
            messages=providers.render_messages(params.format, sent),
            length=end,
            state=conversation.records[end - 1].name if end else "",
            stale=conversation.summary.broken is not None,
        )


def delta(service: Service, params: wire.DeltaParams) -> wire.DeltaResult:
    redactor = service.guard.redactor()
    with service.reader.follow(service.reader.find(params.session)) as followed:
        known = followed.lengths.get(params.since or "")
        state, length = followed.head, followed.lengths[followed.head]
        steps = followed.progress.work.steps
        steps = steps[bisect_left(steps, known or 0, key=lambda step: step.message) :]
    files = dict.fromkeys(path for step in steps for path in step.changed)
    return wire.DeltaResult(
        state=state,
        length=length,
        reset=known is None,
        steps=[
            wire.Step(
                message=step.message,
                action=redactor.text(step.label).text,
                failed=step.failed,
                exit_code=step.exit_code,
                summary=redactor.text(step.summary).text,
            )
            for step in steps
        ],
        files=[redactor.text(path).text for path in files],
        exit_code=next((step.exit_code for step in reversed(steps) if step.is_command), None),
    )


def forget(service: Service, params: SessionParams) -> wire.ForgetResult:
    retention.forget(service, params.session)
    return wire.ForgetResult()


def info(service: Service, session: Session) -> wire.SessionInfo:
    summary, redactor = session.summary, service.guard.redactor()
    return wire.SessionInfo(
        session=service.reader.name_of(session),
        updated=summary.updated,
        model=summary.model,
        line=_line(service, session),
        totals=summary.totals,
        alerts=[
            alert.model_copy(update={"message": redactor.text(alert.message).text})
            for alert in summary.alerts
        ],
    )


def _line(service: Service, session: Session) -> str:
    with service.reader.follow(session) as followed:
        return service.guard.redactor().text(followed.progress.line()).text
