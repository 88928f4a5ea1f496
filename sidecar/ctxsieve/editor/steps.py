"""What each request of a session was about, and what was cut from it."""

from collections.abc import Iterable, Iterator, Sequence

from ctxsieve.progress.fitting import one_line
from ctxsieve.progress.labels import label_of
from ctxsieve.progress.requests import words_of
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.message import SessionMessage
from ctxsieve.session.reader import SessionRef
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.session.repository import Sessions, StoredSession
from ctxsieve.session.sent import as_left
from ctxsieve.session.summary import SessionSummary, dollars_of
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve_protocol.ledger import LedgerEntry
from ctxsieve_protocol.timeline import Comparison, TimelineRequest

_ACTION_WIDTH = 160
_LOOKED_BACK = 40  # messages; some formats have one for each call and for each result


def requests_since(
    sessions: Sessions, ledger: Ledger, session: SessionRef, since: float
) -> Iterator[TimelineRequest]:
    """Newest first."""
    redactor, archive = sessions.redactor(), sessions.archive(session.keys)
    name = redactor.plain.text(session.summary.name).text
    for _, record in ledger.store.items(session.keys.ledger, reverse=True):
        entry, head = LedgerEntry.model_validate(record["entry"]), record["sent"].get("head")
        if entry.time < since:
            return
        action = _action(_last_step(archive, head, redactor)) if head else ""
        yield TimelineRequest(
            session=name,
            sequence=entry.sequence,
            time=entry.time,
            action=redactor.plain.text(action).text or f"({entry.purpose} request)",
            dollars=dollars_of(entry),
            estimated=entry.usage is None or bool(entry.estimated_from),
            tokens_before=entry.tokens.before,
            tokens_after=entry.tokens.after,
            cut=sum(cut.tokens for cut in entry.cuts),
            rewritten=entry.rewritten,
            findings=entry.findings,
        )


def comparisons(
    sessions: Sessions, keys: SessionKeys, entry: LedgerEntry, head: str
) -> tuple[list[Comparison], bool]:
    """Also says whether a later rule had the views made anew. The ledger says what was cut."""
    redactor = sessions.redactor()
    state = sessions.load(keys, SessionSummary(name="", head=head), scratch=True)
    state.apply_rules(redactor)
    messages, found = state.messages, []
    starts = {cut.message for cut in entry.cuts if cut.message < len(messages)}
    for start in sorted(starts):
        end = start + 1
        if messages[start].view.folded:  # a run of folded messages has its cut on the first
            while end < len(messages) and messages[end].view.folded and end not in starts:
                end += 1
        run, cuts = messages[start:end], [cut for cut in entry.cuts if cut.message == start]
        calls = {name: call for each in run for name, call in each.calls.items()}
        action = _labels(calls.values()) or f"{run[0].whole.role.value} message"
        found.append(
            Comparison(
                action=redactor.plain.text(action).text,
                reasons=list(dict.fromkeys(cut.reason for cut in cuts)),
                tokens=sum(cut.tokens for cut in cuts),
                whole=_joined(as_left([each.whole], each, entry.time) for each in run),
                sent=_joined(as_left(each.outgoing(), each, entry.time) for each in run),
            )
        )
    remade = any(late.time > entry.time for each in messages for late in each.late)
    return sorted(found, key=lambda comparison: -comparison.tokens), remade


def _last_step(archive: StoredSession, head: str, redactor: SessionRedactor) -> list[Message]:
    """The model's last turn and what followed it, under today's rules."""
    step: list[SessionMessage] = []
    while head and len(step) < _LOOKED_BACK and (message := archive.message(head)):
        if step and step[0].whole.role is Role.ASSISTANT and not message.whole.of(Kind.CALL):
            break
        step.insert(0, message)
        head = message.parent
    calls: dict[str, Part] = {}
    for message in step:
        message.recheck(redactor, calls)
        calls.update(message.whole.calls())
    return [message.whole for message in step]


def _action(step: Sequence[Message]) -> str:
    said = next(filter(None, map(words_of, reversed(step))), "")
    called = _labels(call for message in step for call in message.of(Kind.CALL))
    return called or (f"“{one_line(said, _ACTION_WIDTH)}”" if said else "")


def _labels(calls: Iterable[Part]) -> str:
    return one_line("; ".join(map(label_of, calls)), _ACTION_WIDTH)


def _joined(messages: Iterable[Iterable[tuple[str, str]]]) -> str:
    return "\n\n".join(text for shown in messages for _, text in shown)
