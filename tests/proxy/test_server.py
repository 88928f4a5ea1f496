import asyncio
import base64
import gzip
import json
import socket
import zlib
from contextlib import aclosing
from unittest.mock import Mock
from urllib.parse import quote, quote_plus

import aiohttp
import pytest
import zstandard
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families
from yarl import URL

from ctxsieve.providers import PROVIDERS, route_of
from ctxsieve.providers.script import CACHED_TOKENS
from ctxsieve.providers.upstream import Upstream, openai_upstream
from ctxsieve.proxy import bodies, relay
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.scripted import Turn, streamed_reply, whole_reply
from ctxsieve.proxy.server import Proxy
from ctxsieve.text.markers import marker
from tests.fakes import fake_secret
from tests.proxy.strict import traffic

SECRET = fake_secret()
PATHS = {
    "anthropic": "/v1/messages",
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
}
every_format = pytest.mark.parametrize("format", PATHS)


def request(format="anthropic", text=f"Use {SECRET}", **fields):
    key = "input" if format == "openai-responses" else "messages"
    return {"model": "claude-opus-4-6", key: [{"role": "user", "content": text}], **fields}


def replies_with(provider, **response):
    async def answer(*_):
        return web.Response(**response)

    provider.answer = answer


class PausedStream:
    """Stops in the middle of a tool call until `resume` is set."""

    def __init__(self, provider, format, then_break=False):
        turn = Turn("Early", (("bash", {"command": "make all the things"}),))
        self.events = streamed_reply(format, whole_reply(format, turn, "m"))
        self.pause = next(i for i, event in enumerate(self.events) if b'"bash"' in event) + 2
        self.resume, self.then_break = asyncio.Event(), then_break
        provider.answer = self.answer

    async def answer(self, request, _received):
        self.transport = request.transport
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"".join(self.events[: self.pause]))
        await self.resume.wait()
        if self.then_break:
            request.transport.close()
        else:
            await response.write(b"".join(self.events[self.pause :]))
        return response


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
    ],
)
async def test_a_web_page_is_refused(headers, http, provider):
    assert (await http.post("/v1/messages", json=request(), headers=headers)).status == 403
    assert (await http.get("/metrics", headers=headers)).status == 403
    assert provider.received == []


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [("gzip", gzip.compress), ("deflate", zlib.compress), ("zstd", zstandard.compress)],
)
async def test_compressed_bodies_are_opened_within_a_limit(
    encoding, compress, http, provider, monkeypatch
):
    async def post(body):
        data = compress(json.dumps(body).encode())
        return await http.post("/v1/messages", data=data, headers={"Content-Encoding": encoding})

    assert (await post(request())).status == 200
    assert "Use " in traffic(provider) and SECRET not in traffic(provider)
    monkeypatch.setattr(bodies, "MAX_BODY_BYTES", 1000)
    assert (await post(request(text="x" * 2000))).status == 413


@pytest.mark.parametrize(
    ("path", "data", "encoding", "cause"),
    [
        ("/v1/messages", SECRET, "", "not JSON"),
        ("/v1/messages", "", "", "not JSON"),
        ("/v1/messages", f'["{SECRET}"]', "", "JSON object"),
        ("/v1/messages", f'{{"messages": "{SECRET}"}}', "", "list of messages"),
        ("/v1/responses", f'{{"input": {{"a": "{SECRET}"}}}}', "", "list of messages"),
        ("/v1/chat/completions", SECRET, "gzip", "not valid gzip"),
        ("/v1/responses", SECRET, "br", "gzip, deflate or zstd"),
        ("/v1/files", SECRET, "", "cannot be inspected"),
    ],
    ids=range(8),
)
async def test_what_cannot_be_inspected_is_refused(
    path, data, encoding, cause, http, provider, capsys
):
    response = await http.post(path, data=data, headers={"Content-Encoding": encoding})
    body = await response.json()
    assert response.status == 400 and cause in body["error"]["message"]
    assert (body.get("type") == "error") == (path == "/v1/messages")
    assert SECRET not in f"{body}{capsys.readouterr()}"
    assert provider.received == []


async def test_a_websocket_is_told_to_fall_back(http, provider):
    with pytest.raises(aiohttp.WSServerHandshakeError) as caught:
        await http.ws_connect("/v1/responses")
    assert caught.value.status == 426 and provider.received == []


