"""`ctxsieve audit` finds and reads the logs that the real agents write."""

import asyncio
import json
import subprocess

import pytest

from ctxsieve.providers.script import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS
from ctxsieve.proxy.scripted import ScriptedProvider, Turn
from ctxsieve.proxy.sessions import tool_names
from tests.fakes import fake_secret
from tests.real_agents.setups import Claude, Codex, Gemini, OpenCode, write


@pytest.mark.parametrize(
    "agent", [Claude(), Codex(), OpenCode(), Gemini()], ids=lambda a: type(a).__name__
)
async def test_a_run_without_ctxsieve(agent, environ, home, workspace):
    write(workspace / "config.yaml", f"token: {fake_secret()}\n")
    calls = [agent.read(f"{workspace}/config.yaml"), *[agent.shell("git show nowhere")] * 3]
    calls.append(agent.write(f"{workspace}/app.py", "print(1)\n"))
    turns = iter([*(Turn("Next.", (call,)) for call in calls), Turn("All done.")])

    def script(received):
        is_step = received.format and len(tool_names(received.body)) > 1
        return next(turns) if is_step else Turn("A title")

    def run(*command):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 240}
        return subprocess.run(command, env=environ | setup.environ, check=True, **options).stdout

    async with ScriptedProvider(script).serving() as url:
        setup = agent.with_key(home, workspace, url)
        await asyncio.to_thread(run, *setup.command, "Go")

    report = json.loads(run("ctxsieve", "audit", "--json"))
    [session], analysis = report["sessions"], report["analysis"]
    counts = [session["usage"][f"{name}Tokens"] for name in ("input", "cacheRead", "output")]
    assert counts == [6 * INPUT_TOKENS, 6 * CACHED_TOKENS, 6 * OUTPUT_TOKENS]
    assert report["skipped"] == []
    assert "github-token" in [leak["kind"] for leak in analysis["leaks"] if leak["rotate"]]
    assert [w["code"] for w in analysis["warnings"]] == ["repeated-failure", "untested-edits"]
