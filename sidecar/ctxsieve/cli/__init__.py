"""The command line. Each subcommand is a module of `commands`, named in `_SECTIONS`."""

from importlib import import_module
from itertools import chain
from typing import Any

import click

from ctxsieve import __version__, telemetry
from ctxsieve.cli.io import printable
from ctxsieve.cli.tuning import tune_memory
from ctxsieve.errors import SieveError

_SECTIONS = {
    "Cover your agents": ("protect", "unprotect", "status"),
    "Filter one program": ("run", "proxy", "exec", "fetch"),
    "Keep things private": ("private", "scan", "redact"),
    "See what is sent": ("audit", "prompt", "ledger", "bundle", "count"),
    "Manage what is stored": ("sessions", "recall", "memory", "gc"),
    "Set up": ("doctor", "serve", "mcp", "address"),
}
_NAMES = sorted(chain(*_SECTIONS.values()))
_HANDLED_BY_CLICK = (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError)


class _Failure(click.ClickException):
    exit_code = 2  # 1 is left for a command's own verdict, as with grep


def _command(name: str) -> click.Command:
    command: click.Command = import_module(f"{__name__}.commands.{name}").command
    return command


class _Commands(click.Group):
    """Loads only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _NAMES:
            return _command(cmd_name)
        self.commands = {name: _command(name) for name in _NAMES}  # for click's "Did you mean"
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _NAMES))
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), _command(n).get_short_help_str(200)) for n in names]
                )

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
    tune_memory()
    click.get_current_context().call_on_close(telemetry.flush)
