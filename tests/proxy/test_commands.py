import asyncio
import os
import signal
import socket
import subprocess
import sys

import pytest

from ctxsieve.proxy.canary import check_agent
from tests.fakes import fake_secret
from tests.proxy.sdks import Messages
from tests.proxy.strict import traffic
from tests.support import CTXSIEVE, run_cli

SECRET = fake_secret()
NOWHERE = ("--upstream", "http://127.0.0.1:1")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, a terminal or a #! line")
ASK = """
import json, os, sys, urllib.request
address = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
body = {"model": "claude-opus-4-6", "messages": [{"role": "user", "content": input()}]}
print(json.load(urllib.request.urlopen(address, json.dumps(body).encode()))["content"][-1]["text"])
sys.exit(7)
"""
LEAKY = """
import json, os, sys, urllib.request
body = json.dumps({"messages": [{"role": "user", "content": "Hello"}]}).encode()
address = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
urllib.request.urlopen(urllib.request.Request(address, body, {"x-api-key": sys.argv[-1]}))
"""
WAIT = """
import os, select, signal, sys
got = []
signal.signal(signal.SIGINT, lambda *_: got.append(os.write(1, b"interrupted\\n")))
print("ready", sys.stdin.isatty(), flush=True)
while not select.select([0], [], [], 0.05)[0]:
    pass
sys.exit(10 + len(got))
"""


@posix
async def test_proxy_serves_until_it_is_stopped(workspace, provider):
    command = [*CTXSIEVE, "proxy", "--port", "0", "--upstream", provider.url]
    proxy = await asyncio.create_subprocess_exec(
        *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    try:
        address = (await proxy.stdout.readline()).decode().split()[2].rstrip(",")
        agent = Messages(address, stream=True, tools=())
        agent.items.append({"role": "user", "content": SECRET})
        assert await agent.send("Be brief.") == ("Done.", [])
        await agent.client.close()
    finally:
        proxy.terminate()
        _, said = await proxy.communicate()
    assert address.startswith("http://127.0.0.1:") and SECRET not in traffic(provider)
    assert proxy.returncode == 0 and b"1 github-token" in said


def test_proxy_names_a_taken_port_and_a_bad_upstream(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_cli("proxy", "--port", port, *NOWHERE)
    assert done.returncode == 2 and f"port {port}" in done.stderr
    done = run_cli("proxy", "--upstream", "example.com")
    assert done.returncode == 2 and "http://" in done.stderr


async def test_run_passes_on_input_output_and_exit_code_and_sums_up(workspace, provider):
    command = ["run", "--upstream", provider.url, "--", sys.executable, "-c", ASK]
    done = await asyncio.to_thread(run_cli, *command, stdin=f"Use {SECRET}\n")
    assert (done.returncode, done.stdout.strip()) == (7, "Done.")
    assert "Use " in traffic(provider) and SECRET not in traffic(provider)
    spent, saved, withheld = done.stderr.splitlines()
    assert "$0.002" in spent and "1 request" in spent and "~" not in spent
    assert "saved net" in saved and withheld.endswith("1 github-token")


def test_run_names_a_missing_program(workspace):
    done = run_cli("run", *NOWHERE, "--", "no-such-agent")
    assert done.returncode == 2 and "no-such-agent is not installed" in done.stderr


@posix
def test_run_passes_on_signals_and_warns_when_nothing_came_through(workspace):
    command = [*CTXSIEVE, "run", *NOWHERE, "--", sys.executable, "-c", WAIT]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes, text=True, start_new_session=True) as run:
        assert run.stdout.readline() == "ready False\n"
        run.send_signal(signal.SIGINT)
        assert run.stdout.readline() == "interrupted\n"
        run.terminate()
        assert run.wait(30) == 128 + signal.SIGTERM
        assert "no model request came through" in run.stderr.read()


@posix
def test_ctrl_c_in_a_terminal_reaches_the_agent_once(workspace):
    ours, theirs = os.openpty()
    log_in = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [*CTXSIEVE, "run", *NOWHERE, "--", sys.executable, "-c", WAIT]
    with (
        subprocess.Popen([sys.executable, "-c", log_in, *command], stdin=theirs) as run,
        os.fdopen(ours, "r+b", buffering=0) as terminal,
    ):
        os.close(theirs)
        assert b"ready True" in terminal.readline()
        terminal.write(b"\x03")
        assert b"interrupted" in terminal.readline()
        terminal.write(b"\n")
        assert run.wait(30) == 11


@posix
def test_the_canary_fails_an_agent_that_is_missing_or_silent_or_leaks(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (missing,) = check_agent("claude")
    assert not missing.ok and "not installed" in missing.detail
    (tmp_path / "claude").write_text("#!/bin/sh\necho Please log in\n")
    (tmp_path / "claude").chmod(0o755)
    (silent,) = check_agent("claude")
    assert not silent.ok and "Please log in" in silent.detail
    (tmp_path / "claude").write_text(f"#!{sys.executable}{LEAKY}")
    verdicts = {check.name: check.ok for check in check_agent("claude")}
    assert verdicts == {"traffic": True, "prompt": False, "tool result": False, "recall": False}
