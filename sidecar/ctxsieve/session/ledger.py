"""Each session's record of what left and what it cost."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ctxsieve.cost import prices
from ctxsieve.cost.pricing import Pricing
from ctxsieve.errors import NotFoundError
from ctxsieve.session import alerts
from ctxsieve.session.locks import locked
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys, WorkspaceKeys
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.ledger import LedgerEntry, Totals, Usage
from ctxsieve_protocol.privacy import Finding


@dataclass
class Ledger:
    store: Store
    keys: WorkspaceKeys
    pricing: Pricing
    workspace: Workspace
    announce: alerts.Announce

    def sessions(self) -> list[SessionSummary]:
        """The workspace's sessions, whichever process served them; the latest first."""
        summaries = filter(None, map(self.summary, self.keys.all_sessions()))
        return sorted(summaries, key=lambda summary: -summary.updated)

    def summary(self, keys: SessionKeys) -> SessionSummary | None:
        data = self.store.get(keys.summary)
        return SessionSummary.model_validate(data) if data else None

    def save(self, keys: SessionKeys, summary: SessionSummary) -> None:
        summary.updated = time.time()
        self.store.put(keys.summary, summary.model_dump(mode="json"))

    def request(self, keys: SessionKeys, sequence: int) -> tuple[LedgerEntry, Any]:
        record = self.store.get(keys.request(sequence))
        if record is None:
            raise NotFoundError(f"that session has no request {sequence}")
        return LedgerEntry.model_validate(record["entry"]), record["sent"]

    def newest(self, keys: SessionKeys, limit: int) -> list[LedgerEntry]:
        records = islice(self.store.items(keys.ledger, reverse=True), limit)
        return [LedgerEntry.model_validate(record["entry"]) for _, record in records][::-1]

    def record_usage(self, name: str, sequence: int, usage: Usage) -> tuple[Totals, list[Alert]]:
        keys = self.keys.session(name)
        with locked(self.store, keys), self.store.transaction():
            entry, sent = self.request(keys, sequence)
            summary = self.summary(keys)
            assert summary is not None
            billed = prices.Usage(**usage.model_dump(by_alias=False))
            price = self.pricing.price(entry.model, billed.prompt_tokens)
            first_report = entry.usage is None
            _replace_usage(summary, entry, usage, price.cost(billed) if price else None)
            self.put(keys, entry, sent)
            raised = alerts.on_spend(summary, self.workspace.settings().alerts.spend_limit)
            lately = self._up_to(keys, sequence, alerts.CACHE_WINDOW)
            raised += alerts.on_cache(summary, lately)
            earlier = [each for each in lately[:-1] if each.purpose == "main"]
            if first_report and earlier and entry.purpose == "main":
                summary.cache.note(earlier[-1], entry)
            if raised:
                entry.alerts += raised
                self.put(keys, entry, sent)
            self.save(keys, summary)
        self.announce(summary.name, raised)
        return summary.totals, raised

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


def _replace_usage(
    summary: SessionSummary, entry: LedgerEntry, usage: Usage, spent: float | None
) -> None:
    """What the provider reports replaces the estimate, or an earlier report."""
    totals = summary.totals
    for name in Usage.model_fields:
        change = getattr(usage, name) - getattr(entry.usage, name, 0)
        setattr(totals.usage, name, getattr(totals.usage, name) + change)
    if spent is not None:
        earlier = entry.spent
        if earlier is None and entry.cost:
            earlier = entry.cost.after
            summary.unreported -= 1
            totals.estimated = summary.unreported > 0
        totals.spent = (totals.spent or 0) + spent - (earlier or 0)
        entry.spent = spent
    entry.usage = usage
