"""What is particular to Gemini's format. The tests beside this one cover all formats."""

import base64
import json
from functools import partial

import pytest

from ctxsieve import providers
from ctxsieve.cost.prices import Usage
from ctxsieve.errors import InputError
from tests.fakes import fake_secret, noise
from tests.inprocess import InProcess
from tests.proxy.gemini_rules import STAND_IN, each, fault, results
from tests.runs import log, source

SECRET, MODEL = fake_secret(), "gemini-3.1-pro-preview"
ASKED = {"role": "user", "parts": [{"text": "Go."}]}


def call(tool, id=None, **args):
    return {"functionCall": {"name": tool, "args": args} | ({"id": id} if id else {})}


def result(tool, response, id=None, **more):
    named = {"name": tool} | ({"id": id} if id else {})
    return {"functionResponse": named | {"response": response} | more}


def step(calls, answers):
    signed = calls[0] | {"thoughtSignature": noise(40, seed=json.dumps(calls))}
    return [{"role": "model", "parts": [signed, *calls[1:]]}, {"role": "user", "parts": answers}]


@pytest.fixture
def sidecar(workspace):
    (workspace / ".ctxsieveignore").write_text("pay.txt\npay.png\n")
    (workspace / "pay.txt").write_text("7\n")
    return InProcess(workspace)


@pytest.fixture
def bundle(sidecar):
    def bundled(*contents, **params):
        request = {"model": MODEL, "contents": [ASKED, *contents]}
        params |= {"session": "s", "format": "gemini", "request": request}
        sent = sidecar.call("ctxsieve/context/bundle", **params)["request"]
        assert fault(sent, "") is None
        return sent

    return bundled


@pytest.mark.parametrize(
    ("called", "answered", "order"),
    [((None, None), (None, None), 1), ("ab", "ab", -1), ((None, None), "ab", 1), ("ab", "xy", 1)],
)
def test_a_result_is_judged_by_its_own_call(bundle, called, answered, order):
    paths, texts = ("open.txt", "pay.txt"), ("shown", "7")
    calls = [call("read_file", id, path=it) for id, it in zip(called, paths, strict=True)]
    answers = [result("read_file", {"output": t}, i) for i, t in zip(answered, texts, strict=True)]
    shown, withheld = results(bundle(*step(calls, answers[::order])))[::order]
    assert shown == "shown" and "withheld" in withheld


def test_calls_that_came_in_chunks_of_their_own_are_told_apart(bundle):
    calls = [call("read_file", path=name) for name in ("pay.txt", "open.txt")]
    made, answered = step(calls, [result("read_file", {"output": it}) for it in ("7", "shown")])
    chunks = [made | {"parts": [part]} for part in made["parts"]]
    for _ in range(2):  # the second time, they are parsed already
        withheld, shown = results(bundle(*chunks, answered))
        assert shown == "shown" and "withheld" in withheld


def test_snake_case_and_single_objects_are_read_like_the_usual_spelling(sidecar):
    request = {
        "system_instruction": {"parts": {"text": SECRET}},
        "contents": [
            {"parts": {"text": SECRET}},
            {
                "role": "model",
                "parts": {"function_call": {"name": "read", "args": {"path": "pay.txt"}}},
            },
            {"parts": {"function_response": {"name": "read", "response": {"total": 7654}}}},
        ],
    }
    sent = sidecar.call("ctxsieve/context/bundle", session="s", format="gemini", request=request)
    text = json.dumps(sent["request"])
    assert SECRET not in text and "7654" not in text and "withheld" in text


def test_a_structured_result_stays_an_object(bundle):
    rows = {"rows": [{"id": n, "state": "fine"} for n in range(900)], "token": SECRET}
    answers = [result("query", rows), result("query", {"token": SECRET, "left": 3})]
    sent = bundle(*step([call("query", q=1), call("query", q=2)], answers))
    cut, masked = (it["response"] for it in each(sent["contents"][-1], "functionResponse"))
    assert "recall" in json.dumps(cut) and SECRET not in json.dumps(sent)
    assert masked["left"] == 3 and masked["token"].startswith("__SIEVE_")


