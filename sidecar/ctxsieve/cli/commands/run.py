"""`ctxsieve run`"""

import os
import sys
from collections import deque

import click

from ctxsieve.cli.commands.proxy import recall_by_command_option, say


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--upstream", metavar="URL", help="Replaces the base address in the agent's settings."
)
@recall_by_command_option
@click.argument(
    "agent", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- AGENT [ARGS]..."
)
def command(upstream: str | None, recall_by_command: bool, agent: tuple[str, ...]) -> None:
    """Run claude, codex, opencode or gemini through ctxsieve.

    The agent keeps its login and settings. Any other program gets the proxy's address in
    ANTHROPIC_BASE_URL, OPENAI_BASE_URL and the like for Gemini, Bedrock and Vertex.
    """
    import asyncio
    from dataclasses import replace

    from ctxsieve.proxy.engine import open_engine
    from ctxsieve.proxy.recall import check_command
    from ctxsieve.proxy.running import AgentCommand, run
    from ctxsieve.proxy.summary import summary

    notices: deque[str] = deque(maxlen=100)  # they wait, because the agent owns the screen
    typed = AgentCommand.typed(agent, os.environ, upstream)
    if recall_by_command:
        check_command(os.environ)
    engine = replace(open_engine(), recalls_by_command=recall_by_command)
    code, metrics = asyncio.run(run(engine, typed, say, notices.append))
    nothing = f"warning: no model request came through. If {agent[0]} made any, it was not filtered"
    for line in [*list(dict.fromkeys(notices))[-5:], *(summary(metrics) or [nothing])]:
        say(line)
    sys.exit(code if code >= 0 else 128 - code)
