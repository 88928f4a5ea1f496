"""The one small record that says where a session stands."""

import secrets

from pydantic import BaseModel, ConfigDict, Field

from ctxsieve.session.cache import ObservedCache
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.ledger import LedgerEntry, Totals
from ctxsieve_protocol.privacy import Exposure

_LINEAGE = 16  # a process that is further behind loads the session anew


class RaisedAlert(Alert):
    time: float = 0
    sequence: int | None = None  # the session's newest request then


class SessionSummary(BaseModel):
    """Its field names are part of the store's format."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    name: str  # redacted, like all that is stored
    revision: str = ""  # changes with every write to the history
    # The latest revisions, oldest first, between which messages were only added to the store.
    lineage: list[str] = []
    updated: float = 0
    model: str | None = None
    head: str = ""  # the chain hash of the newest message
    requested: float = 0  # when the main history last went out
    preamble: str = ""  # a fingerprint of its system text and tools then
    goal: str = ""  # and of the goal that the caller gave
    credit: float = 0  # what it has saved, in plain input tokens, for rewrites to spend
    # The first message that privacy has changed since the last request.
    invalidated_from: int | None = Field(default=None, alias="broken")
    frozen: bool = False  # the provider has rejected a rewrite
    cache: ObservedCache = Field(default_factory=ObservedCache)
    raised: list[str] = []  # the alerts that were reported, each only once
    alerts: list[RaisedAlert] = []  # the latest few
    older_alerts: int = 0  # how many before those, which have a record each
    exposures: list[Exposure] = []  # what left before it became private
    passed_limit: float | None = None
    cache_falling: bool = False
    unreported: int = 0  # priced requests whose usage the provider has not reported
    lead: str | None = None  # for a side agent, the owner key of the session that it works for
    totals: Totals = Field(default_factory=Totals)

    def revise(self, *, only_added: bool) -> None:
        earlier = self._lineage()[-_LINEAGE:] if only_added else []
        self.revision = secrets.token_hex(8)
        self.lineage = [*earlier, self.revision]

    def only_added_since(self, revision: str) -> bool:
        return revision in self._lineage()

    def _lineage(self) -> list[str]:
        """A purge, or an older version, changes the revision and leaves the list as it was."""
        return self.lineage if self.lineage[-1:] == [self.revision] else [self.revision]

    def cache_alive(self, now: float, model: str | None, lifetime: float) -> bool:
        """Each model has a cache of its own."""
        return model == self.model and self.cache.holds(now - self.requested, lifetime)

    def count(self, entry: LedgerEntry) -> None:
        totals = self.totals
        totals.requests += 1
        totals.tokens_before += entry.tokens.before
        totals.tokens_after += entry.tokens.after
        totals.redactions += sum(finding.count for finding in entry.findings)
        if entry.cost:
            totals.saved = (totals.saved or 0) + entry.cost.before - entry.cost.after
        self.charge(entry)

    def charge(self, entry: LedgerEntry, sign: int = 1) -> None:
        """Add what the request cost, as far as that is known. A `sign` of -1 takes it back."""
        totals, dollars = self.totals, dollars_of(entry)
        if dollars is None:
            totals.unpriced += sign
        else:
            totals.spent = (totals.spent or 0) + sign * dollars
            self.unreported += sign if entry.usage is None else 0
            if entry.estimated_from and entry.estimated_from not in totals.estimated_from:
                totals.estimated_from.append(entry.estimated_from)
        if totals.unpriced == totals.requests:
            totals.spent = None
        totals.estimated = self.unreported > 0 or bool(totals.estimated_from)


def dollars_of(entry: LedgerEntry) -> float | None:
    """By the provider's report, and until then by the estimate of the input."""
    if entry.usage:
        return entry.spent
    return entry.cost.after if entry.cost else None
