import json
import pkgutil
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ctxsieve import __version__
from ctxsieve.cli import commands, main
from tests.fakes import fake_secret
from tests.support import run_cli

SECRET = fake_secret()
LOG = "".join(f"tests/test_a.py::test_case_{n} PASSED\n" for n in range(500))
TASK = {"role": "user", "content": f"Café: run the tests with {SECRET} [bold]now[/bold] \x1b[2J"}
ARGUMENTS = {"command": "pytest -v"}
CALL = {"name": "bash", "arguments": json.dumps(ARGUMENTS)}
CHAT = [
    TASK,
    {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": CALL}]},
    {"role": "tool", "tool_call_id": "1", "content": LOG},
]
RESPONSES = [
    TASK,
    {"type": "function_call", "call_id": "1", **CALL},
    {"type": "function_call_output", "call_id": "1", "output": LOG},
]
ANTHROPIC = [
    TASK,
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "1", "name": "bash", "input": ARGUMENTS}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": LOG}]},
]
CLAUDE_CODE_LOG = [
    {"type": m["role"], "sessionId": "s", "uuid": str(n), "parentUuid": str(n - 1), "message": m}
    for n, m in enumerate(ANTHROPIC)
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def cli(workspace):
    def run(*arguments, stdin=None, status=0):
        result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert SECRET not in result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


def test_version_and_a_help_that_loads_nothing_heavy():
    assert run_cli("--version").stdout.strip() == f"ctxsieve {__version__}"
    command = [sys.executable, "-X", "importtime", "-I", "-m", "ctxsieve", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"pydantic", "rich", "lsprotocol", "aiohttp", "mcp", "ctxsieve.service"}


@pytest.mark.parametrize(
    ("text", "field", "last"),
    [
        (json.dumps(CHAT), "messages", "tool_call_id"),
        (json.dumps({"model": "m", "messages": CHAT}, indent=1), "messages", "tool_call_id"),
        (json.dumps(RESPONSES), "input", "output"),
        (json.dumps({"input": RESPONSES}), "input", "output"),
        (json.dumps(ANTHROPIC), "messages", "content"),
        (lines(ANTHROPIC), "messages", "content"),
        (lines(CLAUDE_CODE_LOG), "messages", "tool_call_id"),
    ],
    ids=lambda value: value[:12],
)
def test_bundle_reads_requests_lists_and_logs(cli, text, field, last):
    result = cli("bundle", "--json", stdin=text)
    assert last in result["request"][field][2]
    assert cli("recall", result["report"]["cuts"][0]["handle"]) == LOG


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_bundle_reads_files_as_people_save_them(cli, workspace, encoding):
    text = "\n" + json.dumps(CHAT, indent=1, ensure_ascii=False) + "\n\n"
    (workspace / "run.json").write_text(text, encoding, newline="\r\n")
    clean = cli("bundle", "--json", stdin=json.dumps(CHAT))["request"]
    assert cli("bundle", "run.json", "--json")["request"] == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (f"plain words {SECRET}", "not an agent log"),
        (json.dumps(CHAT)[:-40], "not valid JSON"),
        (lines(CHAT)[:-40], "not valid JSON: line 3"),
        (json.dumps([*CHAT, {"role": SECRET}]), "messages[3].role must be one of"),
    ],
    ids=["empty", "text", "torn", "torn line", "role"],
)
def test_bundle_names_what_is_wrong_with_a_file(cli, text, cause):
    assert cause in cli("bundle", stdin=text, status=2)


def test_bundle_reports_to_a_person_and_text_stays_text(cli):
    shown = cli("bundle", "--show", "--goal", "tests", "--budget", "2000", stdin=json.dumps(CHAT))
    assert "[bold]now[/bold] \\x1b[2J" in shown
    for part in ("before", "unpriced", "2,000 tokens is met", "recall HANDLE", "github-token"):
        assert part in shown
    assert "~$0.0" in cli("bundle", "--model", "gpt-4o", stdin=json.dumps(CHAT))
    assert "cannot be met" in cli("bundle", "--budget", "5", stdin=json.dumps(CHAT), status=1)


def test_the_ledger_lists_and_shows_requests(cli):
    assert cli("ledger") == "No requests yet.\n"
    for messages in (CHAT[:1], CHAT):
        cli("bundle", "--session", "[red]s", stdin=json.dumps(messages))
    assert [entry["sequence"] for entry in cli("ledger", "--json")["entries"]] == [1, 2]
    assert cli("ledger", "[red]s", "--limit", "1").count("[red]s") == 1
    assert "Café" in cli("ledger", "[red]s", "1")
    assert "Café" not in cli("ledger", "[red]s", "2")


def test_the_ledger_keeps_a_long_session_name_in_one_piece(cli):
    name = "claude-" + "0123456789" * 20
    cli("bundle", "--session", name, stdin=json.dumps(CHAT))
    assert name in cli("ledger")


def test_bad_arguments_are_errors_without_a_traceback(cli):
    assert "cannot read missing.json" in cli("bundle", "missing.json", status=2)
    assert "handle" in cli("recall", "0" * 10, status=2)
    assert "session: " in cli("bundle", "--session", "s" * 2000, stdin=json.dumps(CHAT), status=2)


def test_count_sums_files_and_marks_estimates(cli, workspace):
    text = "one two <|endoftext|>\n" * 100
    (workspace / "a.txt").write_text(text, "utf-16")
    one = cli("count", "--json", stdin=text)
    assert (one["estimated"], one["cost"]) == (True, None)
    assert cli("count", "a.txt", "a.txt", "--json")["tokens"] == 2 * one["tokens"]
    assert cli("count", "a.txt", "--model", "gpt-4o").startswith(f"~{one['tokens']} tokens  ~$0.00")
    assert "unpriced" in cli("count", "a.txt", "--model", "unknown")


def test_doctor_passes_then_names_what_is_broken(cli, workspace, home):
    def statuses(status):
        return {c["name"]: c["status"] for c in cli("doctor", "--json", status=status)["checks"]}

    assert {name: s for name, s in statuses(0).items() if s != "ok"} == {"vocabulary": "note"}
    (workspace / ".ctxsieve.toml").write_text("model = ")
    assert statuses(1)["settings"] == "fail"
    assert "Error: " in cli("doctor", "no-such-agent", status=2)


def test_a_bug_is_reported_without_its_payload(cli, monkeypatch):
    monkeypatch.setattr("ctxsieve.cli.io.open_service", lambda: {}[SECRET])
    assert "internal error: KeyError" in cli("count", stdin="", status=2)


def test_help_lists_every_command_with_its_whole_summary(cli):
    shown = cli("--help")
    listed = re.findall(r"^  ([a-z]+)  ", shown, re.M)
    assert sorted(listed) == sorted(each.name for each in pkgutil.iter_modules(commands.__path__))
    assert "..." not in shown.partition("\n")[2]
