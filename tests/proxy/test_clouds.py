"""Claude on Bedrock and on Vertex. tests/real_sdks and tests/real_agents use the real clients."""

import base64
import json
import random
import re
from contextlib import aclosing
from itertools import pairwise
from urllib.parse import quote

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from ctxsieve.errors import InputError
from ctxsieve.providers.bedrock import eventstream
from ctxsieve.providers.clouds import BEDROCK_API, VERTEX_API, aws_region
from ctxsieve.providers.upstream import Invitation, Upstream
from ctxsieve.proxy import signing
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.scripted import Turn
from ctxsieve.proxy.server import Proxy
from tests.fakes import fake_secret, noise
from tests.proxy import clouds
from tests.proxy.clouds import BEARER, CLAUDE, KEY, KEY_ID, KEYS, SESSION_TOKEN, events_in, signed
from tests.proxy.strict import traffic

SECRET = fake_secret()
ASKED = {"max_tokens": 99, "messages": [{"role": "user", "content": f"Log in with {SECRET}"}]}
BEDROCK = ASKED | {"anthropic_version": "bedrock-2023-05-31"}
VERTEX = ASKED | {"anthropic_version": "vertex-2023-10-16"}
INVOKE = f"/model/{quote(CLAUDE)}/invoke"
STREAM = f"{INVOKE}-with-response-stream"
PROJECT = "harbour-prod-48213"
MODELS = f"/v1/projects/{PROJECT}/locations/us-east5/publishers/anthropic/models"
PROFILE = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/k3x9q2m7w1zp"
LOGIN = {"Authorization": f"Bearer {BEARER}", "Session-Id": "one"}
OTHER = noise(20, seed="other"), noise(40, seed="other")


def logs_in(received):
    placeholder = re.search(r"__SIEVE\w+__", received.raw.decode())[0]
    return Turn("On it.", (("bash", {"command": f"GH_TOKEN={placeholder} gh auth status"}),))


@pytest.fixture(autouse=True)
def made_up_keys(monkeypatch):
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_CONFIG_FILE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in (KEYS | clouds.NO_METADATA).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
async def provider():
    provider = clouds.CloudProvider(logs_in)
    async with provider.serving() as provider.url:
        yield provider


async def post(url, body=BEDROCK, keys=(KEY_ID, KEY), sent=None, **options):
    data = json.dumps(body).encode()
    headers = signed(url, data, keys, **options)
    async with (
        aiohttp.ClientSession() as http,
        http.post(URL(url, encoded=True), data=sent or data, headers=headers) as response,
    ):
        return response.status, await response.text("latin-1")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (INVOKE, BEDROCK),
        (STREAM, BEDROCK),
        (f"{MODELS}/claude-sonnet-4-5@20250929:rawPredict", VERTEX),
        (f"{MODELS}/claude-sonnet-4-5@20250929:streamRawPredict", VERTEX | {"stream": True}),
    ],
)
async def test_a_secret_stays_here_and_the_reply_is_priced(path, body, http, provider, service):
    response = await http.post(path, json=body, headers=LOGIN)
    reply = await response.read()
    assert SECRET in str(events_in(reply) if path == STREAM else reply)
    assert provider.faults == [] and SECRET not in traffic(provider)
    metrics = await (await http.get("/metrics")).text()
    assert 'billed_tokens_total{kind="output"} 50' in metrics
    [session] = service.ledger.sessions()
    assert session.totals.spent == pytest.approx(0.00165, rel=0.11)  # a region costs a tenth more


async def test_an_application_profile_is_priced_by_the_model_that_answers(http, provider, service):
    async def answer(request, received):
        usage = {"input_tokens": 1_000, "output_tokens": 0}
        start = {"type": "message_start", "message": {"model": "claude-sonnet-4-5", "usage": usage}}
        body = eventstream.chunk(start) + eventstream.chunk({"type": "message_stop"})
        return web.Response(body=body, content_type=eventstream.CONTENT_TYPE)

    provider.answer = answer
    path = f"/model/{quote(PROFILE, safe='')}/invoke-with-response-stream"
    await (await http.post(URL(path, encoded=True), json=BEDROCK, headers=LOGIN)).read()
    assert SECRET not in traffic(provider)
    assert service.ledger.sessions()[0].totals.spent == pytest.approx(0.003)


