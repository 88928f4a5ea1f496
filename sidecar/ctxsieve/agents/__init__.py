"""Points a ready-made agent at the proxy, by arguments and variables alone."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ctxsieve.agents import claude, codex, opencode
from ctxsieve.agents.launch import Context, Launch, any_program, direct_to_loopback

AGENTS: dict[str, Callable[[list[str], Context], Launch]] = {
    "claude": claude.launch,
    "codex": codex.launch,
    "opencode": opencode.launch,
}


def prepare(command: list[str], context: Context) -> Launch:
    """The command to run in place of the user's, with its whole environment."""
    launch = AGENTS.get(Path(command[0]).stem.lower(), any_program)(command, context)
    environ = {**context.environ, **direct_to_loopback(context.environ), **launch.environ}
    return replace(launch, environ=environ)
