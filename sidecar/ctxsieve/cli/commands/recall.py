import click

from ctxsieve.cli import io


@click.command("recall")
@click.argument("handle")
@click.option("--start", type=click.IntRange(min=1), metavar="LINE", help="The first line.")
@click.option("--end", type=click.IntRange(min=1), metavar="LINE", help="The last line, included.")
@click.option(
    "--pattern",
    metavar="REGEX",
    help="Only lines that match this RE2 pattern, with two lines around; in JSON, whole items.",
)
@click.option("--page", type=click.IntRange(min=1), default=1, metavar="N", help="A later page.")
@click.option(
    "--budget",
    type=click.IntRange(min=100),
    default=20_000,
    show_default=True,
    metavar="TOKENS",
    help="The size of a page.",
)
@io.json_option
def command(
    handle: str,
    start: int | None,
    end: int | None,
    pattern: str | None,
    page: int,
    budget: int,
    as_json: bool,
) -> None:
    """Print the redacted text behind a marker's handle."""
    from ctxsieve_protocol.context import RECALL, RecallParams

    params = RecallParams(
        handle=handle, start=start, end=end, pattern=pattern, page=page, budget=budget
    )
    result = io.open_service().call(RECALL, params)
    if as_json:
        io.print_json(result)
    else:
        io.print_text(result.text)
