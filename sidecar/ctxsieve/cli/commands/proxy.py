"""`ctxsieve proxy`"""

import click

from ctxsieve.cli.io import printable

recall_by_command_option = click.option(
    "--recall-by-command",
    is_flag=True,
    help="For an agent without the recall tool, whose shell is on this machine: cut text anyway, "
    "and tell the model of `ctxsieve recall`.",
)


@click.command("proxy")
@click.option("--upstream", required=True, metavar="URL", help="The provider's base address.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8787,
    show_default=True,
    help="On 127.0.0.1; 0 picks a free one.",
)
@recall_by_command_option
def command(upstream: str, port: int, recall_by_command: bool) -> None:
    """Filter requests on their way to a model provider.

    Serves /v1/messages, /v1/chat/completions, /v1/responses, Gemini's generateContent, Claude on
    Bedrock and Vertex, and embeddings under this project's rules. Prometheus metrics are at
    /metrics.
    """
    import asyncio
    from dataclasses import replace

    from ctxsieve.providers.upstream import Upstream
    from ctxsieve.proxy.engine import open_engine
    from ctxsieve.proxy.running import serve
    from ctxsieve.proxy.summary import summary

    target = Upstream(upstream)

    def ready(address: str) -> None:
        click.echo(f"Listening on {address}, forwarding to {target.host}")

    engine = replace(open_engine(), recalls_by_command=recall_by_command)
    for line in summary(asyncio.run(serve(engine, target, port, ready, say))):
        say(line)


def say(line: str) -> None:
    click.echo(f"ctxsieve: {printable(line)}", err=True)
