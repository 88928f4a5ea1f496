"""Private files in the rarer blocks of a request, and in results whose call is not at hand."""

import base64
from contextlib import aclosing

import aiohttp
import pytest

from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.scripted import Turn
from ctxsieve.proxy.server import Proxy
from tests.proxy.strict import traffic

PLAN = "Ship in May."  # too short to be known by its content
SOUND = b"RIFF\0\1\2\3WAVE" + bytes(range(256)) * 4
AUDIO = {"data": base64.b64encode(SOUND).decode(), "format": "wav"}
TEXT = [{"type": "text", "text": PLAN}]
MESSAGES = {"model": "claude-opus-4-6", "max_tokens": 9}


@pytest.fixture(autouse=True)
def private(workspace):
    (workspace / ".ctxsieveignore").write_text("notes/\n")
    (workspace / "notes").mkdir()
    (workspace / "notes/plan.md").write_text(PLAN)
    (workspace / "notes/call.wav").write_bytes(SOUND)


def found(source):
    return {"type": "search_result", "source": source, "title": "Plan", "content": TEXT}


def step(tool, arguments, content, call_id="c"):
    call = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


@pytest.mark.parametrize(
    ("tool", "arguments", "block"),
    [
        ("read", {"path": "notes/plan.md"}, found("kb:7")),
        ("lookup", {"query": "when"}, found("notes/plan.md")),
        (
            "read",
            {"path": "notes/plan.md"},
            {"type": "document", "source": {"type": "content", "content": TEXT}},
        ),
    ],
)
async def test_blocks_inside_a_result(tool, arguments, block, http, provider):
    messages = [{"role": "user", "content": "Go"}, *step(tool, arguments, [block])]
    assert (await http.post("/v1/messages", json=MESSAGES | {"messages": messages})).ok
    (sent,) = provider.received[0].body["messages"][-1]["content"][0]["content"]
    assert sent["type"] == block["type"] and "withheld" in str(sent) and PLAN not in str(sent)


async def test_a_search_result_goes_by_its_source(http, provider, workspace):
    blocks = [found(f"file://{workspace}/notes/plan.md"), found("https://example.com/notes/a.md")]
    await http.post(
        "/v1/messages", json=MESSAGES | {"messages": [{"role": "user", "content": blocks}]}
    )
    private, public = provider.received[0].body["messages"][0]["content"]
    assert "withheld" in private["content"][0]["text"] and public == blocks[1]


@pytest.mark.parametrize(
    ("path", "field", "block"),
    [
        ("chat/completions", "messages", {"input_audio": AUDIO}),
        ("responses", "input", {"input_audio": AUDIO}),
        ("responses", "input", AUDIO),
    ],
)
async def test_a_private_recording(path, field, block, http, provider):
    message = {"role": "user", "content": [{"type": "input_audio", **block}]}
    assert (await http.post(f"/v1/{path}", json={"model": "gpt-5", field: [message]})).ok
    assert AUDIO["data"] not in traffic(provider) and "notes/call.wav" in traffic(provider)


async def test_a_thread_that_goes_on_after_a_restart(http, provider, workspace):
    provider.turns.append(lambda _: Turn("", (("bash", {"command": "cat notes/plan.md"}),)))
    first = {"thread": {"type": "create"}, "messages": [{"role": "user", "content": "Go"}]}
    reply = await (await http.post("/v1/messages", json=MESSAGES | first)).json()
    thread = {"type": "continue", "previous_message_id": reply["id"]}
    result = step("bash", {}, PLAN, reply["content"][-1]["id"])[1]
    async with (
        aclosing(Proxy(open_engine([workspace]), print)) as proxy,
        aiohttp.ClientSession(await proxy.listen(Upstream(provider.url))) as restarted,
    ):
        for client in (http, restarted):
            await client.post(
                "/v1/messages", json=MESSAGES | {"thread": thread, "messages": [result]}
            )
            assert "withheld" in provider.received[-1].raw.decode()
    assert len(provider.received) == 3 and PLAN not in traffic(provider)
