import click

from ctxsieve.cli import io


@click.command("unprotect")
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def command(agents: tuple[str, ...], yes: bool) -> None:
    """Undo `protect`, for the named agents or for all."""
    from ctxsieve.cli.cover import change_cover
    from ctxsieve_protocol.agents import UNPROTECT

    result = change_cover(io.open_service().call, UNPROTECT, agents, yes)
    if result.changes:
        names = ", ".join(agent.name for agent in result.agents) or "all agents"
        click.echo(f"Not covered from now on: {names}. Reload your editor if it is open.")
    else:
        click.echo("Nothing to undo.")
