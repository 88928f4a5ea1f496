import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue

import pytest
from anthropic.types import TextBlock
from anthropic.types.tool_param import ToolParam
from openai.types.chat import ChatCompletionFunctionTool
from openai.types.responses import FunctionTool
from pydantic import TypeAdapter

from ctxsieve.actions import Verb, action_of
from ctxsieve.client import (
    RECALL_TOOL,
    AsyncClient,
    Client,
    RequestError,
    SidecarError,
    recall_tool,
)
from ctxsieve.client.named import Named
from ctxsieve.transcript import Kind, Part
from ctxsieve_protocol import ErrorCode, Method
from ctxsieve_protocol.base import Model
from ctxsieve_protocol.session import SEARCH, SearchParams
from tests.fakes import fake_secret

PUPPET = [sys.executable, str(Path(__file__).parents[1] / "lsp" / "puppet.py")]
LOG = "".join(f"tests/test_a.py::test_case_{n} PASSED\n" for n in range(500))


class Seen(Model):
    finished: list[str]


ORDER = Method(SEARCH.name, SearchParams, Seen, "Tells the puppet what to do.")
ENDLESS, NEXT = (SearchParams(query=query, session="s") for query in ("wait never", "next"))


def run_with(output):
    function = {"name": "bash", "arguments": '{"command": "pytest -v"}'}
    return {
        "messages": [
            {"role": "user", "content": "Run the tests."},
            {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]},
            {"role": "tool", "tool_call_id": "1", "content": output},
        ]
    }


def test_bundle_then_recall_after_a_restart(workspace):
    secret = fake_secret()
    with Client() as sieve:
        bundle = sieve.bundle(session="s", format="openai-chat", request=run_with(LOG + secret))
    assert secret not in json.dumps(bundle.request)
    assert bundle.report.tokens.after < bundle.report.tokens.before / 5
    handle = bundle.report.cuts[0].handle

    with Client(workspace) as sieve:

        def answer(arguments):
            return sieve.answer_recall(arguments, session="s")

        assert answer({"handle": handle, "start": None, "pattern": "", "end": 0}).startswith(LOG)
        line = "tests/test_a.py::test_case_7 PASSED"
        assert answer(json.dumps({"handle": handle, "start": 8, "end": 8})).strip() == line
        assert line in answer({"query": "test_case_7"})
        assert answer({"query": "zebra"}) == "Nothing matches."
        for mistake in ("{", "[]", {}, {"handle": "0" * 10}, {"handle": handle, "start": -1}):
            assert answer(mistake).startswith("Error: ")


def test_threads_share_a_client_and_odd_text_survives(workspace):
    texts = [f"text {n} \ud83d " + "word " * 5000 * n for n in range(16)]
    message = {"role": "assistant", "content": [TextBlock(type="text", text="From an SDK.")]}
    with Client() as sieve, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda text: sieve.redact(text=text).text, texts)) == texts
        sent = sieve.bundle(session="s", format="anthropic", request={"messages": [message]})
        assert sent.request["messages"][0]["content"] == [{"type": "text", "text": "From an SDK."}]
        with pytest.raises(TypeError, match="keyword arguments only: text"):
            sieve.redact("text")
    with pytest.raises(SidecarError, match="the client is closed"):
        sieve.redact(text="")


def test_any_recall_is_bounded_and_pages(workspace):
    orders = [{"id": n, "state": "lost" if n == 4321 else "paid"} for n in range(9000)]
    text = json.dumps(orders)
    with Client(workspace) as sieve:
        handle = sieve.compact(text=text).handle
        first = sieve.recall(handle=handle)
        assert len(first.text) < 80_000 and first.next_page == 2
        whole = sieve.recall(handle=handle, budget=10**6)
        assert (whole.text, whole.next_page) == (text, None)
        found = sieve.answer_recall({"handle": handle, "pattern": "lost"}, session="s")
        assert found == f"1:.[4321] = {json.dumps(orders[4321])}"
        page = sieve.answer_recall({"handle": handle, "pattern": "paid", "page": 2}, session="s")
        assert len(page) < 32_000 and "ask for page 3" in page
        assert "no page 99" in sieve.answer_recall({"handle": handle, "page": 99}, session="s")


