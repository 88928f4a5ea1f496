"""Whatever a harness does, these hold."""

import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxsieve import providers
from ctxsieve.service import Service
from ctxsieve.transcript import Message
from ctxsieve_protocol.context import BUNDLE, RECALL, BundleParams, RecallParams
from tests.fakes import fake_secret
from tests.runs import handles_in, is_paired, log, read, shell, source, step, user

SECRET = fake_secret()
sessions = itertools.count()
quick = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])


def parallel(name, n):
    first, second = read(f"file{n}", call_id=name), shell(f"{name}b", "./run", log(f"p{n}", 200))
    calls = first[0]["tool_calls"] + second[0]["tool_calls"]
    return [first[0] | {"tool_calls": calls}, first[1], second[1]]


MOVES = [
    parallel,
    lambda name, n: read(f"file{n}", call_id=name),
    lambda name, n: shell(name, f"./find {n}", source(f"hit{name}", 40)),
    lambda name, n: shell(name, "./run", f"{log(f'w{n}', 300)}\nerror: bad key {SECRET}"),
    lambda name, n: step(name, "Write", {"path": f"file{n}.py", "content": source(name)}, ""),
    lambda name, n: [{"role": "assistant", "content": source(name, 9)}, user(f"Now do {name}.")],
]
moves = st.lists(st.tuples(st.sampled_from(MOVES), st.integers(0, 3)), min_size=4, max_size=18)


def requests(format, script):
    run = [user("Start.")]
    for number, (move, n) in enumerate(script):
        run = run + move(f"c{number}", n)
        plain = [Message(m.role, m.parts) for m in providers.parse_messages("openai-chat", run)]
        items = providers.render_messages(format, plain)
        yield run, {"input" if format == "openai-responses" else "messages": items}


def as_chat(format, request):
    """Responses gives each call an item of its own, so neighbouring calls are joined again."""
    messages = providers.parse_request(format, request).messages
    turns = itertools.groupby(messages, lambda m: m.role == "assistant" or object())
    joined = [list(group) for _, group in turns]
    plain = [Message(turn[0].role, sum((m.parts for m in turn), ())) for turn in joined]
    return providers.render_messages("openai-chat", plain)


@pytest.mark.parametrize("format", ["openai-chat", "anthropic", "openai-responses"])
@quick
@given(
    script=moves,
    history=st.sampled_from(["frozen", "rewrite"]),
    budget=st.none() | st.integers(600, 5000),
    restart=st.integers(0, 17),
)
def test_a_session_stays_whole(workspace, format, script, history, budget, restart):
    service, earlier = Service([workspace]), []
    params = {"session": str(next(sessions)), "format": format, "history": history}
    for number, (run, request) in enumerate(requests(format, script)):
        if number == restart:
            service = Service([workspace])
        result = service.call(BUNDLE, BundleParams(request=request, budget=budget, **params))
        sent = as_chat(format, result.request)
        text = json.dumps(sent)
        assert is_paired(sent) and SECRET not in text
        assert all(message in sent for message in run if message["role"] == "user")
        assert not any("ctxsieve" in json.dumps(m.get("tool_calls")) for m in sent)
        assert result.report.rewritten == (sent[: len(earlier)] != earlier)
        assert history == "rewrite" or not result.report.rewritten
        earlier = sent
    for handle in set(handles_in(text)):
        assert SECRET not in service.call(RECALL, RecallParams(handle=handle)).text


@quick
@given(script=moves, budget=st.integers(800, 6000))
def test_a_fresh_history_fits_its_budget(workspace, script, budget):
    *_, (_, request) = requests("openai-chat", script)
    params = BundleParams(
        session=str(next(sessions)), format="openai-chat", request=request, budget=budget
    )
    assert Service([workspace]).call(BUNDLE, params).report.tokens.after <= budget


def test_a_failing_shortener_sends_the_redacted_text_whole(workspace, monkeypatch):
    monkeypatch.setattr("ctxsieve.session.first_sight.shorten", None)
    request = {"messages": [user("Go."), *shell("a", "./run", f"{log('w')}\n{SECRET}")]}
    params = BundleParams(session="s", format="openai-chat", request=request)
    result = Service([workspace]).call(BUNDLE, params)
    sent = result.request["messages"][-1]["content"]
    assert sent.startswith(log("w")) and SECRET not in sent
    assert [alert.code for alert in result.report.alerts] == ["compaction-failed"]
