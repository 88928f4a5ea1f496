"""What `ctxsieve audit --json` prints. Money is in US dollars, and null when unpriced."""

from typing import Literal

from ctxsieve_protocol.base import Model
from ctxsieve_protocol.ledger import Usage


class Spend(Model):
    requests: int
    usage: Usage
    cache_hit_rate: float | None
    """Cache reads as a share of all input; null without input."""
    cost: float | None
    """At the list prices of each request's day."""
    unpriced: int
    """Requests that `cost` leaves out."""
    estimated: bool
    """Whether some requests had no usage in the log."""


class NamedSpend(Spend):
    name: str
    """A day (`2026-01-31`, local time) or a model; `unknown` when the log does not say."""


class Saving(Model):
    """An estimate from a replay, net of cache rewrites and recalls."""

    saved: float | None
    share: float
    """Of the whole bill for the replayed requests. Negative when ctxsieve would have cost more."""
    tokens_before: int
    tokens_after: int
    rewrites: int
    """Requests that would have changed a message that was already sent."""
    dependent_steps: int
    """Steps whose call used a name or quoted a line from the history."""
    lacking_steps: int
    """Those among them that would have had to recall it first."""


class AuditSession(Spend):
    session: str
    agent: str
    files: list[str]
    models: list[str]
    started: float | None
    """Seconds since 1970."""
    analysed: Literal["all", "part", "none"]
    """How much of it `analysis` covers."""
    protected_requests: int = 0
    """Those among the analysed that the ledger shows to have gone through ctxsieve."""
    saving: Saving | None
    """For its other requests."""


class Portion(Model):
    name: str
    tokens: int
    """Summed over every request that carried them."""
    cost: float | None
    share: float
    """Of the analysed cost."""


class Location(Model):
    session: str
    step: int
    """The number of the request in the session, from 1."""
    file: str
    line: int | None


class Expense(Portion, Location):
    pass


class Leak(Location):
    """One credential, private file or kind of path, where it first left. Never its value."""

    kind: str
    source: str | None
    """The private file or variable that it came from."""
    place: str
    """What carried it, such as `result of Bash: cat .env`."""
    count: int
    rotate: bool


class AuditWarning(Location):
    code: str
    message: str


class TaskGroup(Model):
    """The tasks that came at one position in their sessions. A task begins with a user's prompt."""

    position: str
    """Such as `1`, `3-4` or `17+`."""
    tasks: int
    requests: int
    calls: int
    failed_calls: int
    cost: float | None


class Action(Model):
    """Something that the user could do, and what it would have saved. The savings overlap."""

    code: str
    advice: str
    command: str
    saved: float | None
    share: float


class Analysis(Model):
    """Estimates, scaled to the billed usage.

    When only some models have a price, the costs cover the priced requests or the unpriced ones,
    whichever are more. Leaks and warnings cover both.
    """

    requests: int
    cost: float | None
    categories: list[Portion]
    """Harness: `unlogged`, `system`, `schemas`, `instructions`. Task: `hidden`, `prompts`,
    `replies`, `results`, `output`, and `other-calls` that the provider made for a request."""
    schemas: list[Portion]
    instruction_files: list[Portion]
    flows: list[Portion]
    """`new`, `resent-cached`, `resent-uncached`, `output` and `other-calls`."""
    tools: list[Portion]
    """Each tool's calls and results."""
    costliest_results: list[Expense]
    cache_breaks: list[Expense]
    """Named by cause: `expired`, `compaction`, `model-changed`, `reasoning-dropped`,
    `history-changed`, `rewritten`, `tools-changed`, `opening-changed`, `provider-miss` or
    `unknown`. The cost is what a cache hit would have saved."""
    one_liners: list[Expense]
    """Status and title calls that read a long history to write one line."""
    leaks: list[Leak]
    withheld: int = 0
    """Credentials in the logs that the ledger shows never to have left."""
    warnings: list[AuditWarning]
    tasks: list[TaskGroup]
    saving: Saving | None
    """For the requests that were not protected."""
    actions: list[Action] = []
    """The three that would save most."""


class Sieved(Model):
    """What ctxsieve's own ledger says that it did."""

    requests: int
    tokens_before: int
    tokens_after: int
    saved: float | None
    """An estimate, net of cache rewrites."""
    redactions: int


class Skipped(Model):
    file: str
    reason: str
    count: int


class AuditReport(Model):
    total: Spend
    sessions: list[AuditSession]
    """Oldest first."""
    days: list[NamedSpend]
    models: list[NamedSpend]
    analysis: Analysis | None
    """Null when no log holds a request."""
    sieved: Sieved | None
    """Null unless a ledger or a protected session was audited."""
    skipped: list[Skipped]
