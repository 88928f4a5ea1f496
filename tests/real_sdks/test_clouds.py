"""Anthropic's clients for Bedrock and Vertex, boto3, and OpenAI's embeddings, through the proxy."""

import asyncio
import json
import os
import re
import sys
from contextlib import aclosing

import anthropic
import boto3
import openai
import pytest
from botocore.exceptions import ClientError

from ctxsieve.client import Client
from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.scripted import Turn
from ctxsieve.proxy.server import Proxy
from tests.fakes import fake_secret
from tests.proxy import clouds
from tests.proxy.clouds import BEARER, CLAUDE, KEY_ID, KEYS, NO_METADATA, CloudProvider
from tests.proxy.strict import traffic

SECRET = fake_secret()
MESSAGES = [{"role": "user", "content": f"Log in with {SECRET}"}]
PROFILE = f"arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.{CLAUDE}"
CLIENTS = {
    "signed": lambda url: anthropic.AsyncAnthropicBedrock(base_url=url),
    "key": lambda url: anthropic.AsyncAnthropicBedrock(base_url=url, api_key=BEARER),
    "vertex": lambda url: anthropic.AsyncAnthropicVertex(
        base_url=f"{url}/v1", region="us-east5", project_id="harbour-prod", access_token=BEARER
    ),
}
EACH = pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("signed", CLAUDE),
        ("signed", PROFILE),
        ("key", CLAUDE),
        ("vertex", "claude-opus-4-5@20251101"),
    ],
)


def logs_in(received):
    placeholder = re.search(r"__SIEVE\w+__", received.raw.decode())[0]
    return Turn("On it.", (("bash", {"command": f"GH_TOKEN={placeholder} gh auth status"}),))


@pytest.fixture(autouse=True)
def made_up_keys(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in (KEYS | NO_METADATA | {"AWS_REGION": "eu-west-1"}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
async def provider():
    provider = CloudProvider(logs_in)
    async with provider.serving() as provider.url:
        yield provider
    assert provider.faults == [] and SECRET not in traffic(provider)


@pytest.fixture
async def address(workspace, provider):
    async with aclosing(Proxy(open_engine([workspace]), print)) as proxy:
        yield await proxy.listen(Upstream(provider.url))


@EACH
async def test_a_reply_a_stream_and_a_count(kind, model, address, provider):
    async with CLIENTS[kind](address) as client:
        whole = await client.messages.create(model=model, max_tokens=99, messages=MESSAGES)
        async with client.messages.stream(model=model, max_tokens=99, messages=MESSAGES) as stream:
            streamed = await stream.get_final_message()
        count = await client.messages.count_tokens(model=model, messages=MESSAGES)
    for message in (whole, streamed):
        assert message.content[-1].input == {"command": f"GH_TOKEN={SECRET} gh auth status"}
        assert message.usage.output_tokens == 50
    last = provider.received[-1]
    assert count.input_tokens == 200
    assert "__SIEVE" in str(last.body if kind == "vertex" else clouds.counted(last))
    assert provider.signers == [(KEY_ID, "eu-west-1")] * (3 if kind == "signed" else 0)


@EACH
async def test_a_refusal_is_the_sdks_own_error(kind, model, workspace, address):
    (workspace / ".ctxsieve.toml").write_text("[broken")
    async with CLIENTS[kind](address) as client:
        with pytest.raises(anthropic.BadRequestError, match="not valid TOML"):
            await client.messages.create(model=model, max_tokens=99, messages=MESSAGES, stream=True)


async def test_boto3_streams_embeds_and_is_refused_a_conversation_of_another_form(
    address, provider
):
    client = boto3.client("bedrock-runtime", "eu-west-1", endpoint_url=address)
    body = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 99, "messages": MESSAGES}

    def use():
        reply = client.invoke_model_with_response_stream(modelId=PROFILE, body=json.dumps(body))
        assert SECRET.encode() in b"".join(event["chunk"]["bytes"] for event in reply["body"])
        text = json.dumps({"inputText": SECRET})
        client.invoke_model(modelId="amazon.titan-embed-text-v2:0", body=text)
        with pytest.raises(ClientError, match=r"ValidationException.*cannot be inspected"):
            client.converse(
                modelId=CLAUDE, messages=[{"role": "user", "content": [{"text": SECRET}]}]
            )

    await asyncio.to_thread(use)
    assert len(provider.signers) == 2


async def test_embeddings(address, provider):
    async with openai.AsyncOpenAI(base_url=f"{address}/v1", api_key=BEARER) as client:
        embeddings = client.embeddings.with_raw_response
        await embeddings.create(model="text-embedding-3-small", input=[f"key {SECRET}"])
        with pytest.raises(openai.BadRequestError, match="token numbers"):
            await embeddings.create(model="text-embedding-3-small", input=[[9906, 1917]])
    [received] = provider.received
    assert received.body["input"][0].startswith("key __SIEVE")


async def test_run_redirects_a_program_that_sets_no_address(workspace, provider):
    program = f"""
import anthropic
vertex = anthropic.AnthropicVertex(region="eu", project_id="harbour-prod", access_token={BEARER!r})
for client, model in (anthropic.AnthropicBedrock(), {CLAUDE!r}), (vertex, "claude-opus-4-6"):
    assert client.base_url.host == "127.0.0.1"
    reply = client.messages.create(model=model, max_tokens=99, messages={MESSAGES!r})
    print(reply.content[-1].input)
"""
    own = ("HOME", "CTXSIEVE_", "AWS_", "METADATA_", "TIKTOKEN_", "PATH")
    environ = {name: value for name, value in os.environ.items() if name.startswith(own)}
    command = ["ctxsieve", "run", "--upstream", provider.url, "--", sys.executable]
    process = await asyncio.create_subprocess_exec(
        *command, "-c", program, env=environ, stdout=asyncio.subprocess.PIPE
    )
    assert (await process.communicate())[0].decode().count(SECRET) == 2
    assert provider.signers == [(KEY_ID, "eu-west-1")]


async def test_a_wrapped_client_is_signed_for(workspace, provider):
    def use():
        with Client() as sieve:
            claude = sieve.wrap(anthropic.AnthropicBedrock(base_url=provider.url))
            return claude.messages.create(model=CLAUDE, max_tokens=99, messages=MESSAGES)

    assert SECRET in (await asyncio.to_thread(use)).content[-1].input["command"]
    assert provider.signers == [(KEY_ID, "eu-west-1")]
