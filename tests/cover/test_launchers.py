"""A stand-in for the agent is started through the real launchers."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from ctxsieve.cover.traffic import TrafficLog
from ctxsieve.text import jsonc
from tests.cover.support import save, terminal
from tests.support import CTXSIEVE

ECHO = f"""#!{sys.executable}
import json, os, sys
if "die" in sys.argv:
    os.kill(os.getpid(), 15)
print(json.dumps([sys.argv, sys.stdin.read(), os.environ.get("ANTHROPIC_BASE_URL")]))
sys.exit(7)
"""


@pytest.fixture
def claude(cover, programs):
    cover.protect("claude")
    return save(programs / "claude", ECHO, 0o755)


def test_arguments_input_output_and_exit_code_pass_even_if_path_changes_later(claude, programs):
    run = terminal(f"PATH={programs}:$PATH; claude -p 'two  words' '' '$HOME' -- -x", "typed")
    arguments, stdin, address = json.loads(run.stdout)
    assert arguments[-6:] == ["-p", "two  words", "", "$HOME", "--", "-x"]
    assert (run.returncode, stdin, run.stderr) == (7, "typed", "")
    assert address.startswith("http://127.0.0.1:")


def test_a_command_that_calls_no_model_starts_no_proxy(claude):
    assert json.loads(terminal("claude --version").stdout) == [[str(claude), "--version"], "", None]


def test_a_signal_that_ends_the_agent_ends_the_launcher(claude, home):
    assert subprocess.run([home / "state/cover/bin/claude", "die"]).returncode == -signal.SIGTERM


def test_run_goes_past_the_launcher(claude):
    run = terminal(f"{' '.join(CTXSIEVE)} run -- claude hi")
    assert json.loads(run.stdout)[0].count("--settings") == 1


def test_an_agent_that_cannot_be_covered_says_why_and_how_to_undo(claude, workspace):
    save(workspace / ".ctxsieve.toml", "[broken")
    run = terminal("claude hi")
    assert (run.returncode, run.stdout) == (2, "")
    assert "not valid TOML" in run.stderr and "ctxsieve unprotect claude" in run.stderr
    assert str(claude) in run.stderr


def test_a_missing_ctxsieve_stops_the_agent_until_the_launcher_is_deleted(
    cover, claude, home, monkeypatch
):
    monkeypatch.setattr(sys, "executable", "/gone/python")
    cover.protect("claude")
    launcher = home / "state/cover/bin/claude"
    run = terminal(f"claude hi; echo $?; /bin/rm {launcher}; claude hi")
    assert "missing or broken" in run.stderr and f"delete {launcher}" in run.stderr
    stopped, direct = run.stdout.splitlines()
    assert stopped == "127" and json.loads(direct)[2] is None


def test_a_new_terminal_says_when_the_launchers_are_gone(claude, home):
    shutil.rmtree(home / "state")
    assert "not covered" in terminal("true").stderr


def test_a_missing_agent_is_reported_as_a_shell_would(cover):
    cover.protect("codex")
    run = terminal("codex")
    assert run.returncode == 127 and "not installed" in run.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's folders")
def test_each_extension_gets_its_own_copy_of_the_agent(cover, home, programs):
    settings = save(home / ".config/Code/User/settings.json", "")
    extensions = home / ".vscode/extensions"
    claude = save(extensions / "anthropic.claude-code-2.1.0/resources/claude", ECHO, 0o755)
    codex = save(extensions / "openai.chatgpt-26.1.0/bin/linux-x86_64/codex", ECHO, 0o755)
    save(programs / "codex", "#!/bin/sh\n", 0o755)
    cover.protect()
    chosen = jsonc.get(settings.read_text())
    for command, program in [
        ([chosen["claudeCode.claudeProcessWrapper"], claude, "--version"], claude),
        ([chosen["chatgpt.cliExecutable"], "--version"], codex),
    ]:
        printed = subprocess.run(command, input=b"", capture_output=True).stdout
        assert json.loads(printed)[0] == [str(program), "--version"]


def claude_log(home, workspace, session, replied):
    message = {"id": f"m{replied}", "model": "m", "content": [], "usage": {"output_tokens": 5}}
    record = {"type": "assistant", "sessionId": session, "cwd": str(workspace), "message": message}
    save(home / f".claude/projects/p/{session}.jsonl", json.dumps(record | {"timestamp": replied}))


def test_a_session_that_bypassed_ctxsieve_is_named(cover, home, workspace, tmp_path):
    now, traffic = time.time(), TrafficLog(home / "state")
    for session in ("through", "resumed"):
        traffic.note_session(f"claude-{session}/auxiliary")
    traffic.close()
    traffic.note_session("claude-running")
    replies = {"through": now, "resumed": now + 900, "running": now + 900, "plain": now - 5}
    for session, replied in (replies | {"last-year": now - 365 * 86400}).items():
        claude_log(home, workspace, session, replied)
    claude_log(home, tmp_path / "other", "elsewhere", now)
    status = cover.status("claude")
    assert [it["session"] for it in status["bypassed"]] == ["resumed", "plain"]
    assert status["lastTraffic"] == pytest.approx(now, abs=600)
    printed = subprocess.run([*CTXSIEVE, "status"], capture_output=True, text=True).stdout
    assert "2 Claude Code sessions in this project bypassed" in printed


def test_protect_asks_first(cover, home):
    def protect(answer):
        command = [*CTXSIEVE, "protect", "opencode"]
        return subprocess.run(command, input=answer, capture_output=True, text=True)

    declined = protect("n\n")
    assert declined.returncode == 1 and "~/.bashrc" in declined.stdout and not any(home.iterdir())
    assert "protected" in protect("y\n").stdout
