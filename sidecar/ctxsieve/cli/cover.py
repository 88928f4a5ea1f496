"""What `protect`, `unprotect` and `status` share."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich.text import Text

from ctxsieve.cli import io
from ctxsieve.rpc import Call
from ctxsieve_protocol.agents import AgentStatus, CoverParams, CoverResult
from ctxsieve_protocol.base import Method

_STYLES = {"protected": "green", "guarded": "yellow", "not covered": "bold red"}
_GUARDED = (
    "Guarded: its hooks block reads of private paths and prompts with secrets. Its requests do not "
    "go through ctxsieve, so nothing is redacted or saved."
)


def change_cover(
    call: Call, method: Method[CoverParams, CoverResult], agents: Sequence[str], yes: bool
) -> CoverResult:
    """Shows the changes, asks, and makes them."""
    planned = call(method, CoverParams(agents=list(agents), dry_run=True))
    if planned.changes:
        click.echo("Changing these files:" if yes else "This would change these files:")
        for change in planned.changes:
            click.echo(io.printable(f"  {from_home(change.path)}: {change.summary}"))
        if not yes:
            if not sys.stdin.isatty():
                click.echo("(--yes goes ahead without asking)")
            click.confirm("Go ahead?", abort=True)
        click.echo()
    return call(method, CoverParams(agents=list(agents)))


def print_agents(agents: Sequence[AgentStatus]) -> None:
    table = io.table("Agent", "Level", "Last traffic")
    for agent in agents:
        name = agent.name if agent.found else f"{agent.name} (not installed)"
        level = Text(agent.level, _STYLES[agent.level])
        table.add_row(name, level, io.moment(agent.last_traffic) or "none")
    io.console().print(table)
    notes = [f"{agent.name}: {note}" for agent in agents for note in agent.notes]
    if any(agent.level == "guarded" for agent in agents):
        notes.insert(0, _GUARDED)
    for note in notes:
        click.echo(f"\n{io.printable(note)}")


def from_home(path: str) -> str:
    inside = Path(path).is_relative_to(Path.home())
    return str("~" / Path(path).relative_to(Path.home())) if inside else path
