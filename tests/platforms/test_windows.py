"""What `protect` installs on Windows. Only under Wine, as it edits the user's registry."""

import asyncio
import ctypes
import json
import os
import subprocess
import threading

import pytest

from ctxsieve.proxy.scripted import Turn
from tests.cover.support import save
from tests.fakes import fake_secret
from tests.inprocess import InProcess
from tests.proxy.strict import StrictProvider, traffic

winreg = pytest.importorskip("winreg")
pytestmark = pytest.mark.skipif(
    not hasattr(ctypes.windll.ntdll, "wine_get_version"), reason="it would edit a real registry"
)

AWKWARD = ['say "a & echo b"', "two\nlines", "%PATH%", "^é日本", "", "C:\\ends in\\"]
ECHO = """
import json, os, sys
if "wait" in sys.argv:
    print("ready", flush=True)
print(json.dumps([sys.argv[1:], sys.stdin.read()]))
sys.exit(7)
"""
ASK = """
import json, os, sys, urllib.request
address = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
body = {"model": "claude-opus-4-6", "messages": [{"role": "user", "content": sys.argv[-1]}]}
print(json.load(urllib.request.urlopen(address, json.dumps(body).encode()))["content"][-1]["text"])
"""
SYSTEM = (
    winreg.HKEY_LOCAL_MACHINE,
    r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment",
)
USER = (winreg.HKEY_CURRENT_USER, "Environment")
OWN_PATH = (r"%USERPROFILE%\bin;C:\Outils d'été;", winreg.REG_EXPAND_SZ)


def path_in(place):
    with winreg.OpenKey(*place) as key:
        return winreg.QueryValueEx(key, "Path")


def set_path(place, text, kind):
    with winreg.CreateKey(*place) as key:
        winreg.SetValueEx(key, "Path", 0, kind, text)


def program(path, source):
    """A real .exe, made as pip makes them."""
    from pip._vendor.distlib.scripts import ScriptMaker

    script = save(path.parent / "source" / f"{path.stem}.py", "#!python" + source)
    ScriptMaker(str(script.parent), str(path.parent)).make(script.name)
    return path


def start(*command, stdin=""):
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=600)


@pytest.fixture
def programs(tmp_path):
    return tmp_path / "my programs"


@pytest.fixture
def state(tmp_path, programs, monkeypatch):
    folder = tmp_path / "José & 李" / "state"
    monkeypatch.setenv("USERPROFILE", str(folder.parent))
    monkeypatch.setenv("CTXSIEVE_HOME", str(folder))
    monkeypatch.setenv("PATH", f"{folder / 'cover/bin'};{programs};{os.environ['PATH']}")
    folder.parent.mkdir()
    system = path_in(SYSTEM)
    set_path(USER, *OWN_PATH)
    yield folder
    set_path(SYSTEM, *system)


@pytest.fixture
def cover(state, workspace):
    call = InProcess(workspace).call
    return lambda verb, *agents: call(f"ctxsieve/agents/{verb}", agents=list(agents))


def test_the_launchers_go_first_on_the_users_path_until_the_last_agent_leaves(cover, state):
    result = cover("protect", "claude", "codex")
    assert [it["level"] for it in result["agents"]] == ["protected"] * 2
    assert r"HKEY_CURRENT_USER\Environment\Path" in [it["path"] for it in result["changes"]]
    assert cover("protect", "claude")["changes"] == []
    cover("unprotect", "codex")
    assert path_in(USER) == (f"{state / 'cover/bin'};{OWN_PATH[0]}", OWN_PATH[1])
    cover("unprotect")
    assert path_in(USER) == OWN_PATH and not any(state.parent.iterdir())


def test_an_agent_on_the_systems_path_is_not_called_covered(cover, programs):
    save(programs / "codex.cmd", "")
    set_path(SYSTEM, str(programs), winreg.REG_SZ)
    [status] = cover("protect", "codex")["agents"]
    assert status["level"] == "not covered" and "system's PATH" in status["notes"][0]


