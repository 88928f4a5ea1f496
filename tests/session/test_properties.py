"""The seven invariants of docs/architecture.md hold, whatever a harness and its user do."""

import itertools
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxsieve import providers
from ctxsieve.service import Service
from ctxsieve.session.view import tokens_in
from ctxsieve.transcript import Kind, Message, Role
from tests.fakes import fake_secret
from tests.inprocess import InProcess
from tests.proxy import gemini_rules
from tests.runs import handles_in, is_paired, log, read, shell, source, step, user
from tests.support import on_disk

SECRET = fake_secret()
FORMATS = ["openai-chat", "anthropic", "openai-responses", "gemini"]
PRICES = "[prices.m]\ninput = 1\noutput = 1\ncache_read = 0.1\n"
quick = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])


def parallel(name, n):
    first, second = read(f"file{n}", call_id=name), shell(f"{name}b", "./run", log(f"p{n}", 200))
    calls = first[0]["tool_calls"] + second[0]["tool_calls"]
    return [first[0] | {"tool_calls": calls}, first[1], second[1]]


STEPS = [
    parallel,
    lambda name, n: read(f"file{n}", call_id=name),
    lambda name, n: shell(name, f"./find {n}", source(f"hit{name}", 40)),
    lambda name, n: shell(name, "./run", f"{log(f'w{n}', 300)}\nerror: bad key {SECRET}"),
    lambda name, n: step(name, "Write", {"path": f"new{n}.py", "content": source(name)}, ""),
    lambda name, n: [{"role": "assistant", "content": source(name, 9)}, user(f"Now do {name}.")],
]
# A step, which file it is about, whether the model reasons first, and what happens before it.
moves = st.lists(
    st.tuples(
        st.sampled_from(STEPS),
        st.integers(0, 3),
        st.sampled_from([False, False, True]),
        st.sampled_from([None] * 5 + ["restart", "restart", "turn", "turn", "rule", "rule file"]),
    ),
    min_size=4,
    max_size=18,
)


