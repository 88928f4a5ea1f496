"""The agents on this machine, and how each is covered."""

from typing import Literal

from ctxsieve_protocol.base import Method, Model, Params

Level = Literal["protected", "guarded", "not covered"]


class BypassedSession(Model):
    session: str
    """The agent's own id for it."""
    time: float
    """Of its latest reply that did not come through ctxsieve, in seconds since 1970."""


class AgentStatus(Model):
    name: str
    title: str
    found: bool
    """Whether its command, its extension or its settings are on this machine."""
    level: Level
    """`protected`: its model traffic goes through ctxsieve. `guarded`: its hooks call ctxsieve."""
    best_level: Level
    """What `protect` can give it."""
    last_traffic: float | None
    """Its latest request or hook call in any project, in seconds since 1970."""
    notes: list[str]
    """Why it lacks its best level, and the steps that only the user can take."""
    bypassed: list[BypassedSession] = []
    """This workspace's sessions, from the last week and since the agent was covered."""


class AgentsStatusParams(Params):
    settings_files: list[str] = []
    """The editor's own `settings.json`, in case it lies in no usual place."""


class AgentsStatus(Model):
    agents: list[AgentStatus]
    """All that ctxsieve knows, found or not."""
    launchers: str
    """The folder that belongs first on a terminal's PATH."""
    address: str | None
    """The stable local address, if an agent needs it. `ctxsieve address --serve` serves it."""


class CoverParams(AgentsStatusParams):
    agents: list[str] = []
    """By default, `protect` takes all that are found, and `unprotect` all."""
    dry_run: bool = False
    """Only list the changes."""


class CoverChange(Model):
    path: str
    summary: str


class CoverResult(Model):
    changes: list[CoverChange]
    agents: list[AgentStatus]
    """Those that were asked for, as they are now."""


AGENTS_STATUS = Method(
    "ctxsieve/agents/status",
    AgentsStatusParams,
    AgentsStatus,
    "Each agent's level of cover, its latest traffic, and sessions that bypassed ctxsieve.",
)
PROTECT = Method(
    "ctxsieve/agents/protect",
    CoverParams,
    CoverResult,
    "Gives agents the best cover that they allow, by editing their settings and the shell's.",
)
UNPROTECT = Method(
    "ctxsieve/agents/unprotect", CoverParams, CoverResult, "Undoes what `protect` did."
)
