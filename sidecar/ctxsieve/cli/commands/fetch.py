import click

from ctxsieve.cli import io


@click.command("fetch")
@click.argument("url")
@click.option("--goal", help="What you want to know. The page is narrowed to it.")
@click.option(
    "--budget", type=click.IntRange(min=1), metavar="TOKENS", help="The most tokens to print."
)
@io.json_option
def command(url: str, goal: str | None, budget: int | None, as_json: bool) -> None:
    """Print a web page as Markdown, redacted and narrowed to a goal.

    A page that needs JavaScript is rendered in your Chromium, if ctxsieve[browser] is installed.
    `ctxsieve recall HANDLE` prints the whole page.
    """
    from ctxsieve_protocol.web import FETCH, FetchParams

    params = FetchParams(url=url, goal=goal, budget=budget, typed_by_user=True)
    result = io.open_service().call(FETCH, params)
    if as_json:
        io.print_json(result)
    else:
        io.print_text(result.text)