def spelled(format, messages, thought=None):
    """Chat messages in another format, after signed reasoning where the format has that."""
    plain = [Message(m.role, m.parts) for m in providers.parse_messages("openai-chat", messages)]
    items = providers.render_messages(format, plain)
    if thought and format == "anthropic":
        content = items[0]["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        signed = {"type": "thinking", "thinking": "Let me see.", "signature": thought}
        items[0]["content"] = [signed, *blocks]
    elif thought and format == "openai-responses":
        items.insert(0, {"type": "reasoning", "summary": [], "encrypted_content": thought})
    elif thought and format == "gemini":
        calls = [part for part in items[0]["parts"] if "functionCall" in part]
        (calls or items[0]["parts"])[0]["thoughtSignature"] = thought
    return items


def body(format, items):
    return {"model": "m", providers.PROVIDERS[format].messages_field: items}


def parts_of(messages, *kinds):
    return [part for message in messages for part in message.parts if part.kind in kinds]


def as_chat(messages):
    """Responses gives each call an item of its own, so neighbouring calls are joined again."""
    turns = itertools.groupby(messages, lambda m: m.role == "assistant" or object())
    joined = [list(group) for _, group in turns]
    kinds = (Kind.TEXT, Kind.CALL, Kind.RESULT)
    plain = [Message(turn[0].role, tuple(parts_of(turn, *kinds))) for turn in joined]
    return providers.render_messages("openai-chat", plain)


@dataclass
class Request:
    sidecar: InProcess
    asked: tuple
    sent: tuple
    earlier: tuple  # what the request before it sent
    report: dict
    private: set  # the names of the files that are private by now
    new_rule: bool

    @property
    def text(self):
        return "\n".join(part.text for message in self.sent for part in message.parts)


def played(root, format, script, session="s", count=None, **params):
    """Each request of a run, through restarts, another process's turns and new rules."""

    def start():
        sidecar = InProcess(root)
        if count:
            sidecar.service.counter.count = count
        return sidecar

    sidecar, items, earlier, private = start(), spelled(format, [user("Start.")]), (), set()
    other = start()
    for number, (make, n, reasons, event) in enumerate(script):
        if event == "restart":
            sidecar = start()
        elif event == "turn":
            sidecar, other = other, sidecar
        elif event == "rule":
            sidecar.call("ctxsieve/privacy/register", paths=[f"file{n}.py"])
        elif event == "rule file":
            with (root / ".ctxsieveignore").open("a") as rules:
                rules.write(f"file{n}.py\n")
        if new_rule := event in ("rule", "rule file"):
            private = private | {f"file{n}"}
        items = items + spelled(format, make(f"c{number}", n), reasons and f"signature{number}")
        request = body(format, items)
        result = sidecar.call(
            "ctxsieve/context/bundle", session=session, format=format, request=request, **params
        )
        assert format != "gemini" or gemini_rules.fault(result["request"], "gemini-3") is None
        asked = providers.parse_request(format, request).messages
        sent = providers.parse_request(format, result["request"]).messages
        yield Request(sidecar, asked, sent, earlier, result["report"], private, new_rule)
        earlier = sent


def new_project(parent):
    root = Path(tempfile.mkdtemp(dir=parent))
    (root / ".ctxsieve.toml").write_text(PRICES)
    for n in range(4):
        (root / f"file{n}.py").write_text(source(f"file{n}"))
    return root


def recalled(request):
    """All that the agent can get back, by following handles."""
    texts, waiting = {}, handles_in(request.text)
    while waiting:
        if (handle := waiting.pop()) not in texts:
            texts[handle] = request.sidecar.call("ctxsieve/context/recall", handle=handle)["text"]
            waiting += handles_in(texts[handle])
    return "\n".join(texts.values())


def check_redaction_comes_first(request, text):
    assert SECRET not in text
    assert not any(line in text for name in request.private for line in source(name).split("\n"))


def check_a_rewrite_is_billed(request):
    pairs = zip(request.earlier, request.sent, strict=False)
    cached = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
    # Notes are merged into their neighbours in some formats, so only the texts are counted.
    sizes = [tokens_in(message) - 4 for message in request.sent]
    least = 0.1 * sum(sizes[: cached + 1]) + sum(sizes[cached + 1 :])
    assert request.report["cost"]["after"] * 1e6 >= least


def check_messages_go_out_as_before(request):
    kept = request.sent[: len(request.earlier)] == request.earlier
    assert request.report["rewritten"] == (not kept)
    assert kept or request.report["history"] == "rewrite" or request.new_rule


def check_cuts_can_be_undone(request, recallable):
    sent = {part.call_id: part.text for part in parts_of(request.sent, Kind.RESULT)}
    for result in parts_of(request.asked, Kind.RESULT):
        lines = [line for line in result.text.split("\n") if SECRET not in line]
        if not any(f" {name}_" in result.text for name in request.private):
            # Without a handle, as with a pointer, the lines must be in sight.
            has_handle = result.call_id not in sent or handles_in(sent[result.call_id])
            reach = request.text + (recallable if has_handle else "")
            assert all(line in reach for line in lines)


def check_instructions_and_reasoning_are_whole(request):
    said = {part.text for part in parts_of(request.sent, Kind.TEXT)}
    assert all(m.text in said for m in request.asked if m.role is Role.USER and m.text)
    for kind in (Kind.REASONING, Kind.CALL):
        assert set(parts_of(request.sent, kind)) <= set(parts_of(request.asked, kind))
    assert is_paired(as_chat(request.sent))


def check_placeholders_are_keyed_hashes(requests, root, home):
    found = {p for request in requests for p in re.findall(r"__SIEVE\w+__", request.text)}
    assert len(found) <= 1 and SECRET.encode() not in on_disk(home)
    for placeholder in found & set(re.findall(r"__SIEVE\w+__", requests[-1].text)):
        restored = requests[-1].sidecar.call("ctxsieve/text/restore", text=placeholder)
        assert restored["text"] == SECRET
        elsewhere = Service([root], {"CTXSIEVE_HOME": str(root / "other"), "HOME": str(home)})
        assert placeholder not in elsewhere.guard.snapshot().text(SECRET).text


@pytest.mark.parametrize("format", FORMATS)
@quick
@given(
    script=moves,
    history=st.sampled_from(["auto", "frozen", "rewrite"]),
    budget=st.none() | st.integers(600, 5000),
)
def test_a_session_stays_whole(tmp_path, home, format, script, history, budget):
    root, requests = new_project(tmp_path), []
    for request in played(root, format, script, history=history, budget=budget):
        check_redaction_comes_first(request, request.text)
        check_a_rewrite_is_billed(request)
        check_messages_go_out_as_before(request)
        check_instructions_and_reasoning_are_whole(request)
        assert history != "frozen" or request.report["history"] == "frozen"
        requests.append(request)
    recallable = recalled(request)
    check_redaction_comes_first(request, recallable)
    check_cuts_can_be_undone(request, recallable)
    check_placeholders_are_keyed_hashes(requests, root, home)


@settings(quick, max_examples=6)
@given(script=moves, format=st.sampled_from(FORMATS), budget=st.none() | st.integers(600, 5000))
def test_no_bundle_depends_on_the_vocabulary(tmp_path, script, format, budget):
    root = new_project(tmp_path)
    script = [(make, n, reasons, None) for make, n, reasons, _ in script]
    plain = played(root, format, script, "plain", budget=budget)
    by_characters = played(root, format, script, "other", count=len, budget=budget)
    for one, other in zip(plain, by_characters, strict=True):
        assert one.sent == other.sent and one.report["tokens"] != other.report["tokens"]


@quick
@given(script=moves, budget=st.integers(800, 6000))
def test_a_fresh_history_fits_its_budget(tmp_path, script, budget):
    run = [m for i, (make, n, *_) in enumerate(script) for m in make(f"c{i}", n)]
    result = InProcess(new_project(tmp_path)).call(
        "ctxsieve/context/bundle",
        session="s",
        format="openai-chat",
        request={"messages": [user("Start."), *run]},
        budget=budget,
    )
    assert result["report"]["tokens"]["after"] <= budget


def test_a_failing_shortener_sends_the_redacted_text_whole(workspace, monkeypatch, capsys):
    def fail(text, *arguments, **options):
        raise ValueError(text)

    monkeypatch.setattr("ctxsieve.session.first_sight.shorten", fail)
    request = {"messages": [user("Go."), *shell("a", "./run", f"{log('w')}\n{SECRET}")]}
    result = InProcess(workspace).call(
        "ctxsieve/context/bundle", session="s", format="openai-chat", request=request
    )
    sent = result["request"]["messages"][-1]["content"]
    assert sent.startswith(log("w")) and SECRET not in json.dumps(result)
    assert [alert["code"] for alert in result["report"]["alerts"]] == ["compaction-failed"]
    logged = capsys.readouterr().err
    assert re.search(r"ValueError\s+first_sight.py:\d+", logged) and "handled" not in logged
