"""Calls that resend a history to get one line."""

import json

import pytest

from ctxsieve.agents.claude import AGENT
from ctxsieve.text.size import estimate_tokens
from tests.fakes import fake_secret
from tests.proxy.strict import assert_append_only
from tests.proxy.test_rejections import refusing
from tests.runs import source, thinking_step, user

SECRET = fake_secret()
STATUS = f"{AGENT.one_line_prompts[0]}, please."
FIELDS = {
    "model": "claude-opus-4-8",
    "system": [
        {"type": "text", "text": "You are an agent."},
        {"type": "text", "text": source("rules"), "cache_control": {"type": "ephemeral"}},
    ],
    "tools": [{"name": name, "input_schema": {}} for name in ("Bash", "Read")],
    "tool_choice": {"type": "auto"},
}


def run(steps):
    found = (thinking_step(f"s{n}", source(f"s{n}", 300), f"./find part{n}") for n in range(steps))
    return [user(f"Mend the harbour with {SECRET}."), *(m for step in found for m in step)]


async def post(http, messages):
    headers = {"x-claude-code-session-id": "s"}
    response = await http.post(
        "/v1/messages", json=FIELDS | {"messages": messages}, headers=headers
    )
    assert response.status == 200


@pytest.mark.parametrize("prompt", AGENT.one_line_prompts)
async def test_the_note_stands_for_the_history(http, provider, service, prompt):
    history = run(8)
    await post(http, history)
    (before,) = service.ledger.sessions()
    await post(http, [*history, user(prompt)])
    (after,) = service.ledger.sessions()
    await post(http, run(9))

    main, side, later = provider.received
    (message,) = side.body["messages"]
    text = message["content"][0]["text"]
    assert "Mend the harbour" in text and "./find part7" in text and text.endswith(prompt)
    assert SECRET not in text and not side.body.keys() & {"tools", "tool_choice"}
    assert side.body["system"] == FIELDS["system"][:1]
    assert estimate_tokens(side.raw.decode()) < 0.1 * estimate_tokens(main.raw.decode()) / 5
    assert (after.head, after.requested) == (before.head, before.requested)
    assert_append_only([main.body, later.body])
    _, entry, _ = service.ledger.newest(service.ledger.keys.session("claude-s"), 3)
    assert entry.purpose == "status" and entry.tokens.after < 300 < entry.tokens.before


async def test_a_prompt_beside_the_last_result_counts_too(http, provider):
    history = run(8)
    history[-1]["content"].append({"type": "text", "text": STATUS})
    await post(http, history)
    assert len(provider.received[0].body["messages"]) == 1


@pytest.mark.parametrize(
    "ending",
    [
        [user("Your task is to create a detailed summary of the conversation so far.")],
        [user("Summarise in one line what you did.")],
        [user(f"What does the prompt '{STATUS}' do?")],
        [user(STATUS), {"role": "assistant", "content": "Reading."}, user("Go on.")],
        [user(STATUS + " And then list every file in full." * 200)],
        thinking_step("cat", STATUS),
    ],
    ids=["compaction", "own words", "quoted", "earlier", "long", "in a result"],
)
async def test_no_other_request_is_taken_for_one(http, provider, ending):
    await post(http, run(3) + ending)
    assert json.dumps(source("s0", 300))[1:-1] in provider.received[0].raw.decode()


async def test_a_short_cached_history_is_cheaper_than_its_note(http, provider, service):
    history = [user("Mend the harbour wall. " * 40), {"role": "assistant", "content": "Done."}]
    await post(http, history)
    await post(http, [*history, user(STATUS)])
    assert len(provider.received[1].body["messages"]) == 3


async def test_a_rejected_one_is_resent_whole_and_freezes_nothing(http, provider, service):
    refusing(provider, lambda text: "this note stands for" in text)
    await post(http, [*run(4), user(STATUS)])
    assert [len(received.body["messages"]) for received in provider.received] == [1, 10]
    assert not service.ledger.sessions()[0].frozen
