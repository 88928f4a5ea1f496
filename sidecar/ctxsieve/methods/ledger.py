"""`ledger/…`: what left the machine."""

from ctxsieve.prompt.trimming import Trimmer
from ctxsieve.session.alerts import on_rejection
from ctxsieve.session.ledger import Ledger
from ctxsieve.session.reader import SessionReader
from ctxsieve.session.repository import Sessions
from ctxsieve.session.sent import sent_texts
from ctxsieve_protocol.ledger import (
    LedgerParams,
    LedgerResult,
    RequestParams,
    SentMessage,
    SentResult,
    UsageParams,
    UsageResult,
)


def list_(ledger: Ledger, reader: SessionReader, params: LedgerParams) -> LedgerResult:
    sessions = (
        [reader.find(params.session).keys] if params.session else list(ledger.keys.all_sessions())
    )
    entries = [entry for keys in sessions for entry in ledger.newest(keys, params.limit)]
    newest = sorted(entries, key=lambda entry: entry.time)[-params.limit :]
    summaries = list(filter(None, map(ledger.summary, sessions)))
    requests = sum(summary.totals.requests for summary in summaries)
    return LedgerResult(
        entries=newest,
        omitted=max(requests - len(newest), 0),
        exposures=[it for summary in summaries for it in summary.exposures],
    )


def show(
    ledger: Ledger, reader: SessionReader, sessions: Sessions, params: RequestParams
) -> SentResult:
    keys, summary = reader.find(params.session)
    entry, sent = ledger.request(keys, params.sequence)
    texts = sent_texts(sessions, keys, sent, entry.time)
    messages = [SentMessage(role=role, text=text) for role, text in texts]
    exposures = [it for it in summary.exposures if entry.sequence in it.requests]
    return SentResult(entry=entry, messages=messages, exposures=exposures)


def record(
    ledger: Ledger, sessions: Sessions, trimmer: Trimmer, params: UsageParams
) -> UsageResult:
    totals, alerts = ledger.record_usage(params)
    if params.rejected:
        with sessions.open(params.session, create=False) as state:
            signed = any(part.signed for message in state.messages for part in message.whole.parts)
            # Signed reasoning shows that these tools were accepted, and is bound to them.
            innocent = state.take_back_rewrite() or signed
            raised = [] if innocent else trimmer.take_back(state, params.session)
            raised = raised or on_rejection(state.summary)
            state.commit()
        ledger.announce(state.summary.name, raised)
        alerts += raised
    return UsageResult(totals=totals, alerts=alerts)
