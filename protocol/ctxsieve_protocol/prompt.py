"""What a harness sends with every request, before the task."""

from typing import Literal

from ctxsieve_protocol.base import Method, Model, NoParams

PromptKind = Literal["system", "instructions", "skills", "skill", "server", "tool"]


class PromptItem(Model):
    kind: PromptKind
    """`instructions` is a file, `skills` the list of skills, and `server` an MCP server."""
    name: str
    parent: str | None = None
    """The server or list that it belongs to, whose figures include its own."""
    tokens: int
    """What it adds to each request, as the harness sends it."""
    sent_tokens: int
    """The part of that which went out in the latest session that had it."""
    dollars: float | None
    """An estimate over all sessions: one cache write in each, then reads. Null if unpriced."""
    sessions: int
    """How many sessions had it."""
    used: bool | None
    """Whether any session of the workspace used it. Null where use cannot be seen."""
    always_sent: bool = False
    """A tool that `prompt.unused_tools` never leaves out."""


class AgentPrompt(Model):
    agent: str | None
    """Null for sessions that no known agent sent."""
    sessions: int
    requests: int
    tokens: int
    """The fixed prompt of the latest session, as the harness sends it."""
    sent_tokens: int
    unused_tokens: int
    """The part of `tokens` in tools that were never used and can be left out."""
    items: list[PromptItem]
    """The largest first, each followed by those that belong to it."""


class PromptCostsResult(Model):
    prompts: list[AgentPrompt]
    unused_tools: Literal["keep", "defer", "drop"]
    """The setting, which applies to new sessions."""
    estimated: bool
    """True unless every model's own vocabulary counted the tokens."""


PROMPT_COSTS = Method(
    "ctxsieve/prompt/costs",
    NoParams,
    PromptCostsResult,
    "Show what each tool, MCP server, skill and instruction file costs, and which were never used.",
)
