"""Server-side clearing."""

import pytest

from tests.proxy.test_rejections import refusing
from tests.runs import source, thinking_step, user

RECALL = "mcp__ctxsieve__recall"
TWICE = [user("Go."), *(m for name in "ab" for m in thinking_step(name, source("x"), "cat x.py"))]


@pytest.fixture
def turn_on(home):
    path = home / "state" / "settings.toml"
    return lambda: path.write_text("[proxy]\nserver_side_clearing = true\n")


@pytest.fixture
def post(http, provider):
    async def post(messages, **fields):
        tools = [{"name": name, "input_schema": {}} for name in ("Bash", RECALL)]
        body = {"model": "claude-opus-4-8", "tools": tools, "messages": messages} | fields
        assert (await http.post("/v1/messages", json=body)).status == 200
        return provider.received[-1]

    return post


async def test_it_spares_recalled_text_and_meets_no_pointer(post, turn_on):
    turn_on()
    sent = await post(TWICE)
    (edit,) = sent.body["context_management"]["edits"]
    assert edit["exclude_tools"] == [RECALL] and b" as in " not in sent.raw


async def test_the_callers_own_clearing_meets_no_pointer_either(post, turn_on):
    own = {"edits": [{"type": "clear_tool_uses_20250919", "exclude_tools": ["Bash"]}]}
    sent = await post(TWICE, context_management=own)
    assert sent.body["context_management"] == own and b" as in " not in sent.raw
    turn_on()
    sent = await post(TWICE, context_management=own)
    assert sent.body["context_management"]["edits"][0]["exclude_tools"] == ["Bash", RECALL]


async def test_a_session_that_has_pointers_goes_on_without_it(post, turn_on, capsys):
    assert b" as in " in (await post(TWICE)).raw
    turn_on()
    assert "context_management" not in (await post(TWICE)).body
    assert "stays off in this session" in capsys.readouterr().out


async def test_it_is_not_combined_with_compaction(post, turn_on):
    turn_on()
    assert "context_management" not in (await post(TWICE, compaction={"type": "summarize"})).body


async def test_a_provider_that_does_not_know_it_is_asked_once(post, provider, turn_on, capsys):
    turn_on()
    refusing(provider, lambda text: "clear_tool" in text, "context_management: not permitted")
    await post(TWICE[:1])
    assert "anthropic-beta" not in (await post(TWICE)).headers and len(provider.received) == 3
    assert "rejected server-side clearing" in capsys.readouterr().out
