import os

import pytest
import tiktoken

from ctxsieve.cost.counting import Counter
from tests.inprocess import InProcess
from tests.runs import reading, source, user

VOCABULARY = os.environ.get("TIKTOKEN_CACHE_DIR")  # read before a test's environment is bared
CLAUDE = "claude-opus-4-7"
TEXT = source("shop", 200)


@pytest.fixture
def server(workspace):
    return InProcess(workspace)


def count(server, model):
    return server.call("ctxsieve/text/count", text=TEXT, model=model)


def bundle(server, messages, session="s", format="openai-chat", body=(), **params):
    request = {"model": CLAUDE, "messages": messages} | dict(body)
    params |= {"session": session, "format": format, "request": request}
    return server.call("ctxsieve/context/bundle", **params)


def test_the_vocabulary_counts_as_tiktoken_does(home, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", VOCABULARY or str(home))
    counter = Counter(home, os.environ)
    if not counter.ready:
        pytest.skip("the vocabulary is not at hand")
    theirs = tiktoken.get_encoding("o200k_base")
    assert counter._encoding._pat_str == theirs._pat_str
    for text in (TEXT, "They'RE 12345 naïve,\r\n\n  東京 🙂 <|endoftext|>"):
        assert counter.count(text) == len(theirs.encode(text, disallowed_special=()))


def bill_steps(server, factor, output=20):
    """A session whose provider bills `factor` tokens for each counted one, and 900 of its own."""
    messages = []
    for step in range(7):
        messages += [user(source(f"part{step}", 300)), {"role": "assistant", "content": "Noted."}]
        report = bundle(server, messages[:-1], history="frozen")["report"]
        billed = round(report["tokens"]["after"] / report["tokens"]["factor"] * factor) + 900
        usage = {"inputTokens": billed, "outputTokens": output}
        server.call("ctxsieve/ledger/record", session="s", sequence=step + 1, usage=usage)


def test_a_text_is_counted_in_the_models_tokens(server):
    plain, claude = count(server, "gpt-5.4"), count(server, CLAUDE)
    assert claude["tokens"] == round(1.5 * plain["tokens"]) and claude["estimated"]
    assert claude["cost"] == pytest.approx(claude["tokens"] * 5e-6)
    assert claude["estimatedFrom"] is None
    assert count(server, "claude-opus-8")["estimatedFrom"].startswith("claude-opus-")


def test_reported_usage_refines_counts_but_not_bundles(server, workspace):
    def budgeted(session):
        return bundle(server, [user("Read on."), *reading(8)], session, budget=4000)

    before = budgeted("before")
    bill_steps(server, 1.3)
    after, plain = budgeted("after"), count(server, "gpt-5.4")["tokens"]
    assert count(InProcess(workspace), CLAUDE)["tokens"] == round(1.3 * plain)
    assert count(server, "claude-opus-4-8")["tokens"] == round(1.5 * plain)
    assert after["request"] == before["request"]
    assert after["report"]["budget"] == before["report"]["budget"]
    assert 2000 < before["report"]["tokens"]["after"] <= 4000 and before["report"]["cuts"]


@pytest.mark.parametrize(("factor", "output"), [(0, 20), (9, 20), (2, 5000)])
def test_usage_that_says_nothing_of_the_tokenizer_is_ignored(server, factor, output):
    bill_steps(server, factor, output)
    assert count(server, CLAUDE)["tokens"] == round(1.5 * count(server, "gpt-5.4")["tokens"])


def test_a_deferred_tool_counts_only_once_it_is_loaded(server):
    def tokens(messages, **tool):
        body = {"tools": [{"name": "ship", "description": TEXT, "input_schema": {}} | tool]}
        report = bundle(server, messages, format="anthropic", body=body, budget=500)["report"]
        assert report["tokens"]["before"] == report["tokens"]["after"]
        return report["tokens"]["after"], report["budget"]["met"]

    search = {"type": "tool_use", "id": "a", "name": "find", "input": {}}
    reference = {"type": "tool_reference", "tool_name": "ship"}
    found = {"type": "tool_result", "tool_use_id": "a", "content": [reference]}
    loaded = [user("Go."), {"role": "assistant", "content": [search]}, user([found])]
    deferred, whole = tokens([user("Go.")], defer_loading=True), tokens([user("Go.")])
    assert deferred[0] < 30 and deferred[1] and not whole[1]
    assert tokens(loaded, defer_loading=True)[0] > whole[0] > 1000
