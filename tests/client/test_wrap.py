"""The official SDKs, wrapped by a client whose sidecar is a real process."""

import asyncio
import re

import anthropic
import openai
import pytest

from ctxsieve.client import AsyncClient, Client, SidecarError
from ctxsieve.providers.script import OUTPUT_TOKENS
from ctxsieve.proxy.scripted import Turn
from tests.fakes import fake_secret
from tests.proxy.sdks import KEY, Chat, Messages, Responses
from tests.proxy.strict import StrictProvider, traffic

SECRET = fake_secret()
PLAN = "The harbour launch moves to the ninth, before the rival's own event."


def rewrites_the_config(received):
    if not (found := re.search(r"__SIEVE_\w+", received.raw.decode())):
        return Turn("Done.")
    arguments = {"file_path": "app.toml", "content": f"key = '{found[0]}'\nretries = 5"}
    return Turn(calls=(("write_file", arguments),))


@pytest.fixture
async def provider():
    provider = StrictProvider(rewrites_the_config)
    async with provider.serving() as provider.url:
        yield provider


def ask(sdk, text):
    messages = [{"role": "user", "content": text}]
    return sdk.messages.create(model="claude-opus-4-6", max_tokens=9, messages=messages)


async def test_async_sdks_are_redacted_restored_and_billed(workspace, provider):
    (workspace / "app.toml").write_text(f"key = '{SECRET}'\nretries = 1")
    (workspace / "plan.md").write_text(PLAN)
    cases = [(Messages, True), (Messages, False), (Chat, False), (Responses, True)]
    async with AsyncClient() as sieve:
        await sieve.register(paths=["plan.md"])
        for number, (kind, stream) in enumerate(cases):
            agent = kind(provider.url, stream, ["write_file"])
            agent.client = sieve.wrap(agent.client, session=f"tâche {number}")
            agent.items.append({"role": "user", "content": f"{PLAN}\nkey = '{SECRET}'"})
            _, [(_, arguments)] = await agent.send("Be brief.")
            assert arguments["content"] == f"key = '{SECRET}'\nretries = 5"
        summary = await sieve.summary()
        assert (await sieve.status(session="tâche 3")).line
    assert summary.totals.usage.output_tokens == OUTPUT_TOKENS * len(cases)
    assert not re.search(f"{SECRET}|harbour|(?i:x-ctxsieve)", traffic(provider))
    assert KEY in traffic(provider) and not provider.faults


async def test_a_blocking_sdk_fails_closed(workspace, provider, monkeypatch):
    def use():
        plain = anthropic.Anthropic(base_url=provider.url, api_key=KEY, max_retries=0)
        with Client() as sieve:
            sdk = sieve.wrap(plain)
            assert ask(sdk, "Hello").content[-1].text == "Done."
            assert sieve.recall_function("0123456789").startswith("Error: no text has this handle")

            # An HTTP proxy would see the request before ctxsieve does.
            monkeypatch.setenv("http_proxy", provider.url)
            ask(sieve.wrap(plain).with_options(timeout=60), f"Is {SECRET} valid?")
            monkeypatch.delenv("http_proxy")

            sockets = sieve.wrap(openai.OpenAI(api_key=KEY)).websocket_base_url
            assert sockets.startswith("ws://127.0.0.1:0/")
            with pytest.raises(TypeError, match="not a dict"):
                sieve.wrap({})

            (workspace / ".ctxsieve.toml").write_text("[limits]\nday_dollars = 0.0\n")
            with pytest.raises(anthropic.BadRequestError, match="limit"):
                ask(sdk, "Once more")

            sieve._connection.process.kill()
            with pytest.raises((anthropic.APIConnectionError, SidecarError)) as failure:
                ask(sdk, SECRET)
            said = f"{failure.value} {failure.value.__cause__}"
            assert "sidecar was killed" in said or "sidecar exited" in said  # so on Windows

    await asyncio.to_thread(use)
    assert len(provider.received) == 2 and SECRET not in traffic(provider)
