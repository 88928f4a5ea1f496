"""The agents that ctxsieve knows. A new one is a module beside this file, and a name here."""

from collections.abc import Container, Mapping
from dataclasses import replace
from pathlib import Path

from ctxsieve.agents import claude, cline, codex, continue_dev, copilot, cursor, gemini, opencode
from ctxsieve.agents.agent import Agent
from ctxsieve.agents.launch import Launch, LaunchContext, any_program, direct_to_loopback
from ctxsieve.agents.logs.run import Run

_MODULES = (claude, codex, opencode, gemini, copilot, cursor, cline, continue_dev)
AGENTS: dict[str, Agent] = {module.AGENT.name: module.AGENT for module in _MODULES}
METADATA_FILTERS = {
    header: clean for agent in AGENTS.values() for header, clean in agent.metadata_filters.items()
}
_ONE_LINE_PROMPTS = tuple(text for agent in AGENTS.values() for text in agent.one_line_prompts)
_LONGEST_ONE_LINE_PROMPT = 3000  # characters; a request to compact is longer


def asks_for_one_line(prompt: str) -> bool:
    """Only prompts that are known by their opening words count, so a user's own never does."""
    return len(prompt) <= _LONGEST_ONE_LINE_PROMPT and prompt.startswith(_ONE_LINE_PROMPTS)


def agent_of(run: Run) -> Agent | None:
    """By the format of its log, or in a ledger by the name of its session."""
    if run.ledger:
        return AGENTS.get(run.session.partition("-")[0])
    writers = (it for it in AGENTS.values() if it.log_reader and it.log_reader.agent == run.agent)
    return next(writers, None)


def prepare(command: list[str], context: LaunchContext, name: str | None = None) -> Launch:
    """The command to run in place of the user's, with its whole environment."""
    agent = AGENTS.get(name or Path(command[0]).stem.lower())
    launch = (agent.launch if agent and agent.launch else any_program)(command, context)
    environ = {**context.environ, **direct_to_loopback(context.environ), **launch.environ}
    return replace(launch, environ=environ)


def agent_of_session(session: str) -> str | None:
    """The agent whose name `agent_session` has put in a session's."""
    return next((name for name in AGENTS if session.startswith(f"{name}-")), None)


def agent_session(headers: Mapping[str, str]) -> str | None:
    """`AGENT-ID`, when a known agent sent these headers, whose names are in lower case."""
    if (sender := _sender(headers)) is None:
        return None
    ids = (headers[name][:100] for name in sender.session_headers if name in headers)
    return f"{sender.name}-{'/'.join(ids)}"


def is_side_agent(headers: Mapping[str, str], tools: Container[str]) -> bool:
    """Of an agent whose side agents send the same headers as itself."""
    sender = _sender(headers)
    return bool(sender and sender.side_agent_tool and sender.side_agent_tool in tools)


def parent_session(headers: Mapping[str, str]) -> str | None:
    """The session that a side agent's request works for. For any other, its own."""
    if (sender := _sender(headers)) is None:
        return None
    parent = headers.get(sender.parent_header) or headers[sender.session_headers[0]]
    return f"{sender.name}-{parent[:100]}"


def _sender(headers: Mapping[str, str]) -> Agent | None:
    senders = [a for a in AGENTS.values() if a.session_headers and a.session_headers[0] in headers]
    # One agent may imitate another's plain header, so the most specific name decides.
    return max(senders, key=lambda agent: len(agent.session_headers[0]), default=None)
