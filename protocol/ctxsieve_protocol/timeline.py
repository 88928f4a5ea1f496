"""What an editor shows of the agents at work in its folders."""

from pydantic import Field

from ctxsieve_protocol.base import Alert, Method, Model, Params
from ctxsieve_protocol.ledger import SentResult
from ctxsieve_protocol.privacy import Exposure, Finding
from ctxsieve_protocol.session import FolderSessionParams, ListSessionsParams, SessionInfo


class SessionOverview(SessionInfo):
    """A session. Its totals and alerts include its side agents'."""

    folder: str
    title: str
    """Its agent and its first goal."""
    started: float
    side_agents: dict[str, str]
    """The title of each, by its session."""


class OverviewResult(Model):
    sessions: list[SessionOverview]
    """The last to start comes first, so traffic does not change the order."""
    omitted: int
    """How many the limit left out."""


class SinceParams(Params):
    since: float = 0
    """Seconds since 1970."""


class PlacedAlert(Alert):
    folder: str
    lead: str
    """The session that `editor/sessions` lists it under."""
    title: str
    """That session's."""
    session: str
    number: int
    """Counts the alerts of `session`, from 1."""
    time: float
    sequence: int | None
    """The request of `session` in which it began."""
    exposure: Exposure | None = None
    """For `sent-before-private`."""


class AlertsResult(Model):
    alerts: list[PlacedAlert]
    """Oldest first."""


class TimelineParams(FolderSessionParams):
    since: float = 0
    """Leaves out the requests before this time."""


class TimelineRequest(Model):
    session: str
    sequence: int
    time: float
    action: str
    """The calls whose results it brought, or what the user said."""
    dollars: float | None
    """By the provider's usage, and until that comes by the estimate of the input."""
    estimated: bool
    tokens_before: int
    tokens_after: int
    cut: int
    """About how many tokens were cut in this request."""
    rewritten: bool
    findings: list[Finding]


class TimelineResult(Model):
    overview: SessionOverview
    requests: list[TimelineRequest]
    """With those of side agents, oldest first."""
    alerts: list[PlacedAlert]
    """All that it has raised."""
    exposures: list[Exposure]


class CompareParams(FolderSessionParams):
    sequence: int = Field(gt=0)


class Comparison(Model):
    """A message that was cut, or a run of folded ones. Both texts are redacted."""

    action: str
    reasons: list[str]
    tokens: int
    whole: str
    sent: str


class CompareResult(SentResult):
    comparisons: list[Comparison]
    """Largest first. A one-off view keeps no uncut text, and so has none."""
    remade: bool
    """A later rule has changed this history, so the texts were cut anew and may differ."""


OVERVIEW = Method(
    "ctxsieve/editor/sessions",
    ListSessionsParams,
    OverviewResult,
    "List the sessions of every folder, each with its side agents.",
)
ALERTS = Method(
    "ctxsieve/editor/alerts",
    SinceParams,
    AlertsResult,
    "List every alert since a time, whichever process raised it.",
)
TIMELINE = Method(
    "ctxsieve/editor/timeline",
    TimelineParams,
    TimelineResult,
    "List a session's requests with their actions and dollars.",
)
COMPARE = Method(
    "ctxsieve/editor/compare",
    CompareParams,
    CompareResult,
    "Show what a request sent, beside what was cut from it.",
)
