"""What the sidecar knows about a session, so that the model need not be asked."""

from typing import Annotated, Any

from pydantic import Field

from ctxsieve_protocol.base import Alert, Format, Method, Model, Params, SessionParams
from ctxsieve_protocol.ledger import Totals


class StatusResult(Model):
    line: str
    """One line for a status bar."""
    note: str
    """Goal, progress and open failures, in at most 500 tokens."""


class AnnotateParams(SessionParams):
    conclusions: list[Annotated[str, Field(min_length=1, max_length=2000)]] = []
    """Findings for the note. One that is already there is not added again."""
    retract: list[str] = []
    """Conclusions that no longer hold."""
    pin: list[Annotated[int, Field(ge=0)]] = []
    """Indices of messages that are never to be folded."""
    unpin: list[Annotated[int, Field(ge=0)]] = []


class AnnotateResult(Model):
    conclusions: list[str]
    pinned: list[int]


class ListSessionsParams(Params):
    limit: int = Field(default=20, gt=0)
    """How many of the most recently used."""


class SessionInfo(Model):
    session: str
    updated: float
    """Seconds since 1970."""
    model: str | None
    line: str
    """As in `session/status`."""
    totals: Totals
    alerts: list[Alert]
    """The most recent ones, oldest first."""
    paused: bool = False


class ListSessionsResult(Model):
    sessions: list[SessionInfo]
    """Newest first, whichever process serves them."""


class SearchParams(Params):
    query: str = Field(min_length=1)
    """Plain words. No character has a special meaning."""
    session: str | None = None
    """By default, the workspace's five most recent sessions."""
    limit: int = Field(default=5, gt=0, le=100)


class Hit(Model):
    session: str
    message: int
    """The index of the message that holds it."""
    source: str
    """The command or file that it came from, or the speaker's role."""
    handle: str
    """With `start` and `end`, recalls these lines; without, the whole text."""
    start: int
    end: int
    text: str


class SearchResult(Model):
    hits: list[Hit]
    """Best first."""


class AppendParams(SessionParams):
    format: Format
    index: int = Field(ge=0)
    """Where the first of these messages belongs: 0, then the previous result's `length`."""
    messages: list[dict[str, Any]]


class AppendResult(Model):
    messages: list[dict[str, Any]]
    """The same messages, redacted and shortened: ready to send."""
    length: int
    """The index after the last of them."""
    state: str
    """Names the history up to there, for `session/delta`."""
    stale: bool
    """True once a privacy rule has changed earlier messages: get them anew by `context/bundle`."""


class DeltaParams(SessionParams):
    since: str | None = None
    """The `state` that the caller last acknowledged. By default, the start."""


class Step(Model):
    """One tool call that has its result."""

    message: int
    """The index of the message that holds the result."""
    action: str
    """The command, or the tool and its file, in one short line."""
    failed: bool | None
    """Null when the result does not show."""
    exit_code: int | None
    summary: str
    """Test counts or the first error; empty when there is nothing to say."""


class DeltaResult(Model):
    state: str
    """Pass it as `since` next time."""
    length: int
    """How many messages the session holds."""
    reset: bool
    """True when `since` is not in the present history, so the delta runs from the start."""
    steps: list[Step]
    files: list[str]
    """The files that these steps changed, relative to the workspace where they lie in it."""
    exit_code: int | None
    """That of the last command among these steps; null when its result shows none."""


class ForgetResult(Model):
    pass


class FolderSessionParams(SessionParams):
    folder: str | None = None
    """As `editor/sessions` gives it. By default, the workspace's first folder."""


class PauseResult(Model):
    paused: bool


STATUS = Method(
    "ctxsieve/session/status", SessionParams, StatusResult, "Say where a session stands."
)
ANNOTATE = Method(
    "ctxsieve/session/annotate",
    AnnotateParams,
    AnnotateResult,
    "Add conclusions to the progress note, and pin messages.",
)
LIST_SESSIONS = Method(
    "ctxsieve/session/list", ListSessionsParams, ListSessionsResult, "List recent sessions."
)
SEARCH = Method(
    "ctxsieve/session/search",
    SearchParams,
    SearchResult,
    "Search all that a session has seen, cut and folded text included.",
)
APPEND = Method(
    "ctxsieve/session/append",
    AppendParams,
    AppendResult,
    "Add messages without resending history. A retry is harmless.",
)
DELTA = Method(
    "ctxsieve/session/delta", DeltaParams, DeltaResult, "Say what happened since a known state."
)
PAUSE = Method(
    "ctxsieve/session/pause",
    FolderSessionParams,
    PauseResult,
    "Refuse the next requests of a session and its side agents, in every process.",
)
RESUME = Method(
    "ctxsieve/session/resume", FolderSessionParams, PauseResult, "Let a paused session go on."
)
FORGET = Method(
    "ctxsieve/session/forget", SessionParams, ForgetResult, "Remove a session's text from disk."
)
