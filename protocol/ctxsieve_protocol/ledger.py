"""The record of what left the machine, without values."""

from typing import Literal

from pydantic import Field

from ctxsieve_protocol.base import Alert, Method, Model, Params, SessionParams
from ctxsieve_protocol.context import Cost, Cut, Purpose, Tokens
from ctxsieve_protocol.privacy import Exposure, Finding

Tier = Literal["standard", "fast", "priority", "flex", "ultrafast"]


class Usage(Model):
    """Tokens as the provider billed them."""

    input_tokens: int = Field(default=0, ge=0)
    """Uncached input only."""
    cache_read_tokens: int = Field(default=0, ge=0)
    cache_write_tokens: int = Field(default=0, ge=0)
    """All cache writes, of either lifetime."""
    cache_write_hour_tokens: int = Field(default=0, ge=0)
    """The part of the writes that has the longer lifetime: an hour, or OpenAI's twelve."""
    output_tokens: int = Field(default=0, ge=0)
    web_searches: int = Field(default=0, ge=0)
    """Calls of the provider's own search tool, which are billed each."""
    file_searches: int = Field(default=0, ge=0)


class Iteration(Model):
    """A further model call that the provider made for a request, as to compact it."""

    usage: Usage
    model: str | None = None
    """By default, the request's."""


class LedgerEntry(Model):
    """One request. Cuts and findings are those that it added to the session."""

    session: str
    sequence: int
    time: float
    """Seconds since 1970."""
    model: str | None
    purpose: Purpose
    messages: int
    """How many messages the request came with."""
    rewritten: bool
    tokens: Tokens
    cost: Cost | None
    cuts: list[Cut]
    findings: list[Finding]
    alerts: list[Alert]
    restored: list[Finding] = []
    """Placeholders that got their values back in the reply's edits and commands."""
    usage: Usage | None = None
    spent: float | None = None
    """US dollars for `usage` and iterations; null without it, or when the model is unpriced."""
    tier: Tier | None = None
    metered: bool = True
    """Whether it counts towards the day's limit."""
    estimated_from: str | None = None
    """The model whose price stood in, when this one's is not listed."""


class Totals(Model):
    """A session's ledger, summed."""

    requests: int = 0
    tokens_before: int = 0
    tokens_after: int = 0
    spent: float | None = None
    """US dollars over the priced requests; null when there are none."""
    estimated: bool = False
    """Whether `spent` includes requests without reported usage, or at an estimated price."""
    estimated_from: list[str] = []
    """The models whose prices stood in for unlisted ones."""
    saved: float | None = None
    """Estimated US dollars, net of cache rewrites and recalls."""
    unpriced: int = 0
    """Requests that `spent` and `saved` leave out."""
    redactions: int = 0
    usage: Usage = Field(default_factory=Usage)


class LedgerParams(Params):
    session: str | None = None
    """By default, every session of the workspace."""
    limit: int = Field(default=100, gt=0)
    """How many of the newest entries."""


class LedgerResult(Model):
    entries: list[LedgerEntry]
    """Oldest first."""
    omitted: int = 0
    """How many older entries the limit left out."""
    exposures: list[Exposure] = []
    """What left these sessions before it became private."""


class RequestParams(SessionParams):
    sequence: int


class SentMessage(Model):
    role: str
    text: str


class SentResult(Model):
    entry: LedgerEntry
    messages: list[SentMessage]
    """What the request sent for the first time, as it was sent. A marker stands for what has
    become private since, and says that it left."""
    exposures: list[Exposure] = []
    """What this request held that has become private since."""


class UsageParams(RequestParams):
    usage: Usage
    tier: Tier | None = None
    """The service tier that the provider reports. By default, the one that was asked for."""
    model: str | None = None
    """The model that answered, if it is not the one that was asked."""
    iterations: list[Iteration] = []
    """Those that `usage` leaves out."""
    rejected: bool = False
    """The provider refused the request over a rewrite. That is taken back, and the session goes on
    frozen, so bundle the same request again."""


class UsageResult(Model):
    totals: Totals
    alerts: list[Alert]


LIST_LEDGER = Method(
    "ctxsieve/ledger/list", LedgerParams, LedgerResult, "List what left and what was withheld."
)
SHOW_SENT = Method("ctxsieve/ledger/show", RequestParams, SentResult, "Show what one request sent.")
RECORD_USAGE = Method(
    "ctxsieve/ledger/record",
    UsageParams,
    UsageResult,
    "Record the provider's usage for a request, which then replaces the estimate.",
)
