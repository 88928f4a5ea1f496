"""Serves the tools on stdio. The low-level server leaves their schemas as short as written."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, BinaryIO

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from ctxsieve import __version__
from ctxsieve.errors import SieveError
from ctxsieve.mcp.greeting import Greeting
from ctxsieve.mcp.tools import Tool, declared
from ctxsieve.rpc import Call


class _Streams:
    """Lines for the SDK and from it. It sees the greeting again, and its answer is dropped."""

    def __init__(self, source: BinaryIO, sink: BinaryIO, greeting: Greeting) -> None:
        self._source, self._sink, self._greeting = source, sink, greeting
        self._greeted = asyncio.Event()

    async def __aiter__(self) -> AsyncIterator[str]:
        if self._greeting.answered:
            yield self._greeting.answered.decode(errors="replace")
            await self._greeted.wait()
        self._greeted.set()
        for line in filter(None, self._greeting.unanswered):
            yield line.decode(errors="replace")
        while line := await asyncio.to_thread(self._source.readline):
            yield line.decode(errors="replace")

    async def write(self, line: str) -> None:
        if self._greeted.is_set():
            await asyncio.to_thread(self._sink.write, line.encode())
        self._greeted.set()

    async def flush(self) -> None:
        await asyncio.to_thread(self._sink.flush)


async def serve(
    call: Call,
    tools: Callable[[], Mapping[str, Tool]],
    source: BinaryIO,
    sink: BinaryIO,
    greeting: Greeting,
) -> None:
    async def list_tools(_: ServerRequestContext[object], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, declared(tools()))))

    async def call_tool(
        _: ServerRequestContext[object], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, failed = await asyncio.to_thread(_answer, call, tools(), params)
        sendable = text.encode(errors="replace").decode()  # JSON-RPC here takes no lone surrogate
        return types.CallToolResult(content=[types.TextContent(text=sendable)], is_error=failed)

    server = Server(
        "ctxsieve", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
    )
    streams: Any = _Streams(source, sink, greeting)
    async with stdio_server(streams, streams) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _answer(
    call: Call, tools: Mapping[str, Tool], params: types.CallToolRequestParams
) -> tuple[str, bool]:
    """A failure is an answer too, so that the model can act on it. None quotes its input."""
    if params.name not in tools:
        return f"The tools are {', '.join(tools)}.", True
    # Models fill in optional arguments with blanks.
    given = {key: value for key, value in (params.arguments or {}).items() if value}
    try:
        return tools[params.name].run(call, given), False
    except ValidationError as error:
        return "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()), True
    except SieveError as error:
        return str(error), True
    except Exception as error:
        return f"ctxsieve failed with {type(error).__name__}.", True