async def test_headers_query_and_metadata_are_redacted_but_credentials_pass(
    http, provider, workspace
):
    remote = {"associated_remote_urls": {"origin": "https://example.com/acme/skunkworks"}}
    metadata = json.dumps({"turn_id": "t1", "workspaces": {str(workspace): remote}})
    kept = {
        "Authorization": f"Bearer {fake_secret('openai-key')}",
        "X-Gateway-Api-Key": fake_secret("stripe-key"),
        "anthropic-beta": "a-2025-01-01,b",
    }
    telling = {
        "x-codex-turn-metadata": metadata,
        "X-Folder": f"{workspace}/src",
        "X-Repository": "git@example.com:acme/skunkworks.git",
        "X-Note": SECRET,
    }
    body = request("openai-responses", client_metadata={"x-codex-turn-metadata": metadata})
    body |= {"metadata": {"note": SECRET}, "novel": [1]}
    await http.post(f"/v1/responses?beta=true&note={SECRET}", json=body, headers=kept | telling)
    (received,) = provider.received
    assert {name: received.headers[name] for name in kept} == kept
    assert received.headers["x-codex-turn-metadata"] == '{"turn_id":"t1"}'
    assert received.path.startswith("/v1/responses?beta=true&note=")
    assert received.body["novel"] == [1]
    for private in (SECRET, str(workspace), "skunkworks"):
        assert private not in traffic(provider)


async def test_side_calls_pass_redacted(http, provider):
    assert (await http.get("/v1/models?limit=5")).status == 200
    assert (await http.head("/api/hello")).status == 200
    await http.post("/alpha/search", json={"query": f"what is {SECRET}"})
    assert [r.path for r in provider.received] == [
        "/v1/models?limit=5",
        "/api/hello",
        "/alpha/search",
    ]
    assert "what is" in traffic(provider) and SECRET not in traffic(provider)


async def test_an_upstream_error_passes_as_it_is_and_costs_nothing(http, provider, service):
    headers = {"retry-after": "7", "x-should-retry": "true", "request-id": "r1"}
    replies_with(provider, status=529, body=b'{ "error": "busy" }', headers=headers)
    response = await http.post("/v1/messages", json=request(stream=True))
    assert (response.status, await response.read()) == (529, b'{ "error": "busy" }')
    assert {name: response.headers[name] for name in headers} == headers
    assert service.ledger.sessions()[0].totals.spent == 0


async def test_a_redirect_is_neither_followed_nor_passed_on(http, provider):
    replies_with(provider, status=307, headers={"Location": f"{provider.url}/moved"})
    response = await http.post("/v1/messages", json=request())
    assert response.status == 400 and "redirects" in await response.text()
    assert len(provider.received) == 1


async def test_an_upstream_that_is_down_is_named_without_its_password(service):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        async with (
            aclosing(Proxy(open_engine(service.workspace.roots), print)) as proxy,
            aiohttp.ClientSession() as http,
        ):
            address = await proxy.listen(Upstream(f"http://user:{SECRET}@{host}"))
            response = await http.post(f"{address}/v1/messages", json=request())
            text = await response.text()
    assert response.status == 502 and host in text and SECRET not in text


@every_format
async def test_text_flows_and_keep_alives_follow_while_a_call_is_held(
    format, http, provider, monkeypatch
):
    monkeypatch.setattr(relay, "KEEP_ALIVE_SECONDS", 0.01)
    stream = PausedStream(provider, format)
    response = await http.post(PATHS[format], json=request(format, stream=True))
    early = await response.content.readuntil(PROVIDERS[format].stream.keep_alive)
    assert b"Early" in early and b"bash" not in early
    stream.resume.set()
    assert b"bash" in await response.content.read()


@every_format
async def test_a_broken_stream_breaks_for_the_agent_too(format, http, provider):
    stream = PausedStream(provider, format, then_break=True)
    response = await http.post(PATHS[format], json=request(format, stream=True))
    await response.content.readuntil(b"Early")
    stream.resume.set()
    with pytest.raises(aiohttp.ClientPayloadError):
        await response.read()


async def test_an_agent_that_hangs_up_ends_the_upstream_request(http, provider):
    stream = PausedStream(provider, "anthropic")
    response = await http.post("/v1/messages", json=request(stream=True))
    await response.content.readuntil(b"Early")
    response.close()
    async with asyncio.timeout(10):
        while not stream.transport.is_closing():
            await asyncio.sleep(0.01)
    stream.resume.set()