async def test_names_from_a_private_env_still_say_who_pays(workspace, http, provider):
    (workspace / ".env").write_text(f"PROJECT={PROJECT}\nMODEL={PROFILE}\n")
    headers = LOGIN | {"x-goog-user-project": PROJECT}
    await http.post(f"{MODELS}/claude-opus-4-6:rawPredict", json=VERTEX, headers=headers)
    path = f"/model/{quote(PROFILE, safe='')}/invoke"
    await http.post(URL(path, encoded=True), json=BEDROCK, headers=LOGIN)
    await http.get(f"/projects/{SECRET}/locations/us", headers=LOGIN)
    vertex, bedrock, other = provider.received
    assert vertex.path.startswith(MODELS) and vertex.headers["x-goog-user-project"] == PROJECT
    assert bedrock.path.endswith("profile%2Fk3x9q2m7w1zp/invoke") and SECRET not in other.path


async def test_counting_is_redacted_and_not_recorded(http, provider, service):
    packed = base64.b64encode(json.dumps(BEDROCK).encode()).decode()
    count = f"/model/{CLAUDE}/count-tokens"
    await http.post(count, json={"input": {"invokeModel": {"body": packed}}}, headers=LOGIN)
    asked = VERTEX | {"model": "claude-opus-4-6"}
    await http.post(f"{MODELS}/count-tokens:rawPredict", json=asked, headers=LOGIN)
    refused = await http.post(count, json={"input": {"converse": ASKED}}, headers=LOGIN)
    bedrock, vertex = provider.received
    assert "with __SIEVE" in str(clouds.counted(bedrock)) and "with __SIEVE" in str(vertex.body)
    assert refused.status == 400 and provider.faults == [] and not service.ledger.sessions()


async def test_a_limit_is_refused_in_each_clouds_form(workspace, http, provider):
    (workspace / ".ctxsieve.toml").write_text("[limits]\nsession_dollars = 0.001\n")
    await http.post(INVOKE, json=BEDROCK, headers=LOGIN)
    bedrock = await http.post(STREAM, json=BEDROCK, headers=LOGIN)
    vertex = await http.post(f"{MODELS}/claude-opus-4-6:rawPredict", json=VERTEX, headers=LOGIN)
    assert bedrock.headers["x-amzn-ErrorType"] == "ValidationException"
    assert "limit" in (await bedrock.json())["message"]
    error = (await vertex.json())["error"]
    assert (error["code"], error["status"]) == (400, "INVALID_ARGUMENT")
    assert "limit" in error["message"] and len(provider.received) == 1


async def test_clearing_is_asked_for_in_the_body(home, http, provider, service):
    service.workspace.home.joinpath("settings.toml").write_text(
        "[proxy]\nserver_side_clearing = true\n"
    )
    await http.post(INVOKE, json=BEDROCK | {"anthropic_beta": ["own"]}, headers=LOGIN)
    [received] = provider.received
    assert received.body["anthropic_beta"] == ["own", "context-management-2025-06-27"]
    assert "anthropic-beta" not in received.headers


async def test_a_caller_with_the_same_keys_is_signed_for(address, provider, service, capsys):
    for path in (STREAM, f"/model/{quote(PROFILE, safe='')}/invoke?a=b%20c"):
        assert (await post(address + path))[0] == 200
    assert provider.signers == [(KEY_ID, "eu-west-1")] * 2 and SECRET not in traffic(provider)
    files = [file for file in service.workspace.home.rglob("*") if file.is_file()]
    kept = b"".join(file.read_bytes() for file in files) + str(capsys.readouterr()).encode()
    assert files and KEY_ID.encode() not in kept and KEY.encode() not in kept


async def test_no_other_caller_is(address, http, provider, monkeypatch):
    url = address + INVOKE
    answers = [
        await post(url, keys=OTHER),
        await post(url, keys=(KEY_ID, OTHER[1])),
        await post(url, sent=json.dumps(BEDROCK | {"max_tokens": 1}).encode()),
    ]
    monkeypatch.setattr(signing, "_LIFETIME", -signing._LIFETIME)
    answers.append(await post(url))
    assert all(status == 400 and "not signed again" in text for status, text in answers)
    assert provider.received == []
    await http.post(INVOKE, json=BEDROCK)
    assert "Authorization" not in provider.received[0].headers


async def test_a_program_that_run_started_may_have_temporary_keys_of_its_own(
    workspace, home, provider
):
    file = home / "aws-credentials"
    ours = f"aws_access_key_id={KEY_ID}\naws_secret_access_key={KEY}\n"
    file.write_text(f"[work]\n{ours}aws_session_token={SESSION_TOKEN}\n")
    invitation = Invitation({"AWS_PROFILE": "work", "AWS_SHARED_CREDENTIALS_FILE": str(file)})
    temporary = (*OTHER, "its-own-session")
    async with aclosing(Proxy(open_engine([workspace]), print)) as proxy:
        address = await proxy.listen(Upstream(provider.url, invitation=invitation))
        bare = address.removesuffix(f"/{invitation.token}")
        assert (await post(bare + INVOKE, keys=temporary))[0] == 403
        assert (await post(address + INVOKE, keys=OTHER))[0] == 400  # someone else's lasting keys
        assert (await post(address + INVOKE, keys=temporary, service="s3"))[0] == 400
        assert (await post(address + INVOKE, keys=temporary))[0] == 200
    [received] = provider.received
    assert received.headers["X-Amz-Security-Token"] == SESSION_TOKEN
    assert invitation.token not in traffic(provider) and SESSION_TOKEN not in repr(invitation)


