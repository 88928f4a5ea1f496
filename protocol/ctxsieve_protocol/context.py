"""Bundles, single outputs, recall and counting."""

from typing import Any, Literal

from pydantic import Field

from ctxsieve_protocol.base import (
    Alert,
    Format,
    Method,
    Model,
    Notification,
    Params,
    SessionParams,
    ToolRole,
)
from ctxsieve_protocol.privacy import Finding

History = Literal["auto", "frozen", "rewrite"]
Purpose = Literal["main", "subtask", "status"]


class BundleParams(SessionParams):
    format: Format
    request: dict[str, Any]
    """The provider's request body. Only its messages are required."""
    goal: str | None = None
    """What the agent is after now. By default, the user's messages."""
    budget: int | None = Field(default=None, gt=0)
    """The most tokens to send, as the model counts. By default, the purpose's in the settings."""
    history: History | None = None
    """Whether messages that were already sent may be folded. By default, as in the settings."""
    purpose: Purpose = "main"
    """`subtask` and `status` give a small one-off view, and leave the main history as it is."""
    files: list[str] = []
    """Workspace files and folders to add at the end, redacted and fitted to the budget by the goal.
    `.` is the whole workspace. A folder leaves out ignored, generated and private files."""
    recall: bool = True
    """Whether the agent has the recall tool. Without it, nothing is cut that it might need."""
    roles: dict[str, ToolRole] = {}
    """What tools do, where their names and schemas do not tell. The session remembers them."""
    parent: str | None = Field(default=None, min_length=1, max_length=1000)
    """For a side agent, the session that started it. They share one limit, and pause together."""
    metered: bool = True
    """False for a bundle that goes to no API, as onto the clipboard. No limit refuses it, and it
    adds nothing to the day's spend."""


class Tokens(Model):
    before: int
    after: int
    estimated: bool
    """True unless the model's own vocabulary counted them."""
    factor: float = 1
    """By how much the o200k counts were scaled, for the model's tokenizer."""


class Cost(Model):
    """Estimated input cost of one request in US dollars, with cache reads and writes apart."""

    before: float
    """Without ctxsieve. Recalled text costs nothing here, nor does a request made only for it."""
    after: float
    """Includes the cache writes that a rewrite causes, so it can exceed `before`."""
    estimated_from: str | None = None
    """The model whose price stood in, when this one's is not listed."""


class Cut(Model):
    message: int
    """The index of the message in the request as it came."""
    reason: str
    tokens: int
    """About how many tokens it saves."""
    handle: str | None = None


class Need(Model):
    what: str
    tokens: int


class BudgetReport(Model):
    limit: int
    met: bool
    needs: list[Need]
    """When it is not met: what takes the room, largest first."""


class FilesReport(Model):
    """How this request added its `files`. What is in context already is not added again."""

    whole: list[str]
    excerpted: list[str]
    outlined: list[str]
    others: int
    """How many more were only named or counted."""


class Forgone(Model):
    """About how much of a request would have been cut, had the agent been able to recall."""

    tokens: int
    cost: float | None
    """US dollars, with cache reads and writes apart. Null when the model is unpriced."""


class Report(Model):
    sequence: int
    """This request's number in the session's ledger, from 1."""
    model: str | None
    history: Literal["frozen", "rewrite"]
    rewritten: bool
    """Whether a message that was already sent has changed."""
    tokens: Tokens
    cost: Cost | None
    """Null when the model is unpriced."""
    budget: BudgetReport | None
    cuts: list[Cut]
    findings: list[Finding]
    alerts: list[Alert]
    """New since the session's previous request."""
    files: FilesReport | None = None
    forgone: Forgone | None = None
    """Set when `recall` is false and that made the request larger."""


class BundleResult(Model):
    request: dict[str, Any]
    """Ready to send."""
    report: Report


class RecallParams(Params):
    handle: str
    start: int | None = Field(default=None, ge=1)
    """The first line, from 1."""
    end: int | None = Field(default=None, ge=1)
    """The last line, included."""
    pattern: str | None = None
    """An RE2 pattern: only lines that match come back, numbered and with two lines around.
    In JSON the whole item comes back, and of a very long line only what is near a match."""
    page: int = Field(default=1, ge=1)
    """Which page, when the text that was asked for exceeds `budget`."""
    budget: int = Field(default=20_000, ge=100)
    """About the most tokens on a page."""


class RecallResult(Model):
    text: str
    """Ends with a marker that says so when more pages follow."""
    next_page: int | None = None
    """Null on the last page."""


class CompactParams(Params):
    text: str
    command: str | None = None
    exit_code: int | None = None
    goal: str | None = None
    budget: int | None = Field(default=None, gt=0)
    """The most tokens to return."""


class CompactResult(Model):
    text: str
    handle: str
    """Recalls the whole redacted text."""
    warning: str | None = None
    """Set when shortening failed, and `text` is whole for that reason."""


class CountParams(Params):
    text: str
    model: str | None = None
    """By default, the model in the settings."""


class CountResult(Model):
    tokens: int
    estimated: bool
    model: str | None
    cost: float | None
    """US dollars as uncached input; null when the model is unpriced."""
    estimated_from: str | None = None
    """The model whose price stood in, when this one's is not listed."""


class SessionAlert(Alert):
    session: str


BUNDLE = Method(
    "ctxsieve/context/bundle",
    BundleParams,
    BundleResult,
    "Redact and compact a provider request.",
)
RECALL = Method(
    "ctxsieve/context/recall", RecallParams, RecallResult, "Get back text that was cut, redacted."
)
COMPACT = Method(
    "ctxsieve/output/compact", CompactParams, CompactResult, "Redact and shorten one tool output."
)
COUNT = Method("ctxsieve/text/count", CountParams, CountResult, "Count and price a text.")
ALERT = Notification("ctxsieve/session/alert", SessionAlert, "A live session needs attention.")
