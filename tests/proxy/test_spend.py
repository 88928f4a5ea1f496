"""What the proxy books for a reply, and how it stops an agent."""

import pytest
from aiohttp import web

from ctxsieve.proxy.scripted import Turn, streamed_reply, whole_reply

GO = [{"role": "user", "content": "Go."}]
PATHS = {
    "anthropic": "/v1/messages",
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
}
OUTPUT = {"input_tokens": 0, "output_tokens": 1000}
ADVICE = {"model": "claude-opus-4-6", "input_tokens": 100_000, "output_tokens": 4000}
SEARCH = {"type": "web_search_call", "id": "w", "action": {"type": "search"}}
WRITTEN = {"input_tokens": 1000, "input_tokens_details": {"cache_write_tokens": 1000}}


def iterations(*further):
    return {"usage": OUTPUT | {"iterations": [{"type": "message"} | OUTPUT, *further]}}


def answer_with(provider, fields):
    async def answer(request, received):
        reply = whole_reply(received.format, Turn("Done."), "") | {"usage": OUTPUT} | fields
        if not received.body.get("stream"):
            return web.json_response(reply)
        stream = b"".join(streamed_reply(received.format, reply))
        return web.Response(body=stream, content_type="text/event-stream")

    provider.answer = answer


SONNET, GPT = {"model": "claude-sonnet-4-6"}, {"model": "gpt-5.5"}
PRIORITY = GPT | {"service_tier": "priority"}


@pytest.mark.parametrize(
    ("format", "body", "reply", "spent"),
    [
        ("anthropic", SONNET, iterations(), 0.015),
        ("anthropic", SONNET, iterations({"type": "advisor_message"} | ADVICE), 0.615),
        ("anthropic", SONNET, iterations({"type": "compaction"} | OUTPUT), 0.03),
        ("anthropic", SONNET, iterations({"type": "fallback_message"} | ADVICE | OUTPUT), 0.025),
        ("anthropic", SONNET, {"usage": {"server_tool_use": {"web_search_requests": 3}}}, 0.03),
        ("anthropic", {"model": "claude-opus-5-6"}, {}, 0.02),
        ("anthropic", {"model": "claude-opus-5"}, {"usage": OUTPUT | {"speed": "fast"}}, 0.05),
        ("anthropic", SONNET, {"usage": OUTPUT | {"speed": "fast"}}, None),
        ("openai-responses", PRIORITY | {"stream": True}, {}, 0.075),
        ("openai-responses", PRIORITY, {"service_tier": "default"}, 0.03),
        ("openai-responses", GPT, {"output": [SEARCH, SEARCH]}, 0.05),
        ("openai-chat", GPT, {"service_tier": "flex"}, 0.015),
        ("openai-responses", {"model": "gpt-6-sol"}, {"usage": WRITTEN}, 0.0025),
        (
            "openai-responses",
            {"model": "gpt-6-sol", "prompt_cache_options": {"ttl": "12h"}},
            {"usage": WRITTEN},
            0.004,
        ),
    ],
)
async def test_all_that_is_billed_is_booked(http, provider, service, format, body, reply, spent):
    answer_with(provider, reply)
    messages = {"input" if format == "openai-responses" else "messages": GO}
    await (await http.post(PATHS[format], json=body | messages)).read()
    [session] = service.ledger.sessions()
    assert session.totals.spent == (spent and pytest.approx(spent))
    assert (session.totals.unpriced, session.totals.estimated) == (spent is None, False)
    assert service.ledger.spend.today() == pytest.approx(spent or 0)


@pytest.mark.parametrize(
    ("lead", "side"),
    [
        ({"x-claude-code-session-id": "a"}, {"x-claude-code-agent-id": "b"}),
        ({"thread-id": "a"}, {"thread-id": "b", "x-codex-parent-thread-id": "a"}),
        (
            {"x-opencode-session-id": "a"},
            {"x-opencode-session-id": "b", "x-opencode-parent-session-id": "a"},
        ),
    ],
)
async def test_a_side_agents_spend_stops_its_lead(http, provider, workspace, lead, side):
    (workspace / ".ctxsieve.toml").write_text("[limits]\nsession_dollars = 0.05\n")
    answer_with(provider, {})
    tools = [{"type": "function", "name": name} for name in ("read", "shell")]
    body = GPT | {"input": GO, "tools": tools}
    for headers in (lead, lead | side):
        assert (await http.post("/v1/responses", json=body, headers=headers)).status == 200
    refusal = await http.post("/v1/responses", json=body, headers=lead)
    assert (refusal.status, refusal.headers["x-should-retry"]) == (400, "false")
    message = (await refusal.json())["error"]["message"]
    assert "raise session_dollars" in message and "500" not in message  # as in $0.0500
    assert len(provider.received) == 2
