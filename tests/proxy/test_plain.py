"""JSON requests that hold no conversation."""

import asyncio
import base64
import gzip
import random
from contextlib import aclosing

import aiohttp
import pytest
from aiohttp import web

from ctxsieve.errors import InputError
from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.plain import check_inspectable
from ctxsieve.proxy.server import Proxy
from ctxsieve.proxy.summary import summary
from tests.fakes import fake_secret
from tests.proxy.strict import traffic

SECRET = fake_secret()
PLAN = "The harbour launch moves to the ninth of March, before the rival's own event."
MODEL = "acme/embedder-large-v7.2"


def encoded(data):
    return base64.b64encode(data).decode()


PNG = encoded(b"\x89PNG\r\n\x1a\n\0" + random.Random(1).randbytes(2_000))


def requests(text):
    content = {"role": "user", "parts": [{"text": text}]}
    return {
        "/v1/embeddings": {"model": MODEL, "input": ["a", text], "encoding_format": "base64"},
        "/v1/moderations": {"input": [{"type": "text", "text": text}]},
        "/v1/completions": {"prompt": text, "logit_bias": {"50256": -100}},
        "/v2/rerank": {"query": "launch", "documents": [text], "top_n": 3},
        "/v1beta/models/e:batchEmbedContents": {"requests": [{"content": content}]},
        "/model/amazon.titan-embed-text-v2:0/invoke": {"inputText": text, "inputImage": PNG},
        "/v1/projects/p/locations/us/publishers/google/models/e:predict": {
            "instances": [content["parts"][0]]
        },
        "/points": {"vector": [0.5, 1, 0.25] * 9, "size": [3, 4], "payload": {text: text}},
    }


async def test_they_are_redacted_and_else_unchanged(workspace, provider):
    (workspace / "plan.md").write_text(PLAN)
    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    (workspace / ".env").write_text(f"EMBEDDING_MODEL={MODEL}\n")
    async with (
        aclosing(Proxy(open_engine([workspace]), print)) as proxy,
        aiohttp.ClientSession(await proxy.listen(Upstream(provider.url))) as http,
    ):
        for text in ("Nothing to hide", f"use {SECRET}", PLAN):
            for path, body in requests(text).items():
                assert (await http.post(path, json=body)).status == 200
        assert (await http.delete("/v1/files/file-1")).status == 200
        spent, withheld = summary(proxy.metrics)
    clean = requests("Nothing to hide")
    assert {r.path: r.body for r in provider.received[: len(clean)]} == clean
    assert SECRET not in traffic(provider) and "harbour" not in traffic(provider)
    assert "not counted for 24 requests" in spent and "1 github-token" in withheld


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"input": [9906, 1917]}, "token numbers"),
        ({"input": ["a", [9906]]}, "token numbers"),
        ({"instances": [{"ids": list(range(9))}]}, "token numbers"),
        ({"input": encoded(SECRET.encode())}, "base64"),
        (
            {"input": base64.urlsafe_b64encode("Пароль: ???>>>".encode()).decode().rstrip("=")},
            "base64",
        ),
        ({"input": base64.encodebytes(PLAN.encode() * 3).decode()}, "base64"),
        ({"input": encoded(SECRET.encode("utf-16"))}, "base64"),
        ({"input": encoded(SECRET.encode("utf-16-le"))}, "base64"),
        ({"input": encoded(gzip.compress(SECRET.encode()))}, "base64"),
        ({"input": encoded(PLAN.encode("cp500") * 3)}, "base64"),
        ({"inlineData": {"data": encoded(b"\xcf\xe0\xf0\xee\xeb\xfc: 12345678")}}, "base64"),
        ({"document": {"url": "data:application/pdf;base64,JVBERi0x"}}, "base64"),
        ({"image": f"data:image/png;base64,{PNG} and {SECRET}"}, "base64"),
        (
            {"requests": [{"params": {"messages": [{"role": "user", "content": "x"}]}}]},
            "conversation",
        ),
        ({"chat_history": [{"role": "CHATBOT", "message": "x"}]}, "conversation"),
        ({"items": [{"type": "function_call_output", "output": "x"}]}, "conversation"),
        ({"events": [{"type": "user.message", "content": "x"}]}, "conversation"),
        ({"input": "x", "tools": [{"name": "bash"}]}, "conversation"),
    ],
    ids=range(18),
)
def test_what_could_hide_text_is_refused(body, cause):
    with pytest.raises(InputError, match=cause):
        check_inspectable(body)


@pytest.mark.parametrize(
    "text",
    [
        "internationalization",
        "AbstractSingletonProxyFactoryBean",
        "src/main/java/com/acme/billing/InvoiceService",
        "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "123e4567-e89b-12d3-a456-426614174000",
        "apples\npears\nplums\n" * 40,
        f"data:image/png;base64,{PNG}",
    ],
    ids=range(7),
)
def test_names_hashes_and_images_are_not_taken_for_it(text):
    check_inspectable(
        {"input": [text], "metadata": {"note": text}, "file_id": "file-Xk29dLq0Zr81bTf5Hs7Wc3"}
    )


@pytest.mark.parametrize(
    "path", ["/v1/embeddings", "/upload/v1beta/files", "/v1/realtime/sessions"]
)
async def test_nothing_of_a_refused_request_is_sent(path, http, provider):
    response = await http.post(path, json={"input": [1, 2]} if "embed" in path else {})
    assert response.status == 400 and "cannot be inspected" in await response.text()
    assert provider.received == []


async def test_a_streamed_reply_does_not_wait_for_its_end(http, provider):
    heard = asyncio.Event()

    async def answer(request, received):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"first")
        await heard.wait()
        await response.write(b"last")
        return response

    provider.answer = answer
    async with asyncio.timeout(60):
        response = await http.post("/v1/audio/speech", json={"input": "Hello"})
        assert await response.content.readexactly(5) == b"first"
    heard.set()
    assert await response.read() == b"last"
