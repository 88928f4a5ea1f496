import copy
import random

import pytest

from ctxsieve.providers import tools
from ctxsieve.providers.anthropic.deferral import DEFERRAL
from tests.inprocess import InProcess
from tests.prompt.harness import MARK, NAMES, USED, loaded, request, set_unused_tools, step

KEPT = ["ctxsieve_recall", "bash", "edit", "submit", *USED]
SEARCH = "tool_search_tool_bm25"


@pytest.fixture
def engine(workspace):
    """One session has used five of the MCP tools, and then the setting was turned on."""
    engine = InProcess(workspace)
    send(engine, "earlier", request("anthropic", USED))
    set_unused_tools(workspace, "defer")
    return engine


def bundle(engine, session, body, format="anthropic", **more):
    params = {"session": session, "format": format, "request": body}
    return engine.call("ctxsieve/context/bundle", **params, **more)


def send(*arguments, **more):
    return bundle(*arguments, **more)["request"]


def test_nothing_is_left_out_by_default(workspace):
    engine = InProcess(workspace)
    send(engine, "earlier", request("anthropic", USED))
    assert send(engine, "new", request("anthropic")) == request("anthropic")


def test_unused_tools_are_deferred_and_all_else_stays(engine):
    body = request("anthropic")
    result = bundle(engine, "new", body)
    sent, tokens = result["request"], result["report"]["tokens"]
    assert body == request("anthropic")
    assert loaded(sent) == [SEARCH, *KEPT]
    assert sent | {"tools": 0} == body | {"tools": 0}
    flags = {"defer_loading": 0, "cache_control": 0}
    assert [t | flags for t in sent["tools"][1:]] == [t | flags for t in body["tools"]]
    [marked] = [tool for tool in sent["tools"] if "cache_control" in tool]
    assert marked["name"] == USED[-1] and marked | MARK == marked
    assert tokens["before"] - tokens["after"] > 55 * 100


@pytest.mark.parametrize(
    ("format", "model", "setting", "expected"),
    [
        ("anthropic", "claude-opus-5-6", "drop", [SEARCH, *KEPT]),
        ("anthropic", "claude-haiku-4-5-20251001", "defer", [SEARCH, *KEPT]),
        ("anthropic", "claude-sonnet-4-20250514", "defer", None),
        ("anthropic", "glm-5", "drop", KEPT),
        ("openai-responses", "gpt-5.4", "defer", ["tool_search", *KEPT]),
        ("openai-responses", "gpt-5.4-nano", "defer", None),
        ("openai-responses", "gpt-5", "drop", KEPT),
        ("openai-chat", "gpt-5.4", "defer", None),
        ("openai-chat", "gpt-5.4", "drop", KEPT),
    ],
)
def test_each_model_gets_what_it_takes(engine, workspace, format, model, setting, expected):
    set_unused_tools(workspace, setting)
    body = request(format, model=model)
    assert loaded(send(engine, "new", body, format)) == (expected or loaded(body))


def test_the_choice_outlasts_use_settings_and_restarts(engine, workspace):
    first = send(engine, "new", request("anthropic"))["tools"]
    assert send(engine, "new", request("anthropic", NAMES[40:41]))["tools"] == first
    assert NAMES[40] in loaded(send(engine, "next", request("anthropic")))
    assert loaded(send(engine, "earlier", request("anthropic", USED)))[4:] == NAMES
    set_unused_tools(workspace, "keep")
    engine, body = InProcess(workspace), request("anthropic", NAMES[40:42])
    assert send(engine, "new", body)["tools"] == first
    assert send(engine, "new", body, purpose="subtask")["tools"][:-1] == first[:-1]


def test_a_fork_keeps_the_tools_that_its_reasoning_has_seen(engine):
    def with_reasoning(name):
        body = request("anthropic", [name])
        thought = {"type": "thinking", "thinking": "Look.", "signature": "c2lnbmVk"}
        body["messages"][1]["content"].insert(0, thought)
        return body

    first = send(engine, "parent", request("anthropic"))["tools"]
    send(engine, "parent", with_reasoning(NAMES[40]))
    assert send(engine, "rival", request("anthropic"))["tools"] != first
    assert send(engine, "fork", with_reasoning(NAMES[40]))["tools"] == first
    stranger = with_reasoning("bash")
    stranger["messages"][0]["content"] = "Begun without ctxsieve."
    assert send(engine, "stranger", stranger)["tools"] == stranger["tools"]


def test_new_named_and_forced_tools_are_sent(engine, workspace):
    set_unused_tools(workspace, "defer", 'keep = ["mcp__monitor__*_probe"]')
    body = request("anthropic", tool_choice={"type": "tool", "name": NAMES[30]})
    body["tools"].append({"name": "novel", "input_schema": {}})
    assert loaded(send(engine, "new", body)) == [SEARCH, *KEPT, NAMES[30], *NAMES[55:], "novel"]


def test_a_call_that_ends_a_session_counts_as_use(engine):
    reply = {"content": step("anthropic", NAMES[50])[0]["content"]}
    engine.call("ctxsieve/reply/restore", session="earlier", format="anthropic", reply=reply)
    assert NAMES[50] in loaded(send(engine, "new", request("anthropic")))


def test_a_chat_is_no_reason_to_drop_tools(workspace):
    set_unused_tools(workspace, "drop")
    engine, body = InProcess(workspace), request("openai-chat")
    for session in ("first", "second"):
        assert send(engine, session, body, "openai-chat") == body


def test_a_search_that_the_harness_runs_is_left_alone(engine):
    body = request("openai-responses")
    body["tools"].append({"type": "tool_search", "execution": "client"})
    assert send(engine, "new", body, "openai-responses") == body


def test_a_session_of_an_earlier_release_counts_and_stays_as_it_is(engine):
    service = engine.service
    service.store.delete(service.keys.session("earlier").prompt)
    body = request("anthropic", USED)
    assert send(engine, "earlier", body)["tools"] == body["tools"]
    service.store.delete(service.keys.session("earlier").prompt)
    assert loaded(send(engine, "new", request("anthropic"))) == [SEARCH, *KEPT]


def test_no_cache_marker_is_ever_on_a_deferred_tool():
    for rng in map(random.Random, range(200)):
        extras = ({}, {}, MARK, {"defer_loading": True})
        given = [{"name": f"t{i}"} | rng.choice(extras) for i in range(rng.randint(1, 8))]
        names = {t["name"] for t in given if "defer_loading" not in t and rng.random() < 0.6}
        before = copy.deepcopy(given)
        sent = tools.with_deferred({"tools": given}, names, DEFERRAL)["tools"]
        assert given == before
        assert not any("cache_control" in tool and "defer_loading" in tool for tool in sent)
        markers = [sum("cache_control" in tool for tool in each) for each in (given, sent)]
        assert min(markers[0], 1) <= markers[1] <= markers[0]
        assert loaded({"tools": sent})[1:] == [
            n for n in loaded({"tools": given}) if n not in names
        ]


def test_an_agent_that_loses_searches_gets_none_where_reasoning_would_break(engine):
    assert SEARCH in loaded(send(engine, "opencode-1", request("anthropic")))
    newest = request("anthropic", model="claude-opus-5-6")
    assert send(engine, "opencode-2", newest) == newest


def test_a_harness_reports_a_rejection(engine):
    send(engine, "new", request("anthropic"))
    recorded = engine.call(
        "ctxsieve/ledger/record", session="new", sequence=1, usage={}, rejected=True
    )
    assert [alert["code"] for alert in recorded["alerts"]] == ["tools-rejected"]
    assert send(engine, "new", request("anthropic")) == request("anthropic")
