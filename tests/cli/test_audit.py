import io
import json

import pytest
from click.testing import CliRunner
from rich.console import Console

from ctxsieve.agents.sources import from_paths
from ctxsieve.cli import main
from ctxsieve.cli.audit.page import render_page
from ctxsieve.cli.audit.summary import print_summary
from ctxsieve.cli.commands.audit import audit_logs
from ctxsieve.service import Service
from ctxsieve_protocol.audit import AuditReport
from ctxsieve_protocol.context import BUNDLE, BundleParams
from ctxsieve_protocol.ledger import RECORD_USAGE, Usage, UsageParams
from tests.fakes import fake_secret
from tests.logs import MODEL, NOON, ClaudeLog, codex_log, jsonl


def run(*arguments, input=None):
    return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)


def test_json_from_stdin(workspace):
    [session] = json.loads(run("audit", "-", "--json", input=jsonl(codex_log())).stdout)["sessions"]
    counts = {
        "inputTokens": 1300,
        "cacheReadTokens": 900,
        "cacheWriteTokens": 0,
        "outputTokens": 70,
    }
    assert session["usage"].items() >= counts.items()


def test_without_any_log_it_says_where_it_looked(workspace, home):
    result = run("audit")
    assert result.exit_code == 2
    assert str(workspace) in result.stderr
    assert not list(home.iterdir())


@pytest.mark.parametrize("name", ["a.jsonl", "a.ndjson", "a.jsonl.zst", "-"])
def test_the_page_never_overwrites_a_log(workspace, name):
    log, other = (ClaudeLog().user("go").reply("ok").save(workspace / n) for n in (name, "b.jsonl"))
    assert run("audit", "--html", name, "b.jsonl").exit_code == 2
    assert log.read_bytes() == other.read_bytes()


def test_a_partial_audit_gives_no_all_clear(workspace):
    ClaudeLog("old", time=NOON - 99).user(fake_secret()).reply("ok").save(workspace / "a.jsonl")
    ClaudeLog("new").user("go").reply("ok").save(workspace / "b.jsonl")
    found, screen = (
        audit_logs(Service().workspace, from_paths([workspace]), room=2000),
        io.StringIO(),
    )
    print_summary(Console(file=screen), found.report, None)
    assert "No credential in the part that was checked" in screen.getvalue()
    assert "covers 1 of 2 requests" in screen.getvalue()
    assert "Only part of the logs was checked" in render_page(found)


def test_a_log_on_one_line_is_located_by_step(workspace):
    log = ClaudeLog().user("go").bash("ls", "a").bash("env", fake_secret()).reply("ok")
    (workspace / "a.json").write_text(json.dumps(log.records))
    assert "a.json:1, step 3" in run("audit", "a.json").stdout


def test_no_saving_is_called_the_same(workspace):
    log = ClaudeLog().user("go").reply("ok")
    assert "would have cost the same" in run("audit", "-", input=jsonl(log.records)).stdout


def test_the_ledger_is_audited_from_the_store_or_from_a_file(workspace):
    service, said = Service(), [{"role": "user", "content": f"Use {fake_secret()}"}]
    request = {"model": MODEL, "messages": said}
    service.call(BUNDLE, BundleParams(session="live", format="anthropic", request=request))
    usage = Usage(input_tokens=1000, output_tokens=100)
    service.call(RECORD_USAGE, UsageParams(session="live", sequence=1, usage=usage))
    found = json.loads(run("audit", "--ledger", "--json").stdout)
    assert (found["total"]["cost"], found["sieved"]["redactions"]) == (pytest.approx(0.0045), 1)
    exported = run("ledger", "--json").stdout
    assert json.loads(run("audit", "-", "--json", input=exported).stdout)["total"] == found["total"]
    assert "1 redaction" in run("audit", "--html", "a.html").stdout
    assert "Costliest results" not in (workspace / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("width", "height"), [(80, 24), (100, 40)])
def test_the_summary_fits_the_screen_and_obeys_no_markup(workspace, width, height):
    for number in range(6):
        log = ClaudeLog(f"s{number}", harness=30_000).user(f"Use {fake_secret(seed=number)}")
        for _ in range(3):
            log.idle(86_400).bash(
                "make [red]x[/] \x1b]0;title\x07", "Exit code 2\n" + "no\n" * 900, True
            )
        log.add("hologram").user("again").reply("ok").save(workspace / f"{number}.jsonl")
    report = AuditReport.model_validate_json(run("audit", ".", "--json").stdout)
    screen = io.StringIO()
    size = {"width": width, "height": height}
    print_summary(
        Console(file=screen, force_terminal=True, color_system=None, **size), report, None
    )
    text = screen.getvalue()
    assert len(text.splitlines()) <= height - 2
    assert max(map(len, text.splitlines())) <= width
    assert all(
        said in text for said in ("Rotate 6 credentials", "[red]x[/]", "hologram", "would have")
    )
    assert "\x1b" not in text
