import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctxsieve.cli.tuning import loading_a_server
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.folders import find_root

if TYPE_CHECKING:
    from ctxsieve.service import Service


@click.command("mcp")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder. [default: the project around the current folder]",
)
def command(workspace: Path | None) -> None:
    """Serve recall, search, status and memory to an agent over MCP."""
    import asyncio
    from functools import cache
    from threading import Lock

    with loading_a_server():
        from ctxsieve.mcp.server import serve

    project = Workspace((find_root((workspace or Path()).resolve()),), os.environ)
    starting = Lock()

    @cache
    def service() -> "Service":
        """Not before the first call of a tool: the agent's start waits for ours."""
        from ctxsieve.service import Service

        return Service(project.roots)

    def call(method: Any, params: Any) -> Any:
        with starting:
            started = service()
        return started.call(method, params)

    asyncio.run(serve(call, lambda: project.settings().fetch.mcp_tool))
