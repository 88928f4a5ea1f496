import click

from ctxsieve.cli import io


@click.command("protect")
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def command(agents: tuple[str, ...], yes: bool) -> None:
    """Cover your agents from now on, in every project.

    AGENT is claude, codex, opencode, gemini, copilot, cursor, cline or continue, and need not be
    installed. Without one, it takes all that it finds. It shows what it would change, and asks.
    """
    from ctxsieve.cli.cover import change_cover, print_agents
    from ctxsieve.hooks.client import start_server
    from ctxsieve_protocol.agents import PROTECT

    service = io.open_service()
    result = change_cover(service.call, PROTECT, agents, yes)
    if not result.agents:
        click.echo("Found no agent. Name one to cover it before you install it, such as `claude`.")
        return
    if any(agent.level == "guarded" for agent in result.agents):
        start_server(service.workspace.home.resolve())  # so that the first hook is quick too
    print_agents(result.agents)
    if result.changes:
        click.echo(
            "\nOpen a new terminal, and reload your editor. `ctxsieve unprotect` undoes this."
        )
    else:
        click.echo("\nNo file needed to change.")
