import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from ctxsieve.cli.tuning import loading_a_server
from ctxsieve.errors import ConfigError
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
    from functools import cache
    from threading import Lock

    with loading_a_server():
        from ctxsieve.mcp.greeting import greet
        from ctxsieve.mcp.tools import Tool, declared, offered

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

    def tools() -> dict[str, Tool]:
        try:
            return offered(project.settings().fetch.mcp_tool)
        except ConfigError:  # a call of any tool then says what is broken
            return offered(False)

    source, sink = _private_streams()
    greeting = greet(source, sink, lambda: declared(tools()))
    with loading_a_server():
        import asyncio

        from ctxsieve.mcp.server import serve

    asyncio.run(serve(call, tools, source, sink, greeting))


def _private_streams() -> tuple[BinaryIO, BinaryIO]:
    """Duplicates of stdin and stdout, which no stray print and no child process can touch."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams
