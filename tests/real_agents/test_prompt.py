"""`prompt.unused_tools` with the real agents. With -s it prints the figures of docs/figures.md."""

import json
import os
import sys
from pathlib import Path

import pytest
from aiohttp import web

from ctxsieve.cost.counting import Counter
from ctxsieve.providers.sse import frame
from ctxsieve.proxy.scripted import Turn, streamed_reply, whole_reply
from ctxsieve.text import jsontext
from tests.prompt.harness import MCP_TOOLS, SERVERS, USED, loaded, request, set_unused_tools
from tests.proxy.rules import plain
from tests.proxy.strict import StrictProvider, assert_append_only, results
from tests.real_agents.setups import LOGIN, Setup, write
from tests.real_agents.test_agents import claude, codex, ctxsieve, is_step, opencode

VOCABULARY = {k: v for k, v in os.environ.items() if k == "TIKTOKEN_CACHE_DIR"}
SERVER = """
import json, sys
tools = json.load(open(sys.argv[1]))
for line in sys.stdin:
    asked = json.loads(line)
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}}
    answers = {
        "initialize": about | {"protocolVersion": "2025-06-18"},
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": "served"}]},
    }
    if "id" in asked:
        answer = {"jsonrpc": "2.0", "id": asked["id"], "result": answers.get(asked["method"], {})}
        print(json.dumps(answer), flush=True)
"""
HARNESS = """
import anthropic, json, sys, uuid
client = anthropic.Anthropic(default_headers={"session-id": str(uuid.uuid4())})
body = json.load(open(sys.argv[1]))
while True:
    with client.messages.stream(**body) as stream:
        reply = stream.get_final_message()
    calls = [block for block in reply.content if block.type == "tool_use"]
    if not calls:
        break
    answers = [{"type": "tool_result", "tool_use_id": call.id, "content": "ok"} for call in calls]
    body["messages"].append({"role": "assistant", "content": reply.content})
    body["messages"].append({"role": "user", "content": answers})
print(reply.content[-1].text)
"""


@pytest.fixture
def servers(home):
    """The command of each of three MCP servers, which have 60 tools between them."""
    commands = {}
    for server in SERVERS:
        own = (tool for tool in MCP_TOOLS if f"__{server}__" in tool["name"])
        tools = [tool | {"name": tool["name"].split("__")[2]} for tool in own]
        files = write(home / "server.py", SERVER), write(home / f"{server}.json", tools)
        commands[server] = [sys.executable, *map(str, files)]
    return commands


class SearchingProvider(StrictProvider):
    """Makes the calls in `.calls`. Before one of a deferred tool, it runs its tool search."""

    def __init__(self):
        super().__init__(self._turn)
        self.calls = []

    def _turn(self, received):
        if not is_step(received):
            return Turn("A title")
        return Turn("Next.", (self.calls.pop(0),)) if self.calls else Turn("All done.")

    def steps(self):
        steps, self.received = [r.body for r in self.received if is_step(r)], []
        return steps

    async def answer(self, request, received):
        tools = received.body.get("tools", []) if received.format else []
        deferred = [tool["name"] for tool in tools if tool.get("defer_loading")]
        if not (self.calls and self.calls[0][0] in deferred):
            return await super().answer(request, received)
        found = [{"type": "tool_reference", "tool_name": self.calls[0][0]}]
        use = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "tool_search_tool_bm25"}
        result = {"type": "tool_search_tool_result", "tool_use_id": "srvtoolu_1"}
        result["content"] = {"type": "tool_search_tool_search_result", "tool_references": found}
        query = {"type": "input_json_delta", "partial_json": '{"query": "anything"}'}
        reply = whole_reply("anthropic", self.script(received), received.body["model"])
        frames = streamed_reply("anthropic", reply)
        events = [json.loads(each.partition(b"data:")[2]) for each in frames]
        at = next(i for i, event in enumerate(events) if event.get("index") == 2)
        events[at:] = [
            {"type": "content_block_start", "index": 2, "content_block": use | {"input": {}}},
            {"type": "content_block_delta", "index": 2, "delta": query},
            {"type": "content_block_stop", "index": 2},
            {"type": "content_block_start", "index": 3, "content_block": result},
            {"type": "content_block_stop", "index": 3},
            *(event | {"index": 4} if "index" in event else event for event in events[at:]),
        ]
        return web.Response(body=b"".join(map(frame, events)), content_type="text/event-stream")


def fixed_prompt(body):
    """The tokens of a first request: all its texts, and each tool that is not deferred."""
    contents = [body.get("system", []), *(message["content"] for message in body["messages"])]
    texts = [c if isinstance(c, str) else "".join(b["text"] for b in c) for c in contents]
    texts += [jsontext.dumps(plain(t)) for t in body["tools"] if not t.get("defer_loading")]
    counter = Counter(Path(os.environ["CTXSIEVE_HOME"]), os.environ | VOCABULARY)
    return sum(map(counter.count, texts))


def saving(name, before, after):
    sizes = fixed_prompt(before), fixed_prompt(after)
    print(f"\n{name}: {sizes[0]:,} -> {sizes[1]:,} tokens, {1 - sizes[1] / sizes[0]:.0%} less")
    return 1 - sizes[1] / sizes[0]


async def run(provider, environ, setup, calls, *arguments):
    provider.calls = list(calls)
    done = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, *arguments)
    assert provider.faults == []
    assert done.returncode == 0 and "All done." in done.stdout, done.stdout + done.stderr
    return provider.steps()


async def costs(environ):
    print((await ctxsieve(environ | VOCABULARY, "prompt")).stdout)
    [prompt] = json.loads((await ctxsieve(environ, "prompt", "--json")).stdout)["prompts"]
    return {item["name"]: item for item in prompt["items"]}


async def test_claude_code(environ, home, workspace):
    write(workspace / "CLAUDE.md", "Write a test for each change.\n")
    provider = SearchingProvider()
    async with provider.serving() as url:
        setup = claude.with_key(home, workspace, url)
        before = await run(provider, environ, setup, [claude.shell("true")], "Look around")
        set_unused_tools(workspace, "defer")
        calls = [("ListAgents", {}), ("ToolSearch", {"query": "select:Agent"})]
        after = await run(provider, environ, setup, calls, "Look around")
        after += await run(provider, environ, setup, [], *claude.resume, "Go on")

    assert saving("Claude Code", before[0], after[0]) >= 0.25
    assert {"mcp__ctxsieve__recall", "ToolSearch", "Edit"} <= set(loaded(after[0]))
    assert after[0]["system"][1:] == before[0]["system"][1:]
    assert_append_only(after)
    # Both searches lead to a deferred tool: the provider's, and Claude Code's own.
    history = jsontext.dumps(after[-1]["messages"])
    assert all(f'"tool_name":"{name}"' in history for name in ("ListAgents", "Agent"))
    assert '"is_error":true' not in history
    items = await costs(environ)
    assert [items[name]["used"] for name in ("Bash", "ListAgents", "Workflow")] == [1, 1, 0]
    assert items["CLAUDE.md"]["tokens"] and items["skill list"]["tokens"] > 500


@pytest.mark.parametrize(
    ("set_up", "setting"), [(opencode.with_key, "defer"), (opencode.with_chat_gateway, "drop")]
)
async def test_opencode_with_60_mcp_tools(set_up, setting, servers, environ, home, workspace):
    calls = [("_".join(name.split("__")[1:]), {"project": "shop"}) for name in USED]
    provider = SearchingProvider()
    async with provider.serving() as url:
        setup = set_up(home, workspace, url)
        mcp = {name: {"type": "local", "command": command} for name, command in servers.items()}
        write(setup.files[0], json.loads(setup.files[0].read_text()) | {"mcp": mcp})
        before = await run(provider, environ, setup, calls, "Tidy the sprint")
        set_unused_tools(workspace, setting)
        calls = [("monitor_get_probe", {"project": "shop"})] if setting == "defer" else calls[:1]
        after = await run(provider, environ, setup, calls, "Tidy the sprint")

    assert saving(f"OpenCode, {setting}", before[0], after[0]) >= 0.6
    assert_append_only(after)
    assert results(after[-1])[-1] == "served"
    assert not {"crm_get_deal", "monitor_get_probe"} & set(loaded(after[-1]))
    items = await costs(environ)
    assert items["crm"]["kind"] == "server" and not items["crm_get_deal"]["used"]


async def test_an_sdk_harness_with_60_mcp_tools(environ, home, workspace):
    files = write(home / "harness.py", HARNESS), write(home / "body.json", request("anthropic"))
    provider = SearchingProvider()
    async with provider.serving() as url:
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": LOGIN}
        setup = Setup([sys.executable, *map(str, files)], [], variables)
        before = await run(provider, environ, setup, [(name, {}) for name in USED])
        set_unused_tools(workspace, "defer")
        after = await run(provider, environ, setup, [(MCP_TOOLS[-1]["name"], {})])
    assert saving("A harness on the SDK", before[0], after[0]) >= 0.7
    assert "tool_reference" in json.dumps(after[-1])
    assert_append_only(after)


async def test_codex_defers_its_own_and_is_measured(environ, home, workspace):
    write(workspace / "AGENTS.md", "Write a test for each change.\n")
    provider = SearchingProvider()
    async with provider.serving() as url:
        setup = codex.with_key(home, workspace, url)
        await run(provider, environ, setup, [codex.shell("true")], "Look around")
    items = await costs(environ)
    assert items["exec_command"]["used"] and not items["spawn_agent"]["used"]
    assert items["AGENTS.md"]["tokens"] and items["skill list"]["tokens"]
