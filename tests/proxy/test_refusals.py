import json

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.providers.openai_responses import PROVIDER as RESPONSES
from ctxsieve.providers.refusals import as_the_model_wrote, stand_in
from ctxsieve.providers.sse import Parser, frame
from ctxsieve.text.markers import marker
from ctxsieve.transcript import Kind, Part

CUT = marker("cut 40 lines", "0123456789")


def step(text, output):
    call = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": text}
    return [call, {"type": "custom_tool_call_output", "call_id": "c", "output": output}]


@given(st.text(), st.text("a $`'\"\\\n"))
def test_a_stand_in_is_inert_and_can_be_undone(arguments, reason):
    text = stand_in(RESPONSES, Part(Kind.CALL, arguments, "c", "exec"), reason)
    assert not set(text) & set("$`\n") and json.loads(text)["error"].startswith(reason)
    undone = as_the_model_wrote("openai-responses", {"input": step(text, "SyntaxError")})
    assert undone == {"input": step(arguments, f"{reason} Nothing was changed.")}


def test_a_later_call_that_reuses_the_id_or_quotes_a_stand_in_is_left_alone():
    text = stand_in(RESPONSES, Part(Kind.CALL, "a", "c", "exec"), "No.")
    later = step(json.dumps({"content": text}), "Written.")
    undone = as_the_model_wrote("openai-responses", {"input": step(text, "Error") + later})
    assert undone["input"][2:] == later


@pytest.mark.parametrize(
    ("kind", "field", "arguments"),
    [
        ("shell_call", "action", {"commands": [f"echo '{CUT}' > a.py"]}),
        ("local_shell_call", "action", {"command": ["bash", "-c", f"echo '{CUT}' > a.py"]}),
        ("apply_patch_call", "operation", {"type": "create_file", "path": "a.py", "diff": CUT}),
    ],
)
async def test_a_built_in_tool_fails_in_its_own_shape(kind, field, arguments, http, provider):
    call = {"type": kind, "call_id": "c", field: arguments}

    async def answer(*_):
        return web.json_response({"id": "r", "output": [call]})

    provider.answer = answer
    reply = await (await http.post("/v1/responses", json={"input": "Go"})).json()
    (stopped,) = reply["output"]
    assert stopped[field].keys() >= arguments.keys()
    kept = {name: stopped[field][name] for name in arguments}  # as a typed client sends it back
    assert "a.py" not in json.dumps(kept)
    sent = [stopped | {field: kept}]
    assert as_the_model_wrote("openai-responses", {"input": sent})["input"] == [call]


async def test_a_call_cut_off_by_the_token_limit_is_checked_too(http, provider):
    block = {"type": "tool_use", "id": "c", "name": "Write", "input": {}}
    delta = {"type": "input_json_delta", "partial_json": f'{{"path": "a", "content": "{CUT}", "mo'}
    events = [
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
    ]

    async def answer(*_):
        return web.Response(body=b"".join(map(frame, events)), content_type="text/event-stream")

    provider.answer = answer
    response = await http.post("/v1/messages", json={"messages": [], "stream": True})
    _, piece, _ = Parser().feed(await response.read())
    assert json.loads(piece.data["delta"]["partial_json"]).keys() == {"error", "call"}