async def test_side_agents_and_auxiliary_calls_have_their_own_histories(http, service):
    tools = [{"name": "Read"}, {"name": "Bash"}]
    main = {"X-Claude-Code-Session-Id": "s1"}
    side = main | {"x-claude-code-agent-id": "a1"}
    for headers, offered in [(main, tools), (side, tools), (main, []), (main, tools)]:
        await http.post("/v1/messages", json=request(tools=offered), headers=headers)
    assert {s.name: s.totals.requests for s in service.ledger.sessions()} == {
        "claude-s1": 2,
        "claude-s1/a1": 1,
        "claude-s1/auxiliary": 1,
    }


async def test_server_side_clearing_is_added_only_when_it_is_set(http, provider, home):
    own = {"edits": [{"type": "clear_thinking_20251015"}]}
    options = {"json": request(context_management=own), "headers": {"anthropic-beta": "other"}}
    await http.post("/v1/messages", **options)
    (home / "state" / "settings.toml").write_text("[proxy]\nserver_side_clearing = true\n")
    await http.post("/v1/messages", **options)
    off, on = provider.received
    assert off.body["context_management"] == own and off.headers["anthropic-beta"] == "other"
    kinds = [edit["type"] for edit in on.body["context_management"]["edits"]]
    assert kinds == ["clear_thinking_20251015", "clear_tool_uses_20250919"]
    assert on.headers["anthropic-beta"] == "other,context-management-2025-06-27"


async def test_metrics_count_what_passed(http, workspace):
    (workspace / ".ctxsieve.toml").write_text("[alerts]\nspend_limit = 0.001\n")
    await http.post("/v1/messages", json=request())
    await http.post("/v1/messages", data="broken")
    families = text_string_to_metric_families(await (await http.get("/metrics")).text())
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["ctxsieve_requests_total", "forwarded"] == 1
    assert values["ctxsieve_requests_total", "refused"] == 1
    assert values["ctxsieve_billed_tokens_total", "cache_read"] == CACHED_TOKENS
    assert values["ctxsieve_redactions_total", "github-token"] == 1
    assert values["ctxsieve_alerts_total", "spend-limit"] == 1
    assert values["ctxsieve_spent_dollars",] == pytest.approx(
        (200 * 5 + 1000 * 0.5 + 50 * 25) / 1e6
    )
    assert values["ctxsieve_cache_hit_ratio",] == pytest.approx(1000 / 1200)
    assert ("ctxsieve_saved_dollars",) in values


@pytest.mark.parametrize(
    ("base", "target", "address"),
    [
        ("http://h", "/v1/messages?beta=true", "http://h/v1/messages?beta=true"),
        ("http://h/api/v1/", "/v1/responses", "http://h/api/v1/responses"),
        ("http://h/v1", "/responses", "http://h/v1/responses"),
        ("http://h/x?version=2", "/responses?a=1", "http://h/x/responses?a=1&version=2"),
    ],
)
def test_paths_join_the_upstream(base, target, address):
    assert Upstream(base).address(target) == address


def test_a_chatgpt_login_has_its_own_host_unless_the_user_chose_one():
    assert "//chatgpt.com/" in openai_upstream(None).address("/responses", {"chatgpt-account-id"})
    assert "//api.openai.com/" in openai_upstream(None).address("/responses")
    assert (
        openai_upstream("http://h").address("/responses", {"chatgpt-account-id"})
        == "http://h/responses"
    )


def test_other_apis_with_similar_paths_have_no_route():
    assert route_of("POST", "/v1/threads/t1/messages") is None
    assert not route_of("POST", "/v1/messages/batches").known


async def test_a_chain_that_began_before_the_proxy_still_goes_on_redacted(http, provider):
    result = {"type": "function_call_output", "call_id": "c", "output": f"key: {SECRET}"}
    body = {"previous_response_id": "unknown", "input": [result]}
    assert (await http.post("/v1/responses", json=body)).status == 200
    sent = provider.received[0].body
    assert sent["previous_response_id"] == "unknown" and SECRET not in traffic(provider)
    assert [item["output"][:5] for item in sent["input"]] == ["key: "]


