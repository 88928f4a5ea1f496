import os

import click

from ctxsieve.cli import io
from ctxsieve.text.figures import counted


@click.command("status")
@io.json_option
def command(as_json: bool) -> None:
    """Show how each agent is covered, and what bypassed ctxsieve."""
    from ctxsieve.cli.cover import print_agents
    from ctxsieve.cover.programs import lacks_launcher
    from ctxsieve_protocol.agents import AGENTS_STATUS, AgentsStatusParams

    status = io.open_service().call(AGENTS_STATUS, AgentsStatusParams())
    if as_json:
        io.print_json(status)
        return
    agents = [it for it in status.agents if it.found or it.level != "not covered" or it.bypassed]
    if not agents:
        click.echo("Found no agent on this machine.")
        return
    print_agents(agents)
    lines = []
    for agent in agents:
        if agent.bypassed:
            latest, sessions = agent.bypassed[0], f"{agent.title} session"
            lines.append(
                f"Warning: {counted(len(agent.bypassed), sessions)} in this project bypassed "
                f"ctxsieve, the latest at {io.moment(latest.time)} ({latest.session}). "
                "`ctxsieve audit` shows what was sent."
            )
    if any(lacks_launcher(agent.name, status.launchers, os.environ) for agent in agents):
        lines.append("Warning: the launchers are not on this terminal's PATH. Open a new terminal.")
    if names := [it.name for it in agents if it.level != it.best_level and not it.notes]:
        lines.append(f"To cover the rest: ctxsieve protect {' '.join(names)}")
    for line in lines:
        click.echo(f"\n{io.printable(line)}")
