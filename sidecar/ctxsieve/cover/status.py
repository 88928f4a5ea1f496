"""Each agent's level, judged by the files as they are now, never by what was once done."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.registry import AGENTS
from ctxsieve.cover import editors
from ctxsieve.cover.address import saved_address
from ctxsieve.cover.edits import Edit, OwnFile
from ctxsieve.cover.needs import needs_of
from ctxsieve.cover.places import launcher_folder
from ctxsieve.cover.plan import this_machine
from ctxsieve.cover.programs import real_program
from ctxsieve.cover.record import CoverRecord, load_record
from ctxsieve.cover.traffic import LOOK_BACK, last_traffic, unseen_sessions
from ctxsieve.cover.user_path import read_target
from ctxsieve.errors import ConfigError, InputError
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.agents import AgentsStatus, AgentStatus, BypassedSession, Level

_LEDGER_SLACK = 600  # seconds by which a log may lag the ledger


def named_agents(names: Sequence[str]) -> list[Agent]:
    if unknown := [name for name in names if name.lower() not in AGENTS]:
        # Only what could be a slip of the pen is quoted, as anything else may be a secret.
        is_slip = len(unknown[0]) < 12 and unknown[0].replace("-", "").isalpha()
        name = repr(unknown[0]) if is_slip else f"name {names.index(unknown[0]) + 1}"
        raise InputError(f"{name} is none of the agents: {', '.join(AGENTS)}")
    return [AGENTS[name] for name in dict.fromkeys(map(str.lower, names))]


def found_agents(environ: Mapping[str, str]) -> list[Agent]:
    return [agent for agent in AGENTS.values() if _is_found(agent, environ)]


def status_of(
    workspace: Workspace, ledger: Mapping[str, float], settings_files: Sequence[str] = ()
) -> AgentsStatus:
    """`ledger` has the time of each of the workspace's sessions."""
    record = load_record(workspace.home)
    agents = []
    for agent in AGENTS.values():
        status = agent_status(agent, workspace, record, settings_files)
        since = max(time.time() - LOOK_BACK, record.agents.get(agent.name, 0))
        unseen = unseen_sessions(agent, workspace.roots, workspace.home, workspace.environ, since)
        status.bypassed = [
            BypassedSession(session=session, time=replied)
            for session, replied in sorted(unseen, key=lambda it: -it[1])
            # What came through before there were traffic notes is in the ledger only.
            if status.last_traffic
            or replied > ledger.get(f"{agent.name}-{session}", 0) + _LEDGER_SLACK
        ]
        agents.append(status)
    launchers, address = launcher_folder(workspace.home), saved_address(workspace.home)
    return AgentsStatus(agents=agents, launchers=str(launchers), address=address)


def agent_status(
    agent: Agent, workspace: Workspace, record: CoverRecord, settings_files: Sequence[str] = ()
) -> AgentStatus:
    best = _best_level(agent)
    gaps, advice = [], []
    if best == "not covered":
        gaps = [f"ctxsieve cannot cover {agent.title} yet."]
    elif agent.name in record.agents:
        try:
            machine = this_machine(workspace.environ, [*record.settings_files, *settings_files])
            needs = needs_of(agent, machine)
            gaps, advice = [*_faults(agent, needs.edits, record), *needs.gaps], needs.advice
        except ConfigError as error:
            gaps = [f"{error}."]
    return AgentStatus(
        name=agent.name,
        title=agent.title,
        found=_is_found(agent, workspace.environ),
        level=best if agent.name in record.agents and not gaps else "not covered",
        best_level=best,
        last_traffic=last_traffic(workspace.home, agent.name),
        notes=[*gaps, *advice],
    )


def _best_level(agent: Agent) -> Level:
    if agent.hooks:
        return "guarded"
    return "protected" if agent.launch or agent.base_urls else "not covered"


def _faults(agent: Agent, edits: list[Edit], record: CoverRecord) -> Iterator[str]:
    mend = f"Run `ctxsieve protect {agent.name}`."
    if not Path(record.python).exists():
        yield f"The ctxsieve that covered it is gone ({record.python}). {mend}"
    if missing := list(dict.fromkeys(edit.path for edit in edits if not _in_place(edit))):
        yield f"Its cover is missing from {', '.join(missing)}. {mend}"


def _in_place(edit: Edit) -> bool:
    file = read_target(Path(edit.path))
    if isinstance(edit, OwnFile) and edit.executable:
        # It may name another installation's interpreter than ours.
        return "ctxsieve" in file.text and os.access(file.path, os.X_OK)
    if isinstance(edit, OwnFile) and not edit.summary:
        return file.exists
    try:
        return edit.holds(file.text)
    except ValueError as error:
        raise ConfigError(f"{file.path} cannot be parsed: {error}") from None


def _is_found(agent: Agent, environ: Mapping[str, str]) -> bool:
    if any(real_program(command, environ) for command in agent.commands or (agent.name,)):
        return True
    if agent.extension and editors.has_extension(agent.extension.id, environ):
        return True
    return agent.config_folder(environ).is_dir()