@pytest.mark.parametrize("encode", [quote, quote_plus])
async def test_percent_encoding_hides_nothing(encode, http, provider, workspace):
    line = "The launch of project nightjar moves to the ninth of March"
    (workspace / "plan.md").write_text(line)
    (workspace / ".ctxsieveignore").write_text("plan.md")
    said, folder = encode(line), encode(str(workspace), safe="")
    remote = "me@example.com:acme/skunkworks.git"
    target = f"/v1/models/{SECRET}?q={said}&keyword={SECRET}&from={encode(remote)}&a=b+c%2F"
    headers = {"Baggage": f"cwd={folder},note={said}", "X-Author": SECRET, "X-From": remote}
    headers |= {"X-Repo": "https://example.com/acme/skunkworks"}
    headers |= {"X-Fields": json.dumps({"sum": "1+1%", "note": SECRET})}
    kept = {"HTTP-Referer": "https://example.com/a%20b"}
    assert (await http.get(URL(target, encoded=True), headers=headers | kept)).status == 200
    (received,) = provider.received
    assert received.path.endswith("&a=b+c%2F") and kept.items() <= received.headers.items()
    assert json.loads(received.headers["X-Fields"])["sum"] == "1+1%"
    assert "ws-" in received.headers["Baggage"]
    for private in (SECRET, "nightjar", "skunkworks", workspace.parent.name):
        assert private not in traffic(provider)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
async def test_an_attached_text_file_is_redacted(codec, http, provider):
    def attached(text):
        data = base64.b64encode(text.encode(codec)).decode()
        return {"type": "input_file", "file_data": f"data:text/plain;base64,{data}"}

    files = [attached(f"Use {SECRET}"), attached("Nothing private")]
    await http.post("/v1/responses", json=request("openai-responses", files))
    private, public = provider.received[0].body["input"][0]["content"]
    assert private["type"] == "input_text" and private["text"].startswith("Use ")
    assert SECRET not in traffic(provider) and public == files[1]


@every_format
@pytest.mark.parametrize("label", ["application/json", "text/plain"])
async def test_calls_are_checked_in_a_mislabelled_stream(format, label, http, provider):
    call = ("Write", {"file_path": "a.py", "content": marker("cut 40 lines", "0123456789")})
    events = streamed_reply(format, whole_reply(format, Turn(calls=(call,)), "m"))
    replies_with(provider, body=b"".join(events), content_type=label)
    response = await http.post(PATHS[format], json=request(format, stream=True))
    assert "did not let this call run" in await response.text()


@every_format
async def test_a_stream_that_ends_inside_a_call_does_not_look_finished(format, http, provider):
    stream = PausedStream(provider, format)
    body = b"".join(stream.events[: stream.pause])
    replies_with(provider, body=body, content_type="text/event-stream")
    response = await http.post(PATHS[format], json=request(format, stream=True))
    with pytest.raises(aiohttp.ClientPayloadError):
        await response.read()


@pytest.mark.parametrize(
    ("path", "body"),
    [("/v1/responses/r1/cancel", {}), ("/v1/responses/input_tokens", {"conversation": "c"})],
)
async def test_a_request_about_stored_input_needs_none_of_its_own(path, body, http, provider):
    replies_with(provider, text="{}")
    assert (await http.post(path, json=body)).status == 200
    assert body.items() <= provider.received[0].body.items()


async def test_the_agents_login_wins_over_one_in_the_upstream_address(service, provider):
    async with (
        aclosing(Proxy(open_engine(service.workspace.roots), print)) as proxy,
        aiohttp.ClientSession() as http,
    ):
        address = await proxy.listen(Upstream(provider.url.replace("//", "//a:b@")))
        for headers in ({"Authorization": "Bearer own"}, {}):
            await http.get(f"{address}/v1/models", headers=headers)
    assert [r.headers["Authorization"] for r in provider.received] == ["Bearer own", "Basic YTpi"]


async def test_the_vocabulary_and_prices_load_before_any_request(service, monkeypatch):
    monkeypatch.setattr("ctxsieve.cost.counting.Counter.count", Mock())
    monkeypatch.setattr("ctxsieve.cost.pricing.Pricing.price", Mock())
    async with aclosing(Proxy(open_engine(service.workspace.roots), print)) as proxy:
        await proxy.warm
    assert service.counter.count.called and service.pricing.price.called
    assert service.ledger.sessions() == []


async def test_an_internal_error_is_logged_by_its_place_alone(http, monkeypatch, capsys):
    def fail(data, encoding):
        raise ValueError(data)

    monkeypatch.setattr("ctxsieve.proxy.exchange.decode_body", fail)
    response = await http.post("/v1/chat/completions", json={"messages": [SECRET]})
    logged = capsys.readouterr().err
    assert response.status >= 400 and "exchange.py:" in logged
    assert SECRET not in logged + await response.text()
