"""Each session's record of what left and what it cost."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import Tokenizers
from ctxsieve.errors import NotFoundError
from ctxsieve.session import alerts
from ctxsieve.session.locks import locked
from ctxsieve.session.spend import Spend
from ctxsieve.session.summary import RaisedAlert, SessionSummary, dollars_of
from ctxsieve.session.usage import learn_tokenizer, with_usage
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys, WorkspaceKeys
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.ledger import LedgerEntry, Totals, Usage, UsageParams
from ctxsieve_protocol.privacy import Finding

_ALERTS_IN_SUMMARY = 10


@dataclass
class Ledger:
    store: Store
    keys: WorkspaceKeys
    pricing: Pricing
    tokenizers: Tokenizers
    spend: Spend
    workspace: Workspace
    announce: alerts.Announce
    on_change: Callable[[LedgerEntry | None, LedgerEntry], None]  # an entry, before and after

    def sessions(self) -> list[SessionSummary]:
        """The workspace's sessions, whichever process served them; the latest first."""
        summaries = filter(None, map(self.summary, self.keys.all_sessions()))
        return sorted(summaries, key=lambda summary: -summary.updated)

    def summary(self, keys: SessionKeys) -> SessionSummary | None:
        data = self.store.get(keys.summary)
        return SessionSummary.model_validate(data) if data else None

    def lead_of(self, keys: SessionKeys) -> str | None:
        lead: str | None = (self.store.get(keys.summary) or {}).get("lead")
        return lead

    def save(self, keys: SessionKeys, summary: SessionSummary) -> None:
        """Call it inside a transaction."""
        summary.updated = time.time()
        while len(summary.alerts) > _ALERTS_IN_SUMMARY:
            summary.older_alerts += 1
            self.store.put(keys.alert(summary.older_alerts), summary.alerts.pop(0).model_dump())
        self.store.put(keys.summary, summary.model_dump(mode="json"))

    def alerts_since(
        self, keys: SessionKeys, summary: SessionSummary, since: float
    ) -> list[tuple[int, RaisedAlert]]:
        """Each with its number in the session, oldest first."""
        found = list(enumerate(summary.alerts, summary.older_alerts + 1))
        for number in range(summary.older_alerts, 0, -1):
            if found[0][1].time < since or not (data := self.store.get(keys.alert(number))):
                break
            found.insert(0, (number, RaisedAlert.model_validate(data)))
        return [(number, alert) for number, alert in found if alert.time >= since]

    def request(self, keys: SessionKeys, sequence: int) -> tuple[LedgerEntry, Any]:
        record = self.store.get(keys.request(sequence))
        if record is None:
            raise NotFoundError(f"that session has no request {sequence}")
        return LedgerEntry.model_validate(record["entry"]), record["sent"]

    def newest(self, keys: SessionKeys, limit: int) -> list[LedgerEntry]:
        records = islice(self.store.items(keys.ledger, reverse=True), limit)
        return [LedgerEntry.model_validate(record["entry"]) for _, record in records][::-1]

    def add(self, keys: SessionKeys, entry: LedgerEntry, sent: Any, lead: str | None) -> None:
        """A new request, in the caller's transaction. Its estimate counts until usage comes."""
        self.put(keys, entry, sent)
        self.spend.add(_metered(entry), entry.time, lead)
        self.on_change(None, entry)

    def record_usage(self, report: UsageParams) -> tuple[Totals, list[Alert]]:
        keys, sequence = self.keys.session(report.session), report.sequence
        with locked(self.store, keys), self.store.transaction():
            earlier, sent = self.request(keys, sequence)
            summary = self.summary(keys)
            assert summary is not None
            entry = with_usage(earlier, report, self.pricing)
            _replace_usage(summary, earlier, entry)
            self.spend.add(_metered(entry) - _metered(earlier), entry.time, summary.lead)
            self.put(keys, entry, sent)
            raised = self.spend_alerts(keys, summary, entry)
            lately = self._up_to(keys, sequence, alerts.CACHE_WINDOW)
            raised += alerts.on_cache(summary, lately)
            before = [each for each in lately[:-1] if each.purpose == "main"]
            if earlier.usage is None and before and entry.purpose == "main":
                summary.cache.note(before[-1], entry)
                learn_tokenizer(self.tokenizers, before[-1], entry)
            if raised:
                entry.alerts += raised
                self.put(keys, entry, sent)
            self.save(keys, summary)
        self.on_change(earlier, entry)
        self.announce(summary.name, raised)
        return summary.totals, raised

    def spend_alerts(
        self, keys: SessionKeys, summary: SessionSummary, entry: LedgerEntry
    ) -> list[Alert]:
        side_spend = self.spend.of_side_agents(keys)
        return alerts.on_spend(summary, entry, self.workspace.settings(), side_spend)

    def raise_once(self, keys: SessionKeys, alert: Alert) -> None:
        """An alert between two requests. It is kept with the earlier one."""
        with locked(self.store, keys), self.store.transaction():
            summary = self.summary(keys)
            if summary is None or not summary.totals.requests:
                return
            entry, sent = self.request(keys, summary.totals.requests)
            if any(each.code == alert.code for each in entry.alerts):
                return
            entry.alerts += alerts.always(summary, [alert])
            self.put(keys, entry, sent)
            self.save(keys, summary)
        self.announce(summary.name, [alert])

    def note_restored(self, name: str, findings: Sequence[Finding]) -> None:
        """Note on the session's newest request that its reply got these values back."""
        keys = self.keys.session(name)
        with self.store.transaction():
            for newest in self.newest(keys, 1):
                entry, sent = self.request(keys, newest.sequence)
                entry.restored += findings
                self.put(keys, entry, sent)

    def _up_to(self, keys: SessionKeys, sequence: int, count: int) -> list[LedgerEntry]:
        return [self.request(keys, n + 1)[0] for n in range(max(sequence - count, 0), sequence)]

    def put(self, keys: SessionKeys, entry: LedgerEntry, sent: Any) -> None:
        """`sent` says where to find the request's text."""
        record = {"entry": entry.model_dump(mode="json"), "sent": sent}
        self.store.put(keys.request(entry.sequence), record)


def _metered(entry: LedgerEntry) -> float:
    return (dollars_of(entry) or 0) if entry.metered else 0


def _replace_usage(summary: SessionSummary, earlier: LedgerEntry, entry: LedgerEntry) -> None:
    """What the provider reports replaces the estimate, or an earlier report."""
    totals = summary.totals.usage
    for name in Usage.model_fields:
        change = getattr(entry.usage, name) - getattr(earlier.usage, name, 0)
        setattr(totals, name, getattr(totals, name) + change)
    summary.charge(earlier, -1)
    summary.charge(entry)