async def test_the_async_client(workspace):
    async with AsyncClient(workspace) as sieve:
        compacted, counted = await asyncio.gather(sieve.compact(text=LOG), sieve.count(text=LOG))
        assert counted.tokens > 1000
        assert await sieve.answer_recall({"handle": compacted.handle}, session="s") == LOG
        with pytest.raises(RequestError) as caught:
            await sieve.status(session="unknown")
        assert caught.value.code == ErrorCode.NOT_FOUND


def test_a_timeout_cancels_the_request(workspace):
    with Client(command=PUPPET) as sieve:
        with pytest.raises(TimeoutError):
            sieve.call(ORDER, ENDLESS, timeout=0.2)
        assert sieve.call(ORDER, NEXT, timeout=30).finished[-1] == "next"


async def test_cancelling_a_task_cancels_the_request(workspace):
    alerts = Queue()
    async with AsyncClient(command=PUPPET, on_alert=alerts.put) as sieve:
        task = asyncio.create_task(sieve.call(ORDER, ENDLESS))
        assert (await asyncio.to_thread(alerts.get, timeout=30)).code == "started"
        task.cancel()
        after = await asyncio.wait_for(sieve.call(ORDER, NEXT), 30)
        assert after.finished == ["wait never", "next"]


def test_a_dead_sidecar_fails_waiting_and_later_calls(workspace):
    with Client(command=PUPPET, on_alert=lambda _: sieve._connection.process.kill()) as sieve:
        for params in (ENDLESS, NEXT):
            with pytest.raises(SidecarError, match=r"the sidecar (was killed|exited)"):
                sieve.call(ORDER, params, timeout=30)


def answering(result):
    body = json.dumps({"id": 1, "result": result})
    return [sys.executable, "-c", f"print('Content-Length: {len(body)}\\n\\n{body}')"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workspace": "missing"}, "the workspace folder does not exist"),
        ({"command": ["./missing"]}, "could not be started"),
        ({"command": [sys.executable, "-c", "exit('no luck')"]}, "status 1\nno luck"),
        ({"command": answering({})}, "not its protocol"),
        (
            {
                "command": answering(
                    {"capabilities": {"experimental": {"ctxsieve": {"wireVersion": 99}}}}
                )
            },
            "wire version 99",
        ),
    ],
)
def test_a_failed_start_names_its_cause(workspace, options, cause):
    with pytest.raises(SidecarError, match=cause), Client(**options):
        pass


def test_the_client_loads_no_engine_and_no_code_from_the_workspace(workspace):
    (workspace / "ctxsieve.py").write_text("raise SystemExit(9)")
    script = (
        "import sys; from ctxsieve.client import Client; Client().count(text='');"
        "print({name.split('.')[1] for name in sys.modules if name.startswith('ctxsieve.')})"
    )
    done = subprocess.run([sys.executable, "-I", "-c", script], capture_output=True, timeout=60)
    assert (done.stdout.strip(), done.stderr) == (b"{'client'}", b"")


def test_named_methods_agree_with_the_wire():
    named = {k: v for k, v in vars(Client.__base__).items() if isinstance(v, Named)}
    assert "bundle" in named
    for name, entry in named.items():
        assert entry._params is entry._method.params
        assert entry._method.name.split("/")[2] == name.split("_")[0]


def test_the_recall_tool_fits_each_sdk():
    anthropic = recall_tool("anthropic")
    assert TypeAdapter(ToolParam).validate_python(anthropic) == anthropic
    chat = ChatCompletionFunctionTool.model_validate(recall_tool("openai-chat"))
    responses = FunctionTool.model_validate(recall_tool("openai-responses"))
    assert chat.function.name == responses.name == RECALL_TOOL
    assert action_of(Part(Kind.CALL, "{}", tool=RECALL_TOOL)).verb is Verb.RECALL
