import sys
from datetime import datetime
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from ctxsieve.cli import io
from ctxsieve.cost.prices import dollars

if TYPE_CHECKING:
    from ctxsieve_protocol.ledger import LedgerEntry


@click.command("ledger")
@click.argument("session", required=False)
@click.argument("sequence", required=False, type=click.IntRange(min=1))
@io.limit_option(100, "requests")
@io.json_option
def command(session: str | None, sequence: int | None, limit: int, as_json: bool) -> None:
    """List what left this machine and what was withheld.

    With SESSION, only its requests. With SEQUENCE too, what that request sent for the first time.
    `--json` gives every request, unless you set a limit.
    """
    from ctxsieve.cli import report
    from ctxsieve_protocol.ledger import LIST_LEDGER, SHOW_SENT, LedgerParams, RequestParams

    service = io.open_service()
    if session and sequence:
        sent = service.call(SHOW_SENT, RequestParams(session=session, sequence=sequence))
        if as_json:
            return io.print_json(sent)
        report.print_messages(io.console(), ((m.role, m.text) for m in sent.messages))
        report.print_report(io.console(), sent.entry)
        return report.print_exposures(io.console(), sent.exposures)
    if (
        as_json
        and click.get_current_context().get_parameter_source("limit") is ParameterSource.DEFAULT
    ):
        limit = sys.maxsize  # an export is whole
    listed = service.call(LIST_LEDGER, LedgerParams(session=session, limit=limit))
    if as_json:
        return io.print_json(listed)
    if not listed.entries:
        return click.echo("No requests yet.")
    table = io.table("time", "session", ">#", ">before", ">after", ">cost", ">redacted", ">alerts")
    for entry in listed.entries:
        table.add_row(*_row(entry))
    io.print_unfolded(table)  # a session's name is copied into the next command
    report.print_exposures(io.console(), listed.exposures)
    if listed.omitted:
        io.console().print(f"{listed.omitted:,} older requests are not shown: raise --limit.")
    io.console().print(
        "\nSizes are in tokens. `ctxsieve ledger SESSION #` shows what a request sent.", style="dim"
    )


def _row(entry: "LedgerEntry") -> list[str]:
    tokens = entry.tokens
    from ctxsieve.session.summary import dollars_of

    estimated = entry.usage is None or bool(entry.estimated_from)
    return [
        f"{datetime.fromtimestamp(entry.time):%m-%d %H:%M}",
        entry.session,
        str(entry.sequence),
        io.tokens(tokens.before, tokens.estimated),
        io.tokens(tokens.after, tokens.estimated),
        dollars(dollars_of(entry), estimated),
        str(sum(finding.count for finding in entry.findings)),
        str(len(entry.alerts) or ""),
    ]
