"""The one small record that says where a session stands."""

from pydantic import BaseModel, Field

from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.ledger import Totals


class SessionSummary(BaseModel):
    """Its field names are part of the store's format."""

    name: str  # redacted, like all that is stored
    revision: str = ""  # changes with every write to the history
    updated: float = 0
    model: str | None = None
    head: str = ""  # the name of the newest message
    requested: float = 0  # when the main history last went out
    preamble: str = ""  # a fingerprint of its system text and tools then
    goal: str = ""  # and of the goal that the caller gave
    credit: float = 0  # what it has saved, in plain input tokens, for rewrites to spend
    broken: int | None = None  # the first message that privacy has changed since
    raised: list[str] = []  # the alerts that were reported, each only once
    alerts: list[Alert] = []  # the latest few
    passed_limit: float | None = None
    cache_falling: bool = False
    unreported: int = 0  # priced requests whose usage the provider has not reported
    totals: Totals = Field(default_factory=Totals)
