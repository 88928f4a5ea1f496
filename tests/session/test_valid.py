"""What goes out obeys the provider's rules, in every mode."""

import base64
import json
import random

import pytest

from tests.fakes import fake_secret, noise
from tests.inprocess import InProcess
from tests.proxy.rules import fault, history, signature
from tests.runs import read, shell, source, thinking_step, user

SECRET = fake_secret()
TIGHT = {"history": "rewrite", "budget": 1500}
CLAUDE = "claude-opus-4-8"


@pytest.fixture
def bundle(workspace):
    sidecar = InProcess(workspace)

    def bundle(format, items, model=CLAUDE, fields=None, **params):
        key = "input" if format == "openai-responses" else "messages"
        request = {"model": model, key: items} | (fields or {})
        result = sidecar.call(
            "ctxsieve/context/bundle", session="s", format=format, request=request, **params
        )
        return result["request"]

    return bundle


def searches(*names):
    return [m for name in names for m in thinking_step(name, source(name), f"./find {name}")]


def response_step(name, **output):
    call = {"type": "function_call", "call_id": name, "name": "Bash", "arguments": "{}"}
    return [
        call,
        {"type": "function_call_output", "call_id": name, "output": source(name)} | output,
    ]


@pytest.mark.parametrize(
    ("model", "params"), [(CLAUDE, TIGHT), (CLAUDE, {"budget": 300}), ("claude-opus-5-6", TIGHT)]
)
def test_claude_takes_every_request_of_a_session_with_reminders(bundle, model, params):
    chance = random.Random(f"{model}{params}")
    items, reasoned, folded = [user("Start.")], set(), False
    for number in range(14):
        if not number or chance.random() < 0.6:
            items.append({"role": "system", "content": f"Reminder {number}."})
        sent = bundle("anthropic", items, model, goal=f"find s{number // 4}", **params)
        assert fault(sent, "anthropic", reasoned) is None
        assert all(m["content"] in json.dumps(sent) for m in items if m["role"] == "system")
        if number % 5 == 4:
            for purpose in ("status", "subtask"):
                view = bundle("anthropic", items, model, purpose=purpose, budget=900)
                assert fault(view, "anthropic", reasoned) is None
        folded |= "earlier step" in str(sent) or "folded" in str(sent)
        if number % 4 == 3:
            items += [{"role": "assistant", "content": "Done."}, user(f"Go on, {number}.")]
        else:
            items += searches(f"s{number}")
            items[-2]["content"][0]["signature"] = signature(model, history(sent))
            reasoned.add(f"s{number}")
    assert folded


def test_openai_takes_every_request_of_a_session(bundle):
    items, reasoned = [user("Start.")], set()
    for number in range(12):
        sent = bundle("openai-responses", items, "gpt-5.5", **TIGHT)
        assert fault(sent, "openai-responses", reasoned) is None
        if number % 4 == 3:
            items += [{"role": "assistant", "content": "Done."}, user(f"Go on, {number}.")]
        else:
            signed = signature("gpt-5.5", history(sent))
            items += [
                {"type": "reasoning", "encrypted_content": signed},
                *response_step(f"s{number}"),
            ]
            reasoned.add(f"s{number}")
    assert len(sent["input"]) < len(items) - 8