@pytest.mark.parametrize("nested", [True, False])
def test_a_private_image_in_a_result_is_withheld(bundle, nested):
    data = base64.b64encode(b"\x89PNG\0" + noise(60).encode()).decode()
    image, said = {"inlineData": {"mimeType": "image/png", "data": data}}, {"output": "An image."}
    answers = [result("read", said, parts=[image])] if nested else [result("read", said), image]
    assert data not in json.dumps(bundle(*step([call("read", path="pay.png")], answers)))


def test_a_new_rule_leaves_an_open_turn_signed(bundle, workspace):
    steps = []
    for name in ("first", "second", "third"):
        (workspace / f"{name}.py").write_text(text := source(name, 8))
        steps += step([call("read", path=f"{name}.py")], [result("read", {"output": text})])
    assert bundle(*steps)["contents"][1:] == steps
    (workspace / ".ctxsieveignore").write_text("second.py\n")
    sent = bundle(*steps)["contents"]
    assert sent[1:3] == steps[:2] and "second_" not in json.dumps(sent)
    assert each(sent[5], "thoughtSignature") == [STAND_IN]


def test_a_long_turn_is_folded_and_its_newest_step_keeps_its_signature(bundle):
    steps = []
    for n in range(12):
        output = source(f"s{n}") + log(f"w{n}", 5)
        steps += step([call("bash", command=f"./run {n}")], [result("bash", {"output": output})])
    sent = bundle(*steps, budget=2500)["contents"]
    assert len(sent) < len(steps) and sent[-2] == steps[-2]


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_reply_gets_its_secrets_and_paths_back(sidecar, bundle, workspace, wrapped):
    (workspace / "app.yaml").write_text(line := f"key: {SECRET}")
    [shown, folder] = each(
        bundle({"parts": [{"text": line}, {"text": str(workspace)}]})["contents"][1], "text"
    )

    def reply(text, content):
        parts = [{"text": f"cd {text}"}, call("write_file", path="app.yaml", content=content)]
        inner = {"candidates": [{"content": {"role": "model", "parts": parts}}]}
        return {"response": inner} if wrapped else inner

    restore = partial(sidecar.call, "ctxsieve/reply/restore", session="s", format="gemini")
    assert (shown, folder) != (line, str(workspace))
    assert restore(reply=reply(folder, shown))["reply"] == reply(workspace, line)
    blocked = {"promptFeedback": {"blockReason": "SAFETY"}}
    assert restore(reply=blocked)["reply"] == blocked


async def streamed(data):
    async def reveal(part):
        return part.with_text(part.text.replace("HIDDEN", "shown"))

    buffer = providers.stream_buffer("gemini", reveal)
    events = [it for byte in data for it in buffer.parser.feed(bytes([byte]))]
    return b"".join([await buffer.feed(event) for event in events + buffer.parser.close()])


def chunk(part):
    return {"candidates": [{"content": {"role": "model", "parts": [part]}}]}


async def test_a_stream_that_is_one_json_list_is_restored_too():
    data = json.dumps([chunk({"text": "Hi"}), chunk(call("write", text="HIDDEN"))], indent=1)
    spaced = data.replace("\n", "\n\n").encode()
    assert json.loads(await streamed(spaced)) == json.loads(data.replace("HIDDEN", "shown"))
    with pytest.raises(InputError, match="broke off"):
        await streamed(spaced[:-9])


async def test_a_call_in_pieces_never_reaches_the_agent():
    piece = {"functionCall": {"name": "write", "willContinue": True}}
    with pytest.raises(InputError, match="streamFunctionCallArguments"):
        await streamed(f"data: {json.dumps(chunk(piece))}\n\n".encode())


@pytest.mark.parametrize(
    ("said", "tier"),
    [
        ({}, None),
        ({"trafficType": "ON_DEMAND"}, "standard"),
        ({"trafficType": "ON_DEMAND_FLEX"}, "flex"),
        ({"serviceTier": "priority"}, "priority"),
    ],
)
def test_thoughts_are_output_and_cached_tokens_are_not_counted_twice(said, tier):
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 900} | said
    usage |= {"toolUsePromptTokenCount": 5, "candidatesTokenCount": 20, "thoughtsTokenCount": 30}
    charges = providers.PROVIDERS["gemini"].charges({}, {"usageMetadata": usage})
    assert charges[:2] == (Usage(105, 900, 0, 0, 50), tier)
