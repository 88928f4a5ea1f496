import click

from ctxsieve.cli import io
from ctxsieve.cost.prices import dollars


@click.command("count")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--model",
    metavar="MODEL",
    help="Price the text as this model's input. [default: from the settings]",
)
@io.json_option
def command(files: tuple[str, ...], model: str | None, as_json: bool) -> None:
    """Count and price the tokens in files or stdin."""
    from ctxsieve_protocol.context import COUNT, CountParams

    service = io.open_service()
    counts = [
        service.call(COUNT, CountParams(text=io.read_text(file), model=model))
        for file in files or [None]
    ]
    costs = [count.cost for count in counts if count.cost is not None]
    total = counts[0].model_copy(
        update={
            "tokens": sum(count.tokens for count in counts),
            "estimated": any(count.estimated for count in counts),
            "cost": sum(costs) if costs else None,
        }
    )
    if as_json:
        return io.print_json(total)
    rows = [*zip(files, counts, strict=True), ("total", total)] if len(files) > 1 else [("", total)]
    width = len(io.tokens(total.tokens, total.estimated))
    for name, count in rows:
        size = f"{io.tokens(count.tokens, count.estimated):>{width}} tokens"
        cost = dollars(count.cost, count.estimated or bool(count.estimated_from))
        price = count.model and f"{cost} as {count.model} input"
        if count.estimated_from:
            price = f"{price} (price estimated from {count.estimated_from})"
        click.echo(io.printable("  ".join(filter(None, [size, price, name]))))
