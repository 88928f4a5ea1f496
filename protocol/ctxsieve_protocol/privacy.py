"""Private paths and variables; redacting and restoring."""

from typing import Any

from pydantic import Field

from ctxsieve_protocol.base import Alert, Format, Method, Model, NoParams, Params, ToolRole


class Finding(Model):
    """One redaction, never with its value."""

    kind: str
    """Such as `github-token`, `private-file`, `variable` or `local-path`."""
    placeholder: str
    """What stands in its place."""
    source: str | None = None
    """The private file or variable that it came from."""
    count: int = 1


class RedactParams(Params):
    text: str


class RedactResult(Model):
    text: str
    findings: list[Finding]


class RestoreParams(Params):
    text: str


class RestoreResult(Model):
    text: str
    unknown: list[str]
    """Placeholders whose values this process does not know. They stay in the text."""


class ReplyParams(Params):
    format: Format
    reply: dict[str, Any]
    """The provider's whole response body."""
    session: str | None = None
    """The session whose tools count, and whose ledger notes what was restored."""
    tools: list[dict[str, Any]] = []
    """The request's `tools`, whose schemas tell their roles. By default, the session's."""
    roles: dict[str, ToolRole] = {}
    """Tools' roles by their names, over any that the session has."""


class Refusal(Model):
    call_id: str
    reason: str
    """Written for the model: send it back as the call's failed result."""


class ReplyResult(Model):
    reply: dict[str, Any]
    """With real paths in prose and local calls, and real values in edits and shell commands."""
    restored: list[Finding]
    refusals: list[Refusal]
    """Calls that must not be run. They stand in the reply as the model wrote them."""


class _Private(Params):
    paths: list[str] = []
    """Gitignore patterns, from the first workspace folder. `~/` is home and `//` the disk's top."""
    files: list[str] = []
    """Files or folders by their exact names: absolute, or from the first workspace folder."""
    env: list[str] = []
    """Variables, by name or glob."""


class UnregisterParams(_Private):
    source: str | None = None
    """The `file` of the rules to remove. By default, wherever they were registered."""


class RegisterParams(_Private):
    values: dict[str, str] = {}
    """Private variables that only the harness knows. They stay in this process's memory."""


class PathRule(Model):
    pattern: str
    file: str | None
    """The file that states it; null for a built-in default."""
    line: int | None
    content: bool
    """Whether the text of matching files is recognised elsewhere too. If not, only by path."""
    unmatched: bool = False
    """True for a rule of the workspace that matches nothing. Only `privacy/list` looks."""


class VariableRule(Model):
    pattern: str
    file: str | None
    """The file that states it; null when the harness gave it, or it looks secret by itself."""
    names: list[str]
    """The matching variables whose values are known."""


class IndexGap(Model):
    """A private file or folder whose text is not recognised under another name."""

    path: str
    code: str
    """`binary`, `too-large`, `index-full` or `unreadable`."""
    reason: str


class IndexCoverage(Model):
    """How far the files that are private by content are recognised."""

    files: int = 0
    """Those whose text is recognised wherever it turns up."""
    bytes: int = 0
    gaps: list[IndexGap] = []


class Exposure(Model):
    """Something that left before it became private. Never its value."""

    session: str
    kind: str
    source: str | None
    """The private file or variable."""
    placeholder: str | None
    """What now stands for a secret that has no source."""
    requests: list[int]
    """The sequence numbers of the requests whose history held it."""
    time: float
    """When ctxsieve found it to be private, in seconds since 1970."""
    rotate: bool
    message: str


class Rules(Model):
    """The rules in force."""

    paths: list[PathRule]
    env: list[VariableRule]
    allowed: list[str]
    """The hashes of findings that the user lets through."""
    notes: dict[str, str] = {}
    """For an allowed hash, what it was noted to be."""
    alerts: list[Alert]
    """What is not fully protected: files too large to index, variables with no known value,
    rules that match nothing."""
    index: IndexCoverage = IndexCoverage()
    exposures: list[Exposure] = []
    """In answer to `privacy/register`: what the new rules cover that had already left."""


class ExplainParams(Params):
    path: str
    """Absolute, or from the first workspace folder. It need not exist."""


class ExplainResult(Model):
    private: bool
    rule: PathRule | None


class AllowParams(Params):
    hash: str = Field(pattern=r"^(?:__SIEVE_\w+_)?[0-9a-f]{12}(?:__)?$")
    """A finding's placeholder, or the 12 hex digits that end it."""
    allowed: bool = True
    """False takes the permission back."""
    note: str | None = Field(default=None, max_length=1000)
    """What it is, such as its kind and file. It stands beside the hash, as a comment."""


REDACT = Method("ctxsieve/text/redact", RedactParams, RedactResult, "Redact a text.")
RESTORE = Method(
    "ctxsieve/text/restore",
    RestoreParams,
    RestoreResult,
    "Put back every known value and path, exactly as spelled and with no guards.",
)
RESTORE_REPLY = Method(
    "ctxsieve/reply/restore",
    ReplyParams,
    ReplyResult,
    "Make the tool calls in a provider's reply ready to run, or refuse them.",
)
REGISTER = Method(
    "ctxsieve/privacy/register",
    RegisterParams,
    Rules,
    "Make paths and variables private, for good and in every process.",
)
UNREGISTER = Method(
    "ctxsieve/privacy/unregister", UnregisterParams, Rules, "Remove rules that were registered."
)
LIST_RULES = Method("ctxsieve/privacy/list", NoParams, Rules, "List the privacy rules in force.")
EXPLAIN = Method(
    "ctxsieve/privacy/explain",
    ExplainParams,
    ExplainResult,
    "Tell whether a path is private, and by which rule.",
)
ALLOW = Method(
    "ctxsieve/privacy/allow",
    AllowParams,
    Rules,
    "Let one detected secret through from now on, in the user's own settings.",
)
