"""`session/…`: a run's state, kept outside the model."""

from bisect import bisect_left

from ctxsieve import providers
from ctxsieve.errors import InputError
from ctxsieve.privacy.guard import Guard
from ctxsieve.session import retention
from ctxsieve.session.limits import Limits
from ctxsieve.session.notes import Notes
from ctxsieve.session.reader import SessionReader
from ctxsieve.session.recall import Handles
from ctxsieve.session.repository import Sessions
from ctxsieve.transcript import Message
from ctxsieve_protocol import session as wire
from ctxsieve_protocol.base import SessionParams


def status(reader: SessionReader, notes: Notes, params: SessionParams) -> wire.StatusResult:
    session = reader.find(params.session)
    with reader.follow(session) as followed:
        note = notes.note(session.keys, followed.progress)
    return wire.StatusResult(line=reader.line(session), note=note)


def annotate(
    reader: SessionReader, notes: Notes, params: wire.AnnotateParams
) -> wire.AnnotateResult:
    return notes.annotate(reader.find(params.session).keys, params)


def list_(reader: SessionReader, params: wire.ListSessionsParams) -> wire.ListSessionsResult:
    sessions = reader.recent()[: params.limit]
    return wire.ListSessionsResult(sessions=[reader.info(session) for session in sessions])


def pause(reader: SessionReader, limits: Limits, params: SessionParams) -> wire.PauseResult:
    limits.pause(reader.find(params.session).keys)
    return wire.PauseResult(paused=True)


def resume(reader: SessionReader, limits: Limits, params: SessionParams) -> wire.PauseResult:
    keys, summary = reader.find(params.session)
    limits.resume(keys, summary.lead)
    return wire.PauseResult(paused=False)


def append(sessions: Sessions, limits: Limits, params: wire.AppendParams) -> wire.AppendResult:
    limits.admit(params.session)
    new = providers.parse_messages(params.format, params.messages)
    start, end = params.index, params.index + len(new)
    with sessions.open(params.session, create=start == 0) as state:
        state.apply_rules(sessions.redactor())
        held = len(state.messages)
        if start > held:
            raise InputError(f"index {start} leaves a gap: the session's length is {held}")
        for index, message in zip(range(start, held), new, strict=False):
            if state.chain_hash(index, message) != state.messages[index].chain_hash:
                raise InputError(
                    f"the session holds another message at index {index}, and its length is "
                    f"{held}; to branch, use context/bundle"
                )
        if added := new[held - start :]:
            state.keep.can_recall = True
            state.extend(added, sessions.redactor_for(state, added))
            state.commit()
        sent: list[Message] = []
        for own, original in zip(state.messages[start:end], new, strict=True):
            # The first view, so that a retry gets the same answer after it was folded.
            sent += own.first_view.outgoing(own.whole, original)
        return wire.AppendResult(
            messages=providers.render_messages(params.format, sent),
            length=end,
            state=state.messages[end - 1].chain_hash if end else "",
            stale=state.summary.invalidated_from is not None,
        )


def delta(guard: Guard, reader: SessionReader, params: wire.DeltaParams) -> wire.DeltaResult:
    redactor = guard.snapshot()
    with reader.follow(reader.find(params.session)) as followed:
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


def forget(
    handles: Handles, reader: SessionReader, sessions: Sessions, params: SessionParams
) -> wire.ForgetResult:
    retention.forget(sessions, handles, reader.find(params.session).keys)
    return wire.ForgetResult()
