"""The audit of an agent's log beside the ledger, and of the ledger itself."""

import json

import pytest

from ctxsieve.service import Service
from ctxsieve_protocol.context import BUNDLE, BundleParams
from ctxsieve_protocol.ledger import RECORD_USAGE, Usage, UsageParams
from tests.cli.test_audit import run
from tests.fakes import fake_secret
from tests.logs import MODEL, ClaudeLog


def audited(*arguments, **options):
    return json.loads(run("audit", "--json", *arguments, **options).stdout)


def send(log, which=lambda number: True):
    """Puts the chosen requests of a log through ctxsieve, as the proxy would have."""
    service, history, name = Service(), [], f"claude-{log.session}"
    for record in log.records:
        message = record["message"]
        if record["type"] == "assistant" and which(len(history) // 2):
            request = {"model": MODEL, "messages": history}
            params = BundleParams(session=name, format="anthropic", request=request)
            sequence, billed = service.call(BUNDLE, params).report.sequence, message["usage"]
            usage = Usage(
                cache_read_tokens=billed["cache_read_input_tokens"],
                cache_write_tokens=billed["cache_creation_input_tokens"],
                output_tokens=billed["output_tokens"],
            )
            service.call(RECORD_USAGE, UsageParams(session=name, sequence=sequence, usage=usage))
        history = [*history, {"role": record["type"], "content": message["content"]}]


@pytest.fixture
def log(workspace):
    log = ClaudeLog(cwd=workspace).user("go").bash("cat app.yml", f"token: {fake_secret()}")
    log.tool("Read", {"file_path": str(workspace / "plan.md")}, "1\tWe launch in May.")
    log.reply("ok").save(workspace / "log.jsonl")
    return log


def test_a_protected_run_has_nothing_to_rotate_and_nothing_more_to_save(log):
    send(log)
    found = audited("log.jsonl")
    assert (found["analysis"]["leaks"], found["analysis"]["withheld"]) == ([], 1)
    assert (found["sessions"][0]["protectedRequests"], found["analysis"]["saving"]) == (3, None)
    shown = run("audit", "log.jsonl", "--html", "a.html").stdout
    assert "withheld 1 credential" in shown and "Rotate" not in shown


def test_one_request_that_went_around_ctxsieve_is_a_leak(log):
    send(log, lambda number: number < 2)
    found = audited("log.jsonl")
    assert [leak["kind"] for leak in found["analysis"]["leaks"] if leak["rotate"]] == [
        "github-token"
    ]
    assert (found["sessions"][0]["protectedRequests"], found["analysis"]["withheld"]) == (2, 0)


def test_a_file_that_became_private_later_did_leave(log, workspace):
    send(log)
    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    assert [leak["source"] for leak in audited("log.jsonl")["analysis"]["leaks"]] == ["plan.md"]


def test_the_ledger_s_audit_has_the_ledger_s_dollars_and_steps(workspace):
    log = ClaudeLog().user("go").bash("ls", "a").bash("ls", "b").idle(0).bash("ls", "c").reply("ok")
    send(log)
    service, request = Service(), {"model": MODEL, "messages": [{"role": "user", "content": "Hi"}]}
    for _ in range(101):  # with no usage reported
        service.call(BUNDLE, BundleParams(session="other", format="anthropic", request=request))
    spent = sum(summary.totals.spent for summary in service.ledger.sessions())
    found = audited("--ledger")
    assert [found["total"]["cost"], found["analysis"]["cost"]] == pytest.approx([spent, spent])
    assert [each["step"] for each in found["analysis"]["cacheBreaks"]] == [3]
    assert audited("-", input=run("ledger", "--json").stdout)["total"] == found["total"]
    [skipped] = audited("-", input=run("ledger", "--json", "--limit", "100").stdout)["skipped"]
    assert skipped["count"] == 5
