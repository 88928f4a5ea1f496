"""Anthropic's message threads, through its own SDK."""

import anthropic
import pytest

from ctxsieve.proxy.scripted import Turn
from tests.proxy.strict import results, traffic
from tests.runs import log

FIRST = {"system": "Be brief.", "tools": [{"name": "Read", "input_schema": {"type": "object"}}]}


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
async def test_a_result_without_its_call(address, provider, workspace, stream):
    client = anthropic.AsyncAnthropic(base_url=address, api_key="none", max_retries=0)
    said = []

    async def say(content, previous=None):
        thread = {"type": "continue", "previous_message_id": previous.id} if previous else None
        said.append({"role": "user", "content": content})
        request = {"model": "claude-opus-4-8", "max_tokens": 9, "messages": said[-1:]}
        request |= {"extra_body": {"thread": thread or {"type": "create"}}}
        request |= {} if previous else FIRST
        if not stream:
            return await client.messages.create(**request)
        async with client.messages.stream(**request) as events:
            return await events.get_final_message()

    async def answer(reply, text):
        result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": text}
        return await say([result | {"cache_control": {"type": "ephemeral"}}], reply)

    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    for name in ("plan.md", "notes.md", "other.md"):
        (workspace / name).write_text(log(name, 5))
        provider.turns.append(lambda _, n=name: Turn("Next.", (("Read", {"file_path": n}),)))
    reply = await answer(await say("Go."), "Only the call says that this is private.")
    assert "Only the call" not in traffic(provider)
    reply = await answer(reply, log("notes.md", 5))
    assert results(provider.received[-1].body) == [log("notes.md", 5)]

    (workspace / ".ctxsieveignore").write_text("plan.md\nnotes.md\n")
    await answer(reply, "Nothing.")
    anew = provider.received[-1]
    assert anew.body["thread"] == {"type": "create"} and anew.body["system"] == "Be brief."
    assert len(anew.body["messages"]) == 7 and b"INFO notes" not in anew.raw
    assert anew.body["messages"][1]["content"][-2] == {"type": "text", "text": "Next."}
    assert anew.raw.count(b"cache_control") == 1 and provider.faults == []
