"""The command line. Subcommands load on demand, which keeps `--help` quick."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from ctxsieve import __version__
from ctxsieve.cli import commands
from ctxsieve.core.errors import SieveError


class _Failure(click.ClickException):
    exit_code = 2  # 1 is left for a command's own verdict, as with grep


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SieveError as error:
            raise _Failure(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ctxsieve", message="%(prog)s %(version)s")
def main() -> None:
    """Make coding agents send less, and keep private things private."""