async def test_without_botocore_the_error_says_what_to_install(address, http, monkeypatch):
    monkeypatch.setattr(signing, "can_sign", lambda: False)
    assert "ctxsieve[bedrock]" in (await post(address + INVOKE))[1]
    assert (await http.post(STREAM, json=BEDROCK, headers=LOGIN)).status == 200


CALL = {"type": "tool_use", "id": "toolu_1", "name": "bash", "input": {}}
OPENED = eventstream.chunk({"type": "content_block_start", "index": 0, "content_block": CALL})


@pytest.mark.parametrize(
    ("rest", "kind"),
    [
        (eventstream.exception("throttlingException", {"message": "Slow"}), "throttlingException"),
        (OPENED[:-1] + b"?", "validationException"),
        (b"data: {}\n\n" * 2, "validationException"),
        (OPENED[:20], None),
    ],
    ids=["exception", "damaged", "not-binary", "cut-off"],
)
async def test_a_broken_stream_never_gives_half_a_call(rest, kind, http, provider):
    async def answer(request, received):
        return web.Response(body=OPENED + rest, content_type=eventstream.CONTENT_TYPE)

    provider.answer = answer
    if kind is None:
        with pytest.raises(aiohttp.ClientError):
            await (await http.post(STREAM, json=BEDROCK)).read()
    else:
        [message] = clouds.messages_in(await (await http.post(STREAM, json=BEDROCK)).read())
        assert message.headers[":exception-type"] == kind


@pytest.mark.parametrize("seed", range(20))
def test_events_are_the_same_however_the_stream_is_split(seed):
    rng = random.Random(seed)
    events = [{"type": "x", "text": "é\n" * rng.randrange(99)} for _ in range(5)]
    stream = b"".join(map(eventstream.chunk, events))
    cuts = [0, *sorted(rng.choices(range(len(stream)), k=30)), len(stream)]
    parser = eventstream.Parser()
    parsed = [e for a, b in pairwise(cuts) for e in parser.feed(stream[a:b])]
    assert [event.data for event in parsed] == events == events_in(stream)
    assert b"".join(event.raw for event in parsed) == stream and parser.close() == []


@pytest.mark.parametrize(
    ("url", "target", "region", "host"),
    [
        (BEDROCK_API, INVOKE, None, "bedrock-runtime.us-west-2.amazonaws.com"),
        (BEDROCK_API, INVOKE, "eu-west-1", "bedrock-runtime.eu-west-1.amazonaws.com"),
        (BEDROCK_API, "/inference-profiles?type=x", None, "bedrock.us-west-2.amazonaws.com"),
        ("https://gateway.test", INVOKE, "eu-west-1", "gateway.test"),
        (
            VERTEX_API,
            "/projects/p/locations/us-east5/x",
            None,
            "us-east5-aiplatform.googleapis.com/v1",
        ),
        (VERTEX_API, "/projects/p/locations/eu/x", None, "aiplatform.eu.rep.googleapis.com/v1"),
        (VERTEX_API, "/projects/p/locations/global/x", None, "aiplatform.googleapis.com/v1"),
        (VERTEX_API, "/projects/p/locations/a.test/x", None, "aiplatform.googleapis.com/v1"),
    ],
)
def test_each_request_goes_to_its_region(url, target, region, host):
    address = Upstream(url, region="us-west-2").address(target, region=region)
    assert address == f"https://{host}{target}"


def test_a_region_comes_from_the_profile_and_is_never_guessed(home):
    (home / "config").write_text(
        "\ufeff[default]\r\nregion=us-east-2\r\n[profile eu]\r\nregion = eu-north-1\r\n"
    )
    environ = {"AWS_CONFIG_FILE": str(home / "config")}
    assert aws_region(environ) == "us-east-2"
    assert aws_region(environ | {"AWS_PROFILE": "eu"}) == "eu-north-1"
    assert aws_region(environ | {"AWS_REGION": "sa-east-1"}) == "sa-east-1"
    with pytest.raises(InputError, match="AWS_REGION"):
        Upstream(BEDROCK_API).address(INVOKE)
