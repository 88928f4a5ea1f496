"""`agents/…`: the agents on this machine, and their cover."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.registry import AGENTS
from ctxsieve.cover.places import cover_folder
from ctxsieve.cover.plan import CoverPlan, carry_out, plan_protect, plan_unprotect
from ctxsieve.cover.record import load_record
from ctxsieve.cover.status import agent_status, found_agents, named_agents, status_of
from ctxsieve.session.ledger import Ledger
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.agents import (
    AgentsStatus,
    AgentsStatusParams,
    CoverChange,
    CoverParams,
    CoverResult,
)


def status(
    workspace: Workspace, ledger: Callable[[], Ledger], params: AgentsStatusParams
) -> AgentsStatus:
    has_store = (workspace.home / "store").exists()  # a look is no reason to create one
    updated = {it.name: it.updated for it in ledger().sessions()} if has_store else {}
    return status_of(workspace, updated, params.settings_files)


def protect(workspace: Workspace, params: CoverParams) -> CoverResult:
    agents = named_agents(params.agents) or found_agents(workspace.environ)
    plan = plan_protect(agents, workspace.environ, params.settings_files)
    return _result(workspace, params, agents, plan)


def unprotect(workspace: Workspace, params: CoverParams) -> CoverResult:
    named, covered = named_agents(params.agents), load_record(workspace.home).agents
    plan = plan_unprotect(named or list(AGENTS.values()), workspace.environ)
    return _result(workspace, params, named or [AGENTS[name] for name in covered], plan)


def _result(
    workspace: Workspace, params: CoverParams, agents: Sequence[Agent], plan: CoverPlan
) -> CoverResult:
    if not params.dry_run:
        carry_out(plan)
    own = cover_folder(workspace.home)
    changes = [CoverChange(path=str(it.file.path), summary=it.summary) for it in plan.changes]
    theirs = [change for change in changes if not Path(change.path).is_relative_to(own)]
    if theirs != changes:
        changes = [CoverChange(path=str(own), summary="ctxsieve's launchers and hooks"), *theirs]
    record = load_record(workspace.home)
    statuses = [agent_status(agent, workspace, record, params.settings_files) for agent in agents]
    return CoverResult(changes=changes, agents=statuses)
