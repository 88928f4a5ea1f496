"""Serves the tools on stdio. The low-level server leaves their schemas as short as written."""

import asyncio
from collections.abc import Callable, Mapping

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from ctxsieve import __version__
from ctxsieve.errors import ConfigError, SieveError
from ctxsieve.mcp.tools import Tool, offered
from ctxsieve.rpc import Call


async def serve(call: Call, fetch_is_on: Callable[[], bool]) -> None:
    def tools() -> dict[str, Tool]:
        try:
            return offered(fetch_is_on())
        except ConfigError:  # a call of any tool then says what is broken
            return offered(False)

    async def list_tools(_: ServerRequestContext[object], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_declared(*each) for each in tools().items()])

    async def call_tool(
        _: ServerRequestContext[object], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, failed = await asyncio.to_thread(_answer, call, tools(), params)
        sendable = text.encode(errors="replace").decode()  # JSON-RPC here takes no lone surrogate
        return types.CallToolResult(content=[types.TextContent(text=sendable)], is_error=failed)

    server = Server(
        "ctxsieve", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _declared(name: str, tool: Tool) -> types.Tool:
    required = {"required": list(tool.required)} if tool.required else {}
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema={"type": "object", "properties": tool.properties, **required},
        # Agents ask the user before each call of a tool that lacks these hints.
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only, open_world_hint=tool.open_world
        ),
    )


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
