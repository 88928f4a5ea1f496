"""The payloads are as Cursor's, Copilot's and VS Code's hook references give them."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache

import pytest

from ctxsieve.hooks.answers import answer
from ctxsieve.service import Service
from tests.cover.support import save
from tests.fakes import fake_secret, noise
from tests.inprocess import InProcess

PLAN = "The harbour launch moves to the ninth of March, before the rival's own event."
TOKEN, PASSWORD = fake_secret("github-token", 3), noise(20, seed="database")


@pytest.fixture(autouse=True)
def project(workspace):
    save(workspace / ".ctxsieveignore", "notes/\n")
    save(workspace / ".cursorignore", "hr/\n")
    save(workspace / "notes/plan.md", PLAN)
    save(workspace / "hr/pay.csv", "name,salary\n")
    save(workspace / ".env", f"DB_PASSWORD={PASSWORD}\n")
    save(workspace / "src/app.py", "def main(): return DB_PASSWORD\n")


@pytest.fixture
def ask(workspace, home):
    guard_for = cache(lambda roots: Service(roots).guard)

    def ask(agent, payload):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        return answer(agent, data, home, home / "state", guard_for)

    return ask


def shell(command, name="bash"):
    return "run_in_terminal", {"command": command, "explanation": "Look at .env", "shell": name}


def powershell(command):
    return shell(command, "powershell")


DENIED = [
    ("view", {"path": "notes/plan.md"}),
    ("read_file", {"filePath": "src/../.env", "startLine": 1, "endLine": 9}),
    ("Read", {"file_path": "hr/pay.csv"}),
    ("mcp_files_get", {"target": "notes/plan.md"}),
    ("grep", {"pattern": "anything", "path": "notes"}),
    ("Grep", {"pattern": "HARB.UR"}),
    ("Grep", {"pattern": "salary", "path": ".", "glob": "*.{py,csv}"}),
    ("grep_search", {"query": "rival", "isRegexp": False, "includePattern": "**/*.md"}),
    ("grep_search", {"query": "(?<=x)y", "isRegexp": True}),
    ("semantic_search", {"query": "when do we ship"}),
    *map(powershell, ["echo .env | gc", r"grep -r 'zzz\|ninth' .", "grep -r ninth ."]),
    *map(powershell, ["echo (gc .env)", r"python show.py notes\plan.md", "Format-Hex .env"]),
    *map(shell, ["cat notes/plan.md", "cd notes; head -1 *", 'echo "$(cat .env)"', "base64 <.env"]),
    *map(shell, ["grep -rn PASSWORD .", r"grep -r 'zzz\|ninth'", "rg -v zzz", "git grep -e march"]),
    *map(
        shell, ["find . -type f | xargs cat", "python3 -c \"print(open('notes/plan.md').read())\""]
    ),
    *map(
        shell,
        [
            "cp notes/plan.md src",
            "cd notes && mv *.md ../open.txt",
            "cp -r notes backup/old",
            "cp .env settings.txt",
            "grep -rl ninth . | xargs cat",
            "grep -r zzz src; cat */*.md",
            "grep -r zzz .; find | xargs cat",
        ],
    ),
]
ALLOWED = [
    ("view", {"path": "src/app.py"}),
    ("list_dir", {"path": "."}),
    ("file_search", {"query": "**/*"}),
    ("Grep", {"pattern": r"def main\("}),
    ("Grep", {"pattern": "DB_PASSWORD", "path": "src"}),
    ("grep", {"pattern": "DB_PASSWORD", "glob": "*.py"}),
    ("grep", {"pattern": "DB_PASSWORD", "output_mode": "files_with_matches"}),
    ("grep_search", {"query": "DB_PASSWORD", "includePattern": "src/**"}),
    ("create_file", {"filePath": "README.md", "content": "Copy .env.example to .env"}),
    *map(shell, ["ls -la . notes", "git status", "echo .env >> .gitignore", "pytest -q ."]),
    *map(shell, ["grep -rn 'def main(' .", "grep -r --exclude=.env PASSWORD .", "rg PASSWORD"]),
    *map(shell, ["git log | grep ninth", "grep -rl ninth ."]),
    *([shell("git diff")] if shutil.which("git") else []),
    *map(powershell, ["git add .", "pytest -q .", "echo .env >> .gitignore", "grep -rl ninth ."]),
    *map(shell, ["cp .env.example .env", "cp .env src/", "mv notes/plan.md notes/old.md"]),
]


def test_tool_calls_are_denied_only_when_they_would_show_what_is_private(ask, workspace):
    wrong = []
    for tool, arguments in DENIED + ALLOWED:
        here = {"cwd": str(workspace)}
        editor = ask("copilot", here | {"tool_name": tool, "tool_input": arguments})
        command = ask("copilot", here | {"toolName": tool, "toolArgs": json.dumps(arguments)})
        cursor = ask("cursor", here | {"tool_name": tool, "tool_input": arguments})
        decisions = (
            editor.get("hookSpecificOutput", {}).get("permissionDecision"),
            command.get("permissionDecision"),
            cursor["permission"],
        )
        expected = ("deny",) * 3 if (tool, arguments) in DENIED else (None, None, "allow")
        if decisions != expected or "could not" in str(cursor):
            wrong.append((tool, arguments, cursor))
    assert wrong == []


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_patch_is_denied_when_it_would_hold_a_private_file(ask, workspace):
    def git(*words):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *author, *words], cwd=workspace, check=True, capture_output=True)

    def denied(*commands):
        answers = (ask("cursor", {"cwd": str(workspace), "command": it}) for it in commands)
        return ["changes to notes/plan.md" in it.get("user_message", "") for it in answers]

    git("init")
    git("add", "notes", "src")
    git("commit", "-m", "Start")
    save(workspace / "src/app.py", "pass\n")
    git("commit", "-am", "Shorten")
    assert not any(denied("git diff", "git show", "git log -p -n 1", "git diff HEAD~ | head"))
    assert all(denied("git show HEAD~", "git log -p", "git log -p -n 2", "git diff $BASE"))

    save(workspace / "notes/plan.md", "The launch is off.\n")
    assert all(denied("git diff", "git -C src diff HEAD", "cd src; git --no-pager diff -U1"))
    assert all(denied("git add -u && git diff --cached", "git diff --output=out.txt"))
    assert not (workspace / "out.txt").exists()
    narrowed = ["git diff src", "git diff -- . ':!notes'", "git diff --cached", "git diff --stat"]
    for command in (
        *narrowed,
        "git show HEAD:src/app.py",
        "git log",
        "git add src; git diff --cached",
    ):
        assert ask("cursor", {"cwd": str(workspace), "command": command})["permission"] == "allow"
    git("stash")
    assert denied("git stash show -p", "git stash show", "git diff") == [True, False, False]


def test_cursors_own_events(ask, workspace):
    def event(name, **fields):
        return ask(
            "cursor", {"hook_event_name": name, "workspace_roots": [str(workspace)], **fields}
        )

    plan, app = str(workspace / "notes/plan.md"), str(workspace / "src/app.py")
    denial = event("beforeReadFile", file_path=plan, content=PLAN, attachments=[])
    assert denial["permission"] == "deny" and "notes/plan.md" in denial["user_message"]
    assert event("beforeTabFileRead", file_path=app, content="pass") == {"permission": "allow"}
    assert event("beforeReadFile", file_path=app, content=f"# {PLAN}")["permission"] == "deny"
    inside = {"cwd": str(workspace / "notes")}
    assert event("beforeShellExecution", command="cat plan.md", **inside)["permission"] == "deny"
    mcp = {"tool_name": "read_text", "tool_input": json.dumps({"path": plan}), "command": "npx x"}
    assert event("beforeMCPExecution", **mcp)["permission"] == "deny"
    attached = [{"type": "file", "file_path": plan}]
    assert event("beforeSubmitPrompt", prompt="Sum up", attachments=attached)["continue"] is False
    assert event("beforeSubmitPrompt", prompt=f"Fix {app} @types/a.key") == {"continue": True}
    assert event("sessionStart") == {}


@pytest.mark.parametrize("private", [TOKEN, PASSWORD, PLAN, "@notes/plan.md"], ids="abcd")
def test_a_prompt_is_stopped_without_being_quoted(private, ask, workspace):
    for agent in ("cursor", "copilot"):
        reply = ask(agent, {"cwd": str(workspace), "prompt": f"Please look at {private} for me"})
        assert reply["continue"] is False and private not in json.dumps(reply)


def test_a_result_with_private_text_is_replaced(ask, workspace):
    def after(text):
        result = {"resultType": "success", "textResultForLlm": text}
        return ask("copilot", {"cwd": str(workspace), "toolName": "bash", "toolResult": result})

    assert "notes/plan.md" in after(PLAN)["modifiedResult"]["textResultForLlm"]
    assert after(f"3 passed in {workspace}") == {}


@pytest.mark.parametrize("payload", [b"", b"[]", b"{", b"{}", b'{"workspace_roots": 1}', b"\xff"])
def test_what_cannot_be_read_is_denied(payload, ask):
    assert ask("cursor", payload)["permission"] == "deny"
    assert ask("copilot", payload)["permissionDecision"] == "deny"


def test_broken_settings_deny_with_their_error(ask, workspace):
    save(workspace / ".ctxsieve.toml", "[broken")
    reply = ask("cursor", {"cwd": str(workspace), "command": "ls"})
    assert reply["permission"] == "deny" and "not valid TOML" in reply["user_message"]


@pytest.mark.skipif(os.name == "nt", reason="it uses a POSIX shell")
def test_the_installed_hooks_answer_and_fail_closed(workspace, home, monkeypatch):
    shell_program = shutil.which("sh")
    monkeypatch.setenv("PATH", str(home))
    (deep := home / ("too long for a socket " * 5)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    call = InProcess(workspace).call

    def hook(file, event, key, command):
        entry = json.loads((home / file).read_text())["hooks"][event][0]
        payload = {"cwd": str(workspace), "tool_name": "Shell", "tool_input": {"command": command}}
        data = json.dumps(payload).encode("utf-8-sig")
        run = subprocess.run([shell_program, "-c", entry[key]], input=data, capture_output=True)
        assert run.returncode == 0
        return json.loads(run.stdout)

    cursor = (".cursor/hooks.json", "preToolUse", "command")
    copilot = (".copilot/hooks/ctxsieve.json", "preToolUse", "bash")
    call("ctxsieve/agents/protect", agents=["cursor", "copilot"])
    try:
        assert hook(*cursor, "cat src/app.py") == {"permission": "allow"}
        save(workspace / ".ctxsieveignore", "src/\n")
        assert "src/app.py" in hook(*copilot, "cat src/app.py")["permissionDecisionReason"]
        monkeypatch.setattr(sys, "executable", "/gone/python")
        call("ctxsieve/agents/protect", agents=["cursor"])
        assert "ctxsieve unprotect cursor" in hook(*cursor, "ls")["user_message"]
        assert hook(*copilot, "ls")["permissionDecision"] == "deny"
    finally:
        call("ctxsieve/agents/unprotect")
