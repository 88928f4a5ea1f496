"""Serves the tools on stdio. The low-level server leaves their schemas as short as written."""

import asyncio

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from ctxsieve import __version__
from ctxsieve.errors import SieveError
from ctxsieve.mcp.tools import TOOLS
from ctxsieve.rpc import Call


async def serve(call: Call) -> None:
    async def call_tool(
        _: ServerRequestContext[object], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, failed = await asyncio.to_thread(_answer, call, params)
        sendable = text.encode(errors="replace").decode()  # JSON-RPC here takes no lone surrogate
        return types.CallToolResult(content=[types.TextContent(text=sendable)], is_error=failed)

    server = Server("ctxsieve", version=__version__, on_list_tools=_list, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list(_: ServerRequestContext[object], params: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema={"type": "object", "properties": tool.properties}
            | ({"required": list(tool.required)} if tool.required else {}),
            # Agents ask the user before each call of a tool that lacks these hints.
            annotations=types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False),
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


def _answer(call: Call, params: types.CallToolRequestParams) -> tuple[str, bool]:
    """A failure is an answer too, so that the model can act on it. None quotes its input."""
    if params.name not in TOOLS:
        return f"The tools are {', '.join(TOOLS)}.", True
    # Models fill in optional arguments with blanks.
    given = {key: value for key, value in (params.arguments or {}).items() if value}
    try:
        return TOOLS[params.name].run(call, given), False
    except ValidationError as error:
        return "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()), True
    except SieveError as error:
        return str(error), True
    except Exception as error:
        return f"ctxsieve failed with {type(error).__name__}.", True
