"""The wire, as Google's own SDK writes and reads it."""

import asyncio
import re
from contextlib import aclosing

import pytest
from google import genai
from google.genai import errors, types
from google.oauth2.credentials import Credentials

from ctxsieve.client import Client
from ctxsieve.client.tool import RECALL_TOOL, recall_tool
from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.scripted import Turn
from ctxsieve.proxy.server import Proxy
from ctxsieve.service import Service
from ctxsieve_protocol.context import RECALL, RecallParams
from tests.fakes import fake_secret, noise
from tests.proxy.strict import StrictProvider, results, traffic
from tests.runs import log

MODEL, PROJECT = "gemini-3.1-pro-preview", "quay-works-481907"
SECRET, LOGIN = fake_secret(), "made-up-" + noise(24, seed="login")
PLAN = "The harbour launch moves to the ninth of March, before the rival's own event.\n"
CONFIG = f"api_key: {SECRET}\nretries: 1\n"


def model(received):
    seen = results(received.body)
    if not seen:
        reads = (("read_file", {"path": name}) for name in ("notes/plan.md", "config.yaml"))
        return Turn("Reading.", (*reads, ("run_command", {"command": "./serve"})))
    if len(seen) == 3:
        write = "write_file", {"path": "config.yaml", "content": seen[1].replace(": 1", ": 5")}
        handle = re.search(r"recall (\w+)\]", seen[2])[1]
        return Turn(calls=(write, (RECALL_TOOL, {"handle": handle, "pattern": "request 137 "})))
    return Turn(f"All done in {re.search(r'/ws-[0-9a-f]+', received.raw.decode())[0]}.")


@pytest.fixture
async def provider():
    provider = StrictProvider(lambda received: provider.model(received))
    provider.model = model
    async with provider.serving() as provider.url:
        yield provider


@pytest.fixture(params=["key", "vertex"])
async def client(request, workspace, provider):
    (workspace / ".env").write_text(f"GOOGLE_CLOUD_PROJECT={PROJECT}\nGEMINI_MODEL={MODEL}\n")
    (workspace / ".ctxsieveignore").write_text("notes/\n")
    (workspace / "notes").mkdir()
    (workspace / "notes/plan.md").write_text(PLAN)
    (workspace / "config.yaml").write_text(CONFIG)
    login = {"api_key": LOGIN}
    if request.param == "vertex":
        login = {"vertexai": True, "project": PROJECT, "location": "europe-west4"}
        login["credentials"] = Credentials(LOGIN)
    async with aclosing(Proxy(open_engine([workspace]), print)) as proxy:
        options = {"base_url": await proxy.listen(Upstream(provider.url))}
        async with genai.Client(**login, http_options=options).aio as opened:
            yield opened


def tools_in(workspace):
    def read_file(path: str) -> str:
        return (workspace / path).read_text()

    def write_file(path: str, content: str) -> dict:
        return {"written": (workspace / path).write_text(content)}

    def run_command(command: str) -> str:
        return log("worker", 700)

    def ctxsieve_recall(handle: str, pattern: str) -> str:
        return Service([workspace]).call(RECALL, RecallParams(handle=handle, pattern=pattern)).text

    return [read_file, write_file, run_command, ctxsieve_recall]


@pytest.mark.parametrize("streams", [False, True])
async def test_a_whole_task(client, provider, workspace, streams):
    config = {"tools": tools_in(workspace), "system_instruction": f"Use {SECRET} in {workspace}"}
    chat = client.chats.create(model=MODEL, config=config)
    if streams:
        replies = [chunk async for chunk in await chat.send_message_stream("Raise the retries.")]
    else:
        replies = [await chat.send_message("Raise the retries.")]

    assert provider.faults == []
    assert "".join(reply.text or "" for reply in replies).endswith(f"All done in {workspace}.")
    assert chat.get_history(curated=True) == chat.get_history()
    assert replies[-1].usage_metadata.total_token_count == 1250
    sent = traffic(provider)
    assert SECRET not in sent and "harbour launch" not in sent and LOGIN in sent
    assert (workspace / "config.yaml").read_text() == CONFIG.replace(": 1", ": 5")
    _, _, shown, _, recalled = results(provider.received[-1].body)
    assert len(log("worker", 700)) > 28_000 and len(shown) < 1000
    assert "request 137 " in recalled
    path = provider.received[-1].path
    assert f"/models/{MODEL}:" in path and ("/publishers/" not in path or f"/{PROJECT}/" in path)


async def test_a_count_is_of_the_redacted_request(client, provider):
    counted = await client.models.count_tokens(model=MODEL, contents=f"Is {SECRET} valid?")
    assert counted.total_tokens == 200
    assert SECRET not in traffic(provider) and "valid?" in traffic(provider)


async def test_a_private_attachment_is_withheld(client, provider):
    provider.model = lambda received: Turn("Fine.")
    attached = types.Part.from_bytes(data=PLAN.encode(), mime_type="text/markdown")
    await client.models.generate_content(model=MODEL, contents=["Sum it up.", attached])
    [_, stand_in] = provider.received[0].body["contents"][0]["parts"]
    assert "withheld" in stand_in["text"] and list(stand_in) == ["text"]


async def test_our_own_errors_are_the_sdks(client, provider, workspace):
    (workspace / ".ctxsieve.toml").write_text("[broken")
    with pytest.raises(errors.ClientError, match="is not valid TOML") as raised:
        await client.models.generate_content(model=MODEL, contents="Hello")
    assert (raised.value.code, raised.value.status) == (400, "INVALID_ARGUMENT")
    assert provider.received == []


async def test_the_recipe_with_a_sidecar(provider, workspace):
    def run_command(command: str) -> str:
        return f"{log('worker', 700)}\nerror: bad key {SECRET}"

    def script(received):
        seen = results(received.body)
        if len(seen) != 1:
            return Turn(seen[-1]) if seen else Turn(calls=(("run_command", {"command": "./go"}),))
        handle = re.search(r"recall (\w+)\]", seen[0])[1]
        return Turn(calls=((RECALL_TOOL, {"handle": handle, "pattern": "request 137 "}),))

    def ask():
        with Client() as sieve:
            options = {
                "base_url": provider.url,
                "httpx_client": sieve.http_client(),
                "httpx_async_client": sieve.async_http_client(),
            }
            with genai.Client(api_key=LOGIN, http_options=options) as sdk:
                config = {"tools": [run_command, sieve.recall_function]}
                asyncio.run(sdk.aio.models.generate_content(model=MODEL, contents=f"Use {SECRET}"))
                return sdk.chats.create(model=MODEL, config=config).send_message("Go").text

    provider.model = script
    assert "request 137 " in await asyncio.to_thread(ask)
    assert SECRET not in traffic(provider) and provider.faults == []


def test_the_recall_tool_is_one_that_the_sdk_takes():
    [declared] = types.Tool.model_validate(recall_tool("gemini")).function_declarations
    assert declared.name == RECALL_TOOL
    assert declared.parameters.properties["start"].type is types.Type.INTEGER
