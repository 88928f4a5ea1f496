"""Wrapped clients that log in to a cloud, and SDKs that are built on the older `httpx`."""

import httpx
from anthropic import AsyncAnthropicBedrock, AsyncAnthropicVertex

from ctxsieve.client import AsyncClient
from ctxsieve.proxy.scripted import Turn
from tests.fakes import fake_secret
from tests.proxy import clouds
from tests.proxy.strict import StrictProvider, traffic

SECRET = fake_secret()
MESSAGES = [{"role": "user", "content": f"Is {SECRET} valid?"}]


async def test_bedrock_is_signed_again_and_vertex_keeps_its_token(workspace, monkeypatch):
    for name, value in (clouds.KEYS | clouds.NO_METADATA).items():
        monkeypatch.setenv(name, value)
    provider = clouds.CloudProvider(lambda received: Turn("Done."))
    async with provider.serving() as url, AsyncClient() as sieve:
        bedrock = AsyncAnthropicBedrock(base_url=url, aws_region="eu-west-1")
        vertex = AsyncAnthropicVertex(
            base_url=f"{url}/v1", region="us-east5", project_id="quay", access_token=clouds.BEARER
        )
        for sdk, model in ((bedrock, clouds.CLAUDE), (vertex, "claude-sonnet-4-5@20250929")):
            messages = sieve.wrap(sdk).messages
            async with messages.stream(model=model, max_tokens=9, messages=MESSAGES) as stream:
                assert await stream.get_final_text() == "Done."
    assert provider.signers == [(clouds.KEY_ID, "eu-west-1")] and not provider.faults
    assert SECRET not in traffic(provider)


class OlderSdk:
    def __init__(self, http_client):
        self._client = http_client

    def with_options(self, http_client):
        return OlderSdk(http_client)


async def test_an_sdk_on_httpx_gets_an_httpx_client_with_its_own_headers(workspace):
    provider = StrictProvider(lambda received: Turn("Done."))
    async with provider.serving() as url, AsyncClient() as sieve:
        http = sieve.wrap(OlderSdk(httpx.AsyncClient(headers={"X-Team": "quay"})))._client
        reply = await http.post(f"{url}/v1/chat/completions", json={"messages": MESSAGES})
    assert isinstance(http, httpx.AsyncClient) and "Done." in reply.text
    assert "quay" in traffic(provider) and SECRET not in traffic(provider)