def test_what_the_providers_own_tools_encrypted_goes_back_whole(bundle):
    blobs = [base64.b64encode(random.Random(n).randbytes(3000)).decode() for n in range(5)]
    found = [{"type": "web_search_result", "encrypted_content": blob} for blob in blobs]
    cited = [{"type": "web_search_result_location", "encrypted_index": blobs[0][:120]}]
    content = [
        {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": found},
        {"type": "text", "text": "See here.", "citations": cited},
    ]
    items = [user("Look."), {"role": "assistant", "content": content}, user("Thanks.")]
    assert bundle("anthropic", items)["messages"] == items
    items = [user("Start."), *read("plan")]
    items[1]["tool_calls"][0]["provider_specific_fields"] = {"thought_signature": blobs[0]}
    assert bundle("openai-chat", items, "gemini-3-pro")["messages"] == items


@pytest.mark.parametrize(("model", "bridged"), [("devstral-latest", True), ("gpt-4.1", False)])
def test_no_note_follows_a_tool_message_for_mistral(bundle, model, bridged):
    items = [user("Start."), *shell("a", "./small", "ok"), *read("big"), *read("other")]
    items += [*shell("z", "ls", "ok")]
    sent = bundle("openai-chat", items, model, goal="small ok", history="rewrite", budget=500)
    assert fault(sent, "openai-chat") is None
    assert "ctxsieve" in str(sent) and ("Understood." in str(sent)) == bridged


def test_the_callers_own_order_is_left_alone(bundle):
    items = [user("Start."), {"role": "system", "content": "Be brief."}, user("Go.")]
    assert bundle("anthropic", items)["messages"] == items


@pytest.mark.parametrize("ended", [False, True])
def test_a_running_call_of_claude_keeps_its_step(bundle, ended):
    slow = thinking_step("slow", "Started.")
    slow[1]["content"][0]["status"] = "running"
    late = user([{"type": "tool_result", "tool_use_id": "slow", "content": "Finished."}])
    items = [user("Start."), *slow, *searches("a", "b"), *[late][:ended], *searches("c", "d")]
    sent = bundle("anthropic", items, **TIGHT)
    assert fault(sent, "anthropic") is None
    assert "Started." in str(sent) and source("a").split("\n")[30] not in str(sent)
    assert sent["messages"][1]["content"][-1]["id"] == "slow"


@pytest.mark.parametrize("running", [0, 1], ids=["call", "output"])
def test_a_running_call_in_responses_keeps_its_step(bundle, running):
    slow = response_step("slow", output="Started.")
    slow[running]["status"] = "running"
    items = [user("Start."), *slow, *(i for n in "abcd" for i in response_step(n)), user("Well?")]
    sent = bundle("openai-responses", items, "gpt-5.5", **TIGHT)["input"]
    assert sent[1:3] == slow and len(sent) < len(items)


def test_a_step_that_loaded_a_tool_stays(bundle):
    loaded = thinking_step("find", [{"type": "tool_reference", "tool_name": "WebFetch"}])
    sent = bundle("anthropic", [user("Start."), *loaded, *searches(*"abcd")], **TIGHT)
    assert "tool_reference" in str(sent) and "ctxsieve" in str(sent)


def test_a_signed_compaction_block_goes_back_whole_and_no_pointer_crosses_it(bundle):
    block = {"type": "compaction", "content": f"So far: {SECRET}", "signature": noise(200)}
    again = thinking_step("again", source("a"), "./find a")
    again[0]["content"] = [block, again[0]["content"][1]]
    items = [user("Start."), *searches("a"), *again]
    assert bundle("anthropic", items)["messages"][-1]["content"][0]["content"] == source("a")
    sent = bundle("anthropic", [*items, *searches(*"bcd")], **TIGHT)["messages"]
    assert any(block in message["content"] for message in sent if message["role"] == "assistant")


@pytest.mark.parametrize(
    "fields",
    [
        {"fallback_credit_token": SECRET},
        {"fallback_credit_token": {"token": SECRET, "mode": "strict"}},
        {"resumption": {"type": "enabled", "token": SECRET}},
    ],
)
def test_a_request_that_resumes_another_keeps_its_token_and_its_history(bundle, fields):
    items = [user("Start."), *searches(*"abcdefghij")]
    first = bundle("anthropic", items, history="frozen")
    sent = bundle("anthropic", items, "claude-opus-4-6", fields, history="rewrite")
    assert sent.items() >= fields.items() and history(sent) == history(first)


def test_responses_items_without_a_call_id_or_a_signature(bundle):
    server = {"type": "mcp", "server_label": "docs", "authorization": SECRET}
    hosted = {"call_id": None, "execution": "server"}
    items = [
        {"type": "additional_tools", "role": "developer", "tools": [server]},
        user("Start."),
        {"type": "tool_search_call", "arguments": {"paths": ["docs"]}} | hosted,
        {"type": "tool_search_output", "tools": [server]} | hosted,
        {"type": "function_call_output", "output": "A notice."},
        {"type": "function_call_output", "call_id": None, "output": "Another."},
    ]
    other = fake_secret("github-token", 7)
    open_text = [
        {"type": "reasoning", "id": "rs_1", "content": [{"type": "reasoning_text", "text": other}]},
        {"type": "function_call_output", "output": other},
        {"type": "additional_tools", "tools": [server | {"server_description": other}]},
    ]
    sent = bundle("openai-responses", items + open_text, "gpt-5.5")["input"]
    assert sent[: len(items)] == items
    assert other not in str(sent) and sent[-1]["tools"][0]["authorization"] == SECRET


@pytest.mark.parametrize("gateway", [False, True])
def test_a_new_rule_leaves_an_open_gemini_turn_signed(bundle, workspace, gateway):
    (workspace / "plan.py").write_text(source("plan"))
    items = [user("Start."), *read("plan"), *read("other")]
    for message in items[1::2]:
        if gateway:
            detail = {"type": "reasoning.encrypted", "format": "google-gemini-v1"}
            message["reasoning_details"] = [detail | {"data": noise(40)}]
        else:
            message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": noise(40)}}
    assert bundle("openai-chat", items, "gemini-3-pro")["messages"] == items
    (workspace / ".ctxsieveignore").write_text("plan.py\n")
    sent = bundle("openai-chat", items, "gemini-3-pro")
    assert fault(sent, "openai-chat") is None
    assert source("plan")[:30] not in str(sent) and "skip_thought" in str(sent)
