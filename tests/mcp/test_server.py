import json
import os
import re
from io import BytesIO

from mcp import Client, StdioServerParameters, types

from ctxsieve.mcp.greeting import greet
from ctxsieve.mcp.tools import TOOLS, declared
from tests import fakes
from tests.inprocess import InProcess
from tests.session.test_session import BUILD, LOAD, LOG, TASK, bundle
from tests.support import CTXSIEVE


def connect(workspace, home, **options):
    """As an agent starts it: in another folder, and with little of the environment."""
    parameters = StdioServerParameters(
        command=CTXSIEVE[0],
        args=[*CTXSIEVE[1:], "mcp", "--workspace", str(workspace)],
        env={name: os.environ[name] for name in ("CTXSIEVE_HOME", "CTXSIEVE_OFFLINE")},
        cwd=home,
    )
    return Client(parameters, **options)


async def text_of(client, tool, failing=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == failing, result.content
    return result.content[0].text


async def test_an_agent_gets_back_what_another_process_cut(workspace, home):
    async with connect(workspace, home) as client:
        assert await text_of(client, "status") == "This workspace has no session yet."
        sent = bundle(InProcess(workspace), TASK + LOAD + BUILD)
        handle = re.search(r"recall (\w+)", sent[2]["content"])[1]
        page = await text_of(client, "recall", handle=handle, start=0, pattern="")
        assert page.startswith(LOG[:10_000]) and "ask for page 2" in page
        line = await text_of(client, "recall", handle=handle, start=7, end=7)
        assert line.strip() == "INFO loaded row 7"
        found = await text_of(client, "search", query="quokka")
        assert found.startswith(f"./load.sh (recall {handle}, lines ")
        assert "cache shard quokka was rebuilt" in found
        assert "Open failures: make" in await text_of(client, "status")


async def test_a_long_text_comes_in_pages(workspace, home):
    text = "".join(f"served order {n}\n" for n in range(9000))
    handle = InProcess(workspace).call("ctxsieve/output/compact", text=text)["handle"]
    async with connect(workspace, home) as client:
        *lines, more = (await text_of(client, "recall", handle=handle, page=0)).split("\n")
        assert len(lines) < 2000 and f"lines 1-{len(lines)}; ask for page 2" in more
        second = await text_of(client, "recall", handle=handle, page=2)
        assert second.startswith(f"served order {len(lines)}\n")


async def test_tools_memory_and_errors_with_the_older_handshake(workspace, home):
    token = fakes.fake_secret()
    async with connect(workspace, home, mode="legacy") as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["recall", "search", "status", "memory"]
        assert len(json.dumps([[tool.description, tool.input_schema] for tool in tools])) < 1300

        await text_of(client, "memory", action="put", name="ci", kind="tool", text=f"Use {token}")
        listed = await text_of(client, "memory", action="list")
        assert listed.startswith("ci (tool)\nUse ")
        assert token not in listed
        assert await text_of(client, "memory", action="delete", name="ci") == "Deleted ci."

        for tool, arguments, cause in [
            ("recall", {"handle": "0123456789"}, "no text has this handle"),
            ("recall", {"handle": "x", "start": token}, "start: "),
            ("search", {}, "query: Field required"),
            ("memory", {"action": "put", "name": "x", "kind": "thought"}, "kind: "),
            ("memory", {"action": token}, "list, put or delete"),
            ("other", {}, "The tools are"),
        ]:
            error = await text_of(client, tool, failing=True, **arguments)
            assert cause in error
            assert token not in error


def test_the_greeting_is_answered_without_the_sdk_and_leaves_the_rest_to_it():
    hello = {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}
    sent = [hello, {"method": "notifications/initialized"}, {"id": "t", "method": "tools/list"}]
    lines = [json.dumps(message).encode() + b"\n" for message in sent]
    greeting = greet(BytesIO(b"".join(lines)), sink := BytesIO(), lambda: declared(TOOLS))
    opened, listed = (json.loads(line)["result"] for line in sink.getvalue().splitlines())
    assert types.InitializeResult.model_validate(opened).protocol_version == "2025-06-18"
    assert len(types.ListToolsResult.model_validate(listed).tools) == len(TOOLS)
    assert greeting == (lines[0], [lines[1]])
    for other in (b"", b"{]\n", lines[0].replace(b"2025", b"2999"), lines[2]):
        sink = BytesIO()
        assert greet(BytesIO(other), sink, list) == (b"", [other])
        assert not sink.getvalue()