async def test_an_agent_typed_in_a_terminal_sends_no_secret(cover, programs, monkeypatch):
    secret, provider = fake_secret(), StrictProvider(lambda _: Turn("Done."))
    program(programs / "claude.exe", ASK)
    cover("protect", "claude")
    async with provider.serving() as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        run = await asyncio.to_thread(start, "cmd", "/c", "claude", "-p", f"Use {secret}")
    assert run.stdout.strip() == "Done.", run.stderr
    assert "Use " in traffic(provider) and secret not in traffic(provider)


@pytest.mark.parametrize(
    ("target", "ending", "first"),
    [
        ("cli.js", r'SET "_prog=node"' + "\r\n" + r'title x & "%_prog%"  "%dp0%\cli.js" %*', "-p"),
        ("real.exe", r'"%dp0%\real.exe"   %*', "--version"),
    ],
    ids=["script", "program"],
)
def test_an_agent_from_npm_gets_its_arguments_intact(cover, programs, target, ending, first):
    for name in ("node.exe", "real.exe"):
        program(programs / name, ECHO)
    save(programs / "cli.js", "")
    save(programs / "claude", "#!/bin/sh\n")
    save(programs / "claude.cmd", f"@ECHO off\r\n{ending}\r\n")
    cover("protect", "claude")
    run = start("claude", first, *AWKWARD, stdin="typed")
    assert (run.returncode, run.stderr) == (7, "")
    arguments, stdin = json.loads(run.stdout)
    assert (arguments[-7:], stdin) == ([first, *AWKWARD], "typed")
    assert (arguments[0] == str(programs / target)) == (target == "cli.js")


def test_an_agent_that_cannot_be_covered_does_not_start(cover, programs, workspace):
    program(programs / "claude.exe", ECHO)
    cover("protect", "claude")
    save(workspace / ".ctxsieve.toml", "[broken")
    run = subprocess.run(["claude", "hi"], input=b"", capture_output=True)
    assert (run.returncode, run.stdout) == (2, b"") and b"not valid TOML" in run.stderr


def test_an_extension_starts_its_own_copy_which_may_still_run_at_unprotect(cover, state, programs):
    settings = save(state.parent / "AppData/Roaming/Code/User/settings.json", "{}\r\n")
    bundled = program(programs / "bundled" / "claude.exe", ECHO)
    cover("protect", "claude")
    wrapper = json.loads(settings.read_bytes())["claudeCode.claudeProcessWrapper"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([wrapper, bundled, "--version", "wait"], **pipes) as agent:
        assert agent.stdout.readline().strip() == b"ready"
        cover("unprotect")
        assert json.loads(agent.communicate(b"")[0]) == [["--version", "wait"], ""]
    assert settings.read_bytes() == b"{}\r\n" and not list(state.rglob("*.exe"))


def test_a_rule_is_added_while_another_program_reads_the_rules(workspace):
    rules, call = save(workspace / ".ctxsieveignore", "a.md\n"), InProcess(workspace).call
    call("ctxsieve/privacy/register", paths=["b.md"])
    threading.Timer(0.5, rules.open("rb").close).start()
    call("ctxsieve/privacy/register", paths=["c.md"])
    assert rules.read_text().split() == ["a.md", "b.md", "c.md"]


def test_the_hook_denies_a_private_read(cover, state, workspace):
    save(workspace / ".ctxsieveignore", "notes/\n")
    cover("protect", "cursor")
    entry = json.loads((state.parent / ".cursor/hooks.json").read_bytes())["hooks"]["preToolUse"][0]
    call = r"& (Join-Path $HOME 'state\cover\hook.exe') hook (Join-Path $HOME 'state') cursor;"
    assert call in entry["command"]
    command = {"command": r"Get-Content NOTES\plan.md"}
    payload = json.dumps({"cwd": str(workspace), "tool_name": "Shell", "tool_input": command})
    try:
        # The first may run out of patience while the server starts on a slow machine.
        runs = (
            start(state / "cover/hook.exe", "hook", state, "cursor", stdin=payload)
            for _ in range(10)
        )
        assert json.loads(next(run.stdout for run in runs if run.stdout))["permission"] == "deny"
    finally:
        cover("unprotect")
