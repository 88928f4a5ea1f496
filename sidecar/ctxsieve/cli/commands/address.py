import os
import sys
import threading
from pathlib import Path

import click

from ctxsieve.cli.commands.proxy import say
from ctxsieve.errors import NotFoundError
from ctxsieve.text.figures import counted


@click.command("address")
@click.option("--serve", is_flag=True, help="Serve it until stdin closes, as the editor does.")
@click.option(
    "--retire",
    is_flag=True,
    help="Take it out of the agents that need an editor for it.",
)
@click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=click.Path(path_type=Path))
def command(serve: bool, retire: bool, folders: tuple[Path, ...]) -> None:
    """Print or serve the address for agents that take a base URL.

    A request that does not name its project gets the rules of all FOLDERs. If another process
    serves the address already, it is told of them, and this one takes over when that one ends.
    """
    from ctxsieve.cover.address import announced, saved_address, turn_to_serve
    from ctxsieve.workspace.settings import state_folder

    if retire:
        from ctxsieve.cover.plan import carry_out, plan_retire_address

        plan = plan_retire_address(os.environ)
        carry_out(plan)
        click.echo(f"Changed {counted(len(plan.changes), 'file')}; see `ctxsieve status`.")
        return
    state = state_folder(os.environ)
    address = saved_address(state)
    if address is None:
        raise NotFoundError("no agent needs the address; `ctxsieve protect cline` creates it")
    if not serve:
        click.echo(address)
        return
    closed = threading.Event()

    def watch_stdin() -> None:
        while os.read(sys.stdin.fileno(), 4096):
            pass
        closed.set()

    def is_wanted() -> bool:
        return not closed.is_set() and saved_address(state) == address

    threading.Thread(target=watch_stdin, daemon=True).start()
    with announced(state, [folder.absolute() for folder in folders]):
        click.echo(address)
        with turn_to_serve(state, is_wanted):
            if is_wanted():  # only now is the engine worth its memory
                import asyncio

                from ctxsieve.proxy.standing import StandingProxy

                asyncio.run(StandingProxy(state, address, say).serve(is_wanted))
