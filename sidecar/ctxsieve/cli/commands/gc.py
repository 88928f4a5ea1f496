import math

import click

from ctxsieve.cli import io
from ctxsieve.text.figures import counted


@click.command("gc")
@click.option(
    "--days",
    metavar="N",
    type=click.FloatRange(0, min_open=True),
    help="How long a session may be idle. [default: from your settings, or 30]",
)
@io.json_option
def command(days: float | None, as_json: bool) -> None:
    """Remove idle sessions from disk, in every workspace."""
    from ctxsieve.session import retention

    if days is not None and math.isnan(days):
        raise click.BadParameter("not a number", param_hint="--days")
    service = io.open_service()
    days = days or service.workspace.settings().retention.days
    removed = retention.collect(service.store, days)
    if as_json:
        io.print_json(removed._asdict())
    else:
        sessions, outputs = (
            counted(removed.sessions, "session"),
            counted(removed.outputs, "output"),
        )
        click.echo(f"Removed {sessions} and {outputs}, idle for over {counted(days, 'day')}.")
