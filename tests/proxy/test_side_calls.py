"""Calls that resend a history to get one line."""

import pytest

from ctxsieve.agents.claude import AGENT
from ctxsieve.agents.registry import asks_for_one_line
from ctxsieve.providers import parse_messages
from ctxsieve.session.side_calls import question_in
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


async def test_the_note_stands_for_the_history(http, provider, service):
    history, prompt = run(8), STATUS
    await post(http, history)
    (before,) = service.ledger.sessions()
    await post(http, [*history, {"role": "assistant", "content": "Next."}, user(prompt)])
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


RESULT = {"type": "tool_result", "tool_use_id": "s0", "content": STATUS}


@pytest.mark.parametrize(
    ("ending", "is_one"),
    [
        *(([user(prompt)], True) for prompt in AGENT.one_line_prompts),
        ([user([RESULT, {"type": "text", "text": STATUS}])], True),
        ([user(STATUS), {"role": "system", "content": "Mind the date."}], True),
        ([user("Your task is to create a detailed summary of the conversation so far.")], False),
        ([user("Summarise in one line what you did.")], False),
        ([user(f"What does the prompt '{STATUS}' do?")], False),
        ([user(STATUS), user("Go on.")], False),
        ([user(STATUS + " And then list every file in full." * 200)], False),
        ([user([RESULT])], False),
    ],
)
def test_no_other_request_is_taken_for_one(ending, is_one):
    assert asks_for_one_line(question_in(parse_messages("anthropic", ending))) == is_one


async def test_a_short_cached_history_is_cheaper_than_its_note(http, provider, service):
    history = [user("Mend the harbour wall. " * 40), {"role": "assistant", "content": "Done."}]
    await post(http, history)
    await post(http, [*history, user(STATUS)])
    assert len(provider.received[1].body["messages"]) == 3


async def test_a_rejected_one_is_resent_whole_and_freezes_nothing(http, provider, service):
    refusing(provider, lambda text: "this note stands for" in text)
    await post(http, [*run(1), user(STATUS)])
    assert [len(received.body["messages"]) for received in provider.received] == [1, 4]
    assert not service.ledger.sessions()[0].frozen
