"""`ledger/…`: what left the machine."""

from ctxsieve.service import Service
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


def list_(service: Service, params: LedgerParams) -> LedgerResult:
    ledger = service.ledger
    sessions = (
        [service.reader.find(params.session).keys] if params.session else ledger.session_keys()
    )
    entries = [entry for keys in sessions for entry in ledger.newest(keys, params.limit)]
    return LedgerResult(entries=sorted(entries, key=lambda entry: entry.time)[-params.limit :])


def show(service: Service, params: RequestParams) -> SentResult:
    keys = service.reader.find(params.session).keys
    entry, sent = service.ledger.request(keys, params.sequence)
    messages = [SentMessage(role=role, text=text) for role, text in sent_texts(service, keys, sent)]
    return SentResult(entry=entry, messages=messages)


def record(service: Service, params: UsageParams) -> UsageResult:
    totals, alerts = service.ledger.record_usage(params.session, params.sequence, params.usage)
    return UsageResult(totals=totals, alerts=alerts)
