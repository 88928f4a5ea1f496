"""Gemini's routes. tests/real_sdks and tests/real_agents try them with Google's own clients."""

import json

import pytest

from ctxsieve.proxy.scripted import Turn
from tests.fakes import fake_secret
from tests.proxy.strict import traffic

SECRET, MODEL, PROJECT = fake_secret(), "gemini-3.1-pro-preview", "quay-works-481907"
VERTEX = f"/v1/projects/{PROJECT}/locations/global/publishers/google/models/{MODEL}"


def asking(text):
    return {"contents": [{"role": "user", "parts": [{"text": text}]}]}


def wrapped(request):
    return {"model": MODEL, "project": PROJECT, "user_prompt_id": SECRET, "request": request}


@pytest.fixture(autouse=True)
def project_in_an_env_file(workspace):
    (workspace / ".env").write_text(f"GOOGLE_CLOUD_PROJECT={PROJECT}\n")


@pytest.mark.parametrize(
    ("path", "wrap"),
    [
        (f"/v1beta/models/{MODEL}:generateContent", dict),
        (f"{VERTEX}:streamGenerateContent?alt=sse", dict),
        ("/v1internal:generateContent", wrapped),
        ("/v1internal:streamGenerateContent?alt=sse", wrapped),
    ],
)
async def test_each_route_is_redacted_restored_and_billed(
    path, wrap, http, provider, service, workspace
):
    def echo(received):
        [said] = received.body.get("request", received.body)["contents"][0]["parts"]
        folder, key = said["text"].split()
        return Turn(f"See {folder}", (("write_file", {"path": "app.yaml", "content": key}),))

    (workspace / "app.yaml").write_text(SECRET)
    provider.turns.append(echo)
    reply = await (await http.post(path, json=wrap(asking(f"{workspace} {SECRET}")))).text()
    chunks = [json.loads(line.removeprefix("data: ")) for line in reply.splitlines() if line]
    candidates = [chunk.get("response", chunk)["candidates"][0] for chunk in chunks]
    assert all(it["content"]["parts"] for it in candidates)
    *texts, made = [part for it in candidates for part in it["content"]["parts"]]
    assert "".join(part["text"] for part in texts) == f"See {workspace}"
    assert made["functionCall"]["args"]["content"] == SECRET and made["thoughtSignature"]
    [received] = provider.received
    assert SECRET not in traffic(provider) and provider.faults == []
    assert received.path == path and received.body.get("project", PROJECT) == PROJECT
    [session] = service.ledger.sessions()
    assert session.totals.spent == pytest.approx((200 * 2 + 1000 * 0.2 + 50 * 12) / 1e6)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (f"/v1beta/models/{MODEL}:countTokens", asking),
        (
            f"/v1beta/models/{MODEL}:countTokens",
            lambda text: {"generateContentRequest": {"model": f"models/{MODEL}"} | asking(text)},
        ),
        ("/v1internal:countTokens", lambda text: {"request": {"model": MODEL} | asking(text)}),
        ("/v1beta/cachedContents", lambda text: {"model": MODEL} | asking(text)),
        (
            "/v1internal:loadCodeAssist",
            lambda text: {"cloudaicompanionProject": PROJECT, "x": text},
        ),
    ],
)
async def test_other_requests_keep_their_form(path, body, http, provider, service):
    assert (await http.post(path, json=body(SECRET))).status == 200
    placeholder = service.guard.snapshot().text(SECRET).text
    assert provider.received[0].body == body(placeholder)


async def test_a_malformed_request_is_refused_in_googles_form(http, provider):
    reply = await http.post(f"/v1beta/models/{MODEL}:generateContent", json={"contents": [SECRET]})
    error = (await reply.json())["error"]
    assert (error["code"], error["status"]) == (400, "INVALID_ARGUMENT")
    assert "request.contents[0] must be an object" in error["message"] and not provider.received
