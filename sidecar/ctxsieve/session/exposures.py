"""What left before it became private. The ledger keeps saying so, whatever the rules are now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ctxsieve.privacy.placeholders import LOCAL_PATH, PRIVATE_FILE, VARIABLE
from ctxsieve.session import alerts
from ctxsieve.session.message import LateFinding, SessionMessage
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys
from ctxsieve.text.figures import spans
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.privacy import Exposure

SENT_BEFORE_PRIVATE = "sent-before-private"

Carried = tuple[int, LateFinding]  # a request's sequence, and what it held


def carried_by(
    store: Store, keys: SessionKeys, messages: Iterable[SessionMessage]
) -> Iterator[Carried]:
    """`messages` come parents first, and may include preambles."""
    held: dict[str, frozenset[LateFinding]] = defaultdict(frozenset)  # by a history up to here
    for message in messages:
        inherited = held[message.parent]
        held[message.chain_hash] = inherited.union(message.late) if message.late else inherited
    preamble = ""
    for _, record in store.items(keys.ledger) if any(held.values()) else ():
        entry, sent = record["entry"], record["sent"]
        if "head" in sent:
            preamble = sent["preamble"] or preamble
            found = held[sent["head"]] | held[preamble]
            yield from ((entry["sequence"], it) for it in found if entry["time"] < it.time)


def note_exposures(summary: SessionSummary, carried: Iterable[Carried]) -> list[Alert]:
    """Adds them to the summary, and raises an alert for each that is news."""
    known = {(it.kind, it.source or it.placeholder): it for it in summary.exposures}
    requests = {key: set(it.requests) for key, it in known.items()}
    first: dict[tuple[str, str | None], LateFinding] = {}
    for sequence, finding in carried:
        if finding.kind != LOCAL_PATH:
            key = finding.kind, finding.source or finding.placeholder
            requests.setdefault(key, set()).add(sequence)
            first.setdefault(key, finding)
    news = {
        key: exposure(summary.name, finding, sorted(requests[key]))
        for key, finding in first.items()
        if key not in known or len(requests[key]) > len(known[key].requests)
    }
    summary.exposures = list((known | news).values())
    raised = [Alert(code=SENT_BEFORE_PRIVATE, message=it.message) for it in news.values()]
    return alerts.always(summary, raised)


def exposure(session: str, finding: LateFinding, requests: list[int]) -> Exposure:
    when = f"request{'s' * (len(requests) > 1)} {spans(requests)}"
    is_file = finding.kind == PRIVATE_FILE
    advice = "Rotate it."
    if is_file:
        advice = (
            "Secrets that ctxsieve recognised in it were masked; rotate any other that it holds."
        )
    return Exposure(
        session=session,
        kind=finding.kind,
        source=finding.source,
        placeholder=None if finding.source else finding.placeholder,
        requests=requests,
        time=finding.time,
        rotate=not is_file,
        message=f"{described(finding)} left in {when}, before it became private. {advice}",
    )


def described(finding: LateFinding) -> str:
    if finding.kind == PRIVATE_FILE:
        return f"Text of {finding.source}"
    if finding.kind == VARIABLE:
        return f"The value of {finding.source}"
    return f"A secret ({finding.kind}{f', from {finding.source}' if finding.source else ''})"
