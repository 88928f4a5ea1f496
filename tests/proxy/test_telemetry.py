import asyncio
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceRequest,
)

from ctxsieve import telemetry
from ctxsieve.cli.checks import _telemetry
from ctxsieve.errors import ConfigError
from ctxsieve.telemetry import export
from ctxsieve.workspace import policy
from tests.fakes import fake_secret
from tests.inprocess import InProcess
from tests.proxy.test_commands import ASK
from tests.support import TIMEOUT, run_cli, sidecar

USAGE = {"inputTokens": 100, "cacheReadTokens": 900, "outputTokens": 50}


class Collector(ThreadingHTTPServer):
    """Answers with `status` once `open` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts, self.status = [], 200
        self.arrived, self.open = threading.Event(), threading.Event()
        self.open.set()

    def points(self, name, having={}):  # noqa: B006
        [resource] = ExportMetricsServiceRequest.FromString(self.posts[-1][2]).resource_metrics
        return [
            point
            for metric in resource.scope_metrics[0].metrics
            if metric.name == name
            for point in getattr(metric, metric.WhichOneof("data")).data_points
            if having.items() <= {it.key: it.value.string_value for it in point.attributes}.items()
        ]

    def total(self, name, having={}):  # noqa: B006
        return sum(point.as_int + point.as_double for point in self.points(name, having))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers, body))
        self.server.arrived.set()
        self.server.open.wait(TIMEOUT)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector(home, monkeypatch):
    monkeypatch.setattr(export, "SEND_SECONDS", TIMEOUT)
    with Collector() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        (home / "state").mkdir()
        (home / "state/settings.toml").write_text(
            f'[telemetry]\nendpoint = "{server.url}"\n'
            'labels = { team = "payments" }\nheaders = { x-team = "mine" }\n'
        )
        yield server
        server.open.set()
        telemetry.flush()
        server.shutdown()


def ask(client, model="gpt-5", text="hello", session="s"):
    request = {"model": model, "messages": [{"role": "user", "content": text}]}
    client.call("ctxsieve/context/bundle", session=session, format="openai-chat", request=request)


async def test_a_short_run_exports_as_it_ends(workspace, provider, collector):
    command = ["run", "--upstream", provider.url, "--", sys.executable, "-c", ASK]
    done = await asyncio.to_thread(run_cli, *command, stdin=f"Use {fake_secret()}\n")
    path, headers, _ = collector.posts[-1]
    assert (done.returncode, path, headers["x-team"]) == (7, "/v1/metrics", "mine")
    labels = {
        "team": "payments",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.request.model": "claude-opus-4-6",
    }
    assert collector.total("ctxsieve.requests", labels) == 1
    assert collector.total("ctxsieve.redactions", {"ctxsieve.kind": "secret"}) == 1
    assert len(collector.points("gen_ai.client.token.usage", labels)) == 2


def test_a_sidecar_exports_as_it_ends(workspace, collector):
    with sidecar(workspace) as server:
        ask(server)
        server.process.stdin.close()
        assert server.process.wait(TIMEOUT) == 0
    assert collector.total("ctxsieve.requests") == 1


def test_the_figures_are_the_ledgers(workspace, collector):
    client = InProcess(workspace)
    for text in ("one", "two"):
        ask(client, text=text)
    for _ in range(2):
        client.call("ctxsieve/ledger/record", session="s", sequence=1, usage=USAGE)
    telemetry.flush()
    [summary] = client.service.ledger.sessions()
    assert collector.total("ctxsieve.spent") == pytest.approx(summary.totals.spent)
    assert collector.total("ctxsieve.billed_tokens", {"ctxsieve.kind": "cache_read"}) == 900
    [used] = collector.points("gen_ai.client.token.usage", {"gen_ai.token.type": "input"})
    assert (used.count, used.sum) == (1, 1000)


def test_no_text_or_path_is_exported(workspace, collector, monkeypatch):
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "project=kestrel")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-vendor=kestrel")
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    (workspace / "kestrel.env").write_text(f"KESTREL={fake_secret()}")
    (workspace / ".ctxsieve.toml").write_text("[privacy.rules]\nkestrel = 'launch'")
    client = InProcess(workspace)
    models = ("/opt/kestrel.gguf", "ft:gpt-4o:kestrel::1", "kestrel/gpt-5", "gpt-5-kestrel")
    for model in (*models, "gemini-9-pro-preview-kestrel", None):
        ask(client, model, f"kestrel launch {fake_secret()} {workspace}", f"kestrel {model}")
    telemetry.flush()
    _, headers, body = collector.posts[-1]
    assert collector.total("ctxsieve.requests") == 6 and collector.total("ctxsieve.redactions")
    assert b"kestrel" not in body.lower() + bytes(headers) and b"/" + b"project" not in body


def test_a_silent_collector_delays_no_request(workspace, collector, monkeypatch):
    monkeypatch.setattr(export, "INTERVAL_SECONDS", 0.05)
    collector.open.clear()
    client = InProcess(workspace)
    ask(client)
    assert collector.arrived.wait(TIMEOUT)
    ask(client, text="meanwhile")
    assert len(collector.posts) == 1
    collector.open.set()
    telemetry.flush()
    assert collector.total("ctxsieve.requests") == 2


def test_a_failure_is_told_at_the_end_and_by_doctor(workspace, collector, capsys):
    client = InProcess(workspace)
    assert next(_telemetry(client.service.workspace))[0] == "ok"
    collector.status = 401
    ask(client)
    telemetry.flush()
    assert "were not exported: 127.0.0.1" in capsys.readouterr().err
    with pytest.raises(export.ExportError, match="answered 401"):
        next(_telemetry(client.service.workspace))


def test_without_the_extra_requests_go_on(workspace, collector, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.metrics", None)
    ask(InProcess(workspace))
    telemetry.flush()
    assert "`otlp` extra" in capsys.readouterr().err and not collector.posts


def test_neither_a_project_nor_a_variable_names_the_collector(
    workspace, collector, home, monkeypatch
):
    settings = home / "state/settings.toml"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    stated = settings.read_text()
    settings.unlink()
    ask(InProcess(workspace))
    (workspace / ".ctxsieve.toml").write_text(stated)
    with pytest.raises(ConfigError, match=r"\[telemetry\] belongs in"):
        ask(InProcess(workspace))
    telemetry.flush()
    assert not collector.posts


def test_the_policys_collector_and_labels_win(workspace, collector, tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "POLICY_FILE", tmp_path / "policy.toml")
    policy.POLICY_FILE.write_text(
        f'[telemetry]\nendpoint = "{collector.url}/fleet/"\nlabels = {{ site = "north" }}'
    )
    ask(InProcess(workspace))
    telemetry.flush()
    path, headers, _ = collector.posts[-1]
    assert path == "/fleet/v1/metrics" and "x-team" not in headers
    assert collector.total("ctxsieve.requests", {"site": "north", "team": "payments"}) == 1
