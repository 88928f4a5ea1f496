"""The command line. Subcommands load on demand, which keeps `--help` quick."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from ctxsieve import __version__
from ctxsieve.cli import commands
from ctxsieve.cli.io import printable
from ctxsieve.core.errors import SieveError

_HANDLED_BY_CLICK = (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError)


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
            raise _Failure(printable(str(error))) from None
        except _HANDLED_BY_CLICK:
            raise
        except Exception as error:
            raise _Failure(_without_payload(error)) from None


def _without_payload(error: Exception) -> str:
    """A traceback could quote a secret, and an agent may be the one who reads it."""
    from pydantic import ValidationError

    from ctxsieve.lsp.errors import describe

    if not isinstance(error, ValidationError):
        return describe(error)[1]
    return "; ".join(f"{(*fault['loc'], 'input')[0]}: {fault['msg']}" for fault in error.errors())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ctxsieve", message="%(prog)s %(version)s")
def main() -> None:
    """Make coding agents send less, and keep private things private."""
