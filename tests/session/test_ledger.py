import pytest

from ctxsieve.cost.prices import Usage, dollars
from ctxsieve.service import Service
from tests.fakes import fake_secret
from tests.runs import bundle, growing, log, reading, shell, user
from tests.support import sidecar

TASK = [user("Check the deploy.")]
OWN = {"model": "house"}
PRICES = "[prices.house]\ninput = 10\noutput = 50\ncache_read = 1\ncache_write = 20\n"


@pytest.fixture
def server(workspace):
    (workspace / ".ctxsieve.toml").write_text(PRICES + "[alerts]\nspend_limit = 5\n")
    with sidecar(workspace) as started:
        yield started


def record(server, sequence, **usage):
    return server.call("ctxsieve/ledger/record", session="s", sequence=sequence, usage=usage)


def test_cache_reads_and_writes_are_priced_apart(server):
    (_, first), (_, second) = growing(server, TASK + reading(3), start=5, body=OWN)
    old, new = first["tokens"]["after"], second["tokens"]["after"] - first["tokens"]["after"]
    assert first["cost"]["after"] == pytest.approx(old * 20e-6)
    assert second["cost"]["after"] == pytest.approx(old * 1e-6 + new * 20e-6)
    assert second["tokens"]["estimated"]


def test_a_request_too_short_for_the_cache_is_priced_plainly(server):
    report = bundle(server, TASK, body=OWN)[1]
    assert report["cost"]["after"] == pytest.approx(report["tokens"]["after"] * 10e-6)


def test_an_unknown_model_is_unpriced(server):
    assert bundle(server, TASK, body={"model": "nobody-knows"})[1]["cost"] is None
    assert dollars(None) == "unpriced"
    assert dollars(-0.00001, estimated=True) == "next to nothing"


def test_an_hours_cache_write_costs_double(workspace):
    price = Service([workspace]).pricing.price("anthropic/claude-sonnet-4.5")
    assert price.cost(Usage(cache_write_tokens=10**6, cache_write_hour_tokens=10**6)) == 6


def test_the_ledger_shows_what_each_request_added(server):
    secret = fake_secret()
    growing(server, TASK + shell("a", "env", f"KEY={secret}") + shell("b", "./serve", log("api")))
    entries = server.call("ctxsieve/ledger/list")["entries"]
    assert [(len(e["findings"]), len(e["cuts"])) for e in entries] == [(0, 0), (1, 0), (0, 1)]
    shown = server.call("ctxsieve/ledger/show", session="s", sequence=2)["messages"]
    assert shown[-1] == {"role": "tool", "text": "KEY=" + entries[1]["findings"][0]["placeholder"]}


def test_reported_usage_replaces_the_estimate_and_counts_once(server):
    bundle(server, TASK, body=OWN)
    record(server, 1, inputTokens=1)
    reply = record(server, 1, inputTokens=100_000, outputTokens=100_000)
    assert reply["totals"]["spent"] == pytest.approx(6) and not reply["totals"]["estimated"]
    assert [alert["code"] for alert in reply["alerts"]] == ["spend-limit"]
    assert server.wait_for("ctxsieve/session/alert")["session"] == "s"
    assert bundle(server, TASK + reading(1), body=OWN)[1]["alerts"] == []


def test_a_falling_cache_hit_rate_is_raised_once(server):
    growing(server, TASK + reading(8))
    hits = [900, 900, 0, 900, 900, 0, 0, 0, 0]
    replies = [
        record(server, n, cacheReadTokens=hit, inputTokens=1000 - hit)
        for n, hit in enumerate(hits, 1)
    ]
    assert [[a["code"] for a in reply["alerts"]] for reply in replies] == [[]] * 7 + [
        ["cache-falling"],
        [],
    ]


def test_warnings_reach_the_report_once(server):
    failing = "<returncode>1</returncode>\n<output>\nerror: no such target\n</output>"
    run = TASK + [message for n in range(5) for message in shell(f"c{n}", "make ship", failing)]
    alerts = [alert for _, report in growing(server, run) for alert in report["alerts"]]
    assert [(alert["code"], alert["index"]) for alert in alerts] == [("repeated-failure", 1)]


def test_special_tokens_are_counted_as_text(server):
    assert server.call("ctxsieve/text/count", text="a <|endoftext|> b")["tokens"] > 3
