from pathlib import Path

import click


@click.command("mcp")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder. [default: the project around the current folder]",
)
def command(workspace: Path | None) -> None:
    """Serve recall, search, status and memory to an agent over MCP."""
    import asyncio

    from ctxsieve.mcp.server import serve
    from ctxsieve.service import Service
    from ctxsieve.workspace.settings import find_root

    service = Service([find_root((workspace or Path()).resolve())])
    asyncio.run(serve(service.call, lambda: service.workspace.settings().fetch.mcp_tool))
