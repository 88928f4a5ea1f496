import secrets
from typing import Any

import click

from ctxsieve.cli import io

_FORMATS = click.Choice(["openai-chat", "openai-responses", "anthropic"])


@click.command("bundle")
@click.argument("file", required=False)
@click.option("--goal", help="What the agent is after. [default: the user's messages]")
@click.option(
    "--budget", type=click.IntRange(min=1), metavar="TOKENS", help="The most tokens to send."
)
@io.history_option
@click.option("--session", metavar="SESSION", help="Continue this session. [default: a new one]")
@click.option("--format", type=_FORMATS, help="The request's format. [default: detected]")
@click.option(
    "--model",
    metavar="MODEL",
    help="Price the request for this model. [default: the request's own]",
)
@click.option("--show", is_flag=True, help="Also print the messages as they would be sent.")
@io.json_option
def command(
    file: str | None,
    session: str | None,
    format: str | None,
    model: str | None,
    show: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Redact and compact a transcript, and report what changed.

    FILE, or stdin, is a provider's request body, a list of messages, or an agent's log.
    The exit status is 1 when the budget cannot be met.
    """
    from ctxsieve import providers
    from ctxsieve.cli import report
    from ctxsieve.cli.transcripts import read_request
    from ctxsieve_protocol.context import BUNDLE, BundleParams

    format, request = read_request(io.read_bytes(file), format)
    request |= {"model": model} if model else {}
    session = session or f"bundle-{secrets.token_hex(3)}"
    fields = {"session": session, "format": format, "request": request, **options}
    result = io.open_service().call(BUNDLE, BundleParams.model_validate(fields))
    if as_json:
        io.print_json(result)
    else:
        console = io.console()
        if show:
            report.print_transcript(console, providers.parse_request(format, result.request))
        report.print_report(console, result.report)
        if not show:
            console.print("\n--show prints the messages, --json the request.", style="dim")
    if result.report.budget and not result.report.budget.met:
        raise SystemExit(1)
