"""The one small record that says where a session stands."""

from pydantic import BaseModel, ConfigDict, Field

from ctxsieve.session.cache import ObservedCache
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.ledger import LedgerEntry, Totals


class SessionSummary(BaseModel):
    """Its field names are part of the store's format."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    name: str  # redacted, like all that is stored
    revision: str = ""  # changes with every write to the history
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
    alerts: list[Alert] = []  # the latest few
    passed_limit: float | None = None
    cache_falling: bool = False
    unreported: int = 0  # priced requests whose usage the provider has not reported
    totals: Totals = Field(default_factory=Totals)

    def cache_alive(self, now: float, model: str | None, lifetime: float) -> bool:
        """Each model has a cache of its own."""
        return model == self.model and self.cache.holds(now - self.requested, lifetime)

    def count(self, entry: LedgerEntry) -> None:
        totals = self.totals
        totals.requests += 1
        totals.tokens_before += entry.tokens.before
        totals.tokens_after += entry.tokens.after
        totals.redactions += sum(finding.count for finding in entry.findings)
        if entry.cost is None:
            totals.unpriced += 1
        else:
            totals.spent = (totals.spent or 0) + entry.cost.after
            totals.saved = (totals.saved or 0) + entry.cost.before - entry.cost.after
            self.unreported += 1
            totals.estimated = True
