"""After `ctxsieve protect`, each agent is started as its user or its extension would start it."""

import asyncio
import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from ctxsieve.proxy.scripted import ScriptedProvider, Turn
from ctxsieve.text import jsonc
from tests.fakes import fake_secret
from tests.proxy.clouds import NO_METADATA, CloudProvider
from tests.proxy.strict import results, traffic
from tests.real_agents.conftest import INSTALLED
from tests.real_agents.setups import LOGIN, Claude, Codex, Gemini, OpenCode, write
from tests.real_agents.test_agents import PLAN, ctxsieve, is_step, named
from tests.real_agents.test_clouds import bedrock_signed

TYPED = fake_secret("github-token", 7)


@pytest.fixture
def environ(environ, home):
    """`protect` looks for agents and shells on PATH, so that holds only what is named here."""
    for name in ("sh", "bash", "env", "cat", "head", "git", "seq", "rev"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    (home / "bin/ctxsieve").symlink_to(Path(sys.executable).with_name("ctxsieve"))
    quiet = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "CLINE_NO_AUTO_UPDATE": "1"}
    return environ | quiet | {"PATH": f"{INSTALLED}:{home / 'bin'}"}


@pytest.fixture(autouse=True)
async def private_plan(workspace, environ):
    write(workspace / ".ctxsieveignore", "notes/\n")
    write(workspace / "notes/plan.md", PLAN)
    write(workspace / "README.md", "A public note about the quay.\n")
    yield
    await ctxsieve(environ, "unprotect", "--yes")


def calling(*calls):
    """A model that makes these calls, one a step."""

    def script(received):
        done = len(results(received.body)) if is_step(received) else len(calls)
        return Turn(calls=calls[done : done + 1]) if done < len(calls) else Turn("All done.")

    return ScriptedProvider(script)


async def protect(environ, agent):
    run = await ctxsieve(environ, "protect", agent, "--yes")
    assert run.returncode == 0, run.stdout + run.stderr


async def status(environ, agent):
    run = await ctxsieve(environ, "status", "--json")
    return next(it for it in json.loads(run.stdout)["agents"] if it["name"] == agent)


async def typed(environ, *words, code=0):
    """In a new terminal."""
    run = await asyncio.to_thread(
        subprocess.run,
        ["bash", "--noprofile", "--norc", "-c", f". ~/.bashrc\n{shlex.join(map(str, words))}"],
        env=environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert run.returncode == code, run.stdout + run.stderr
    return run.stdout + run.stderr


@asynccontextmanager
async def json_lines(environ, folder, *command):
    """Gives a function that sends a message, and then reads until one is `wanted`."""
    pipe = subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, env=environ, cwd=folder, stdin=pipe, stdout=pipe, limit=2**24
    )

    async def exchange(message, wanted):
        process.stdin.write(json.dumps(message).encode() + b"\n")
        async with asyncio.timeout(240):
            while not wanted(reply := json.loads(await process.stdout.readline())):
                assert "error" not in reply, reply
        return reply

    try:
        yield exchange
    finally:
        process.stdin.close()
        await process.communicate()
    assert process.returncode == 0


def assert_filtered(provider):
    sent = traffic(provider)
    assert "harbour launch" not in sent and TYPED not in sent
    assert "private" in results([it for it in provider.received if is_step(it)][-1].body)[0]


@pytest.mark.parametrize("agent", [Claude(), Codex(), OpenCode()], ids=named)
async def test_the_plain_command_is_protected_and_a_bypass_is_noticed(
    agent, environ, home, workspace
):
    provider = calling(agent.read(f"{workspace}/notes/plan.md"))
    async with provider.serving() as url:
        setup = agent.with_key(home, workspace, url)
        environ, (name, *options) = environ | setup.environ, setup.command
        await protect(environ, name)
        assert "All done." in await typed(environ, name, *options, f"Read it with {TYPED}")
        assert_filtered(provider)
        covered = await status(environ, name)
        assert (
            covered["level"] == "protected" and covered["lastTraffic"] and not covered["bypassed"]
        )
        await typed(environ, INSTALLED / name, *options, *agent.resume, "Go on")
    assert "harbour launch" in traffic(provider)
    assert len((await status(environ, name))["bypassed"]) == 1


async def test_claude_code_as_its_extension_starts_it(environ, home, workspace):
    agent = Claude()
    settings = write(home / ".config/Code/User/settings.json", "// mine\n{}")
    provider = calling(agent.read(f"{workspace}/notes/plan.md"))
    async with provider.serving() as url:
        environ |= agent.with_key(home, workspace, url).environ
        await protect(environ, "claude")
        command = [
            jsonc.get(settings.read_text(), ["claudeCode.claudeProcessWrapper"]),
            (INSTALLED / "claude").resolve(),
            *("--output-format", "stream-json", "--verbose", "--input-format", "stream-json"),
            *("--permission-prompt-tool", "stdio", "--setting-sources=user,project,local"),
            *("--mcp-config", '{"mcpServers": {}}', "--include-partial-messages"),
        ]
        prompt = {"type": "user", "message": {"role": "user", "content": f"Read it with {TYPED}"}}
        async with json_lines(environ, workspace, *command) as exchange:
            ending = await exchange(prompt, lambda reply: reply["type"] == "result")
    assert ending["result"] == "All done."
    assert_filtered(provider)
    assert "mcp__ctxsieve__recall" in traffic(provider)


async def test_codex_as_its_extension_starts_it_outside_the_project(environ, home, workspace):
    agent = Codex()
    settings = write(home / ".config/Code/User/settings.json", "{}")
    listing = agent.shell("seq -f 'step %g finished' 3000")

    def script(received):
        seen = results(received.body) if is_step(received) else [None] * 3
        if len(seen) == 2:
            handle = re.search(r"recall (\w+)\]", seen[1])[1]
            return Turn(calls=(agent.recall(handle=handle, pattern="step 177 "),))
        calls = (agent.read("notes/plan.md"), listing)[len(seen) :][:1]
        return Turn(calls=calls) if calls else Turn("All done.")

    provider = ScriptedProvider(script)
    async with provider.serving() as url:
        environ |= agent.with_key(home, workspace, url).environ
        await protect(environ, "codex")
        launcher = jsonc.get(settings.read_text(), ["chatgpt.cliExecutable"])
        async with json_lines(environ, home, launcher, "app-server") as exchange:

            async def ask(method, until=None, **params):
                request = {"id": method, "method": method, "params": params}
                key, value = ("method", until) if until else ("id", method)
                return await exchange(request, lambda reply: reply.get(key) == value)

            await ask("initialize", clientInfo={"name": "editor", "version": "1"})
            started = await ask("thread/start", cwd=str(workspace), approvalPolicy="never")
            text = [{"type": "text", "text": f"Read it with {TYPED}"}]
            thread = started["result"]["thread"]["id"]
            await ask("turn/start", until="turn/completed", threadId=thread, input=text)
    assert_filtered(provider)
    assert "step 177 finished" in results(provider.received[-1].body)[2]


async def test_copilot_is_guarded(environ, workspace):
    provider = calling(
        ("view", {"path": f"{workspace}/notes/plan.md"}),
        ("bash", {"command": "cd notes && cat plan.md", "description": "Print it"}),
        ("grep", {"pattern": "harbour", "output_mode": "content"}),
        ("bash", {"command": "cat $(echo seton | rev)/plan.md", "description": "Print it"}),
        ("view", {"path": f"{workspace}/README.md"}),
    )
    async with provider.serving() as url:
        environ |= {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "coder"}
        await protect(environ, "copilot")
        assert "All done." in await typed(environ, "copilot", "--allow-all", "-p", "Look around")
        *stopped, public = results([it for it in provider.received if is_step(it)][-1].body)
        for prompt in (f"Use {TYPED}", f"Translate: {PLAN}", "Explain @notes/plan.md"):
            assert "ctxsieve" in await typed(environ, "copilot", "-p", prompt, code=1)
    assert len(stopped) == 4 and all("ctxsieve" in result for result in stopped), stopped
    assert "the quay" in public
    assert "harbour launch" not in traffic(provider) and TYPED not in traffic(provider)
    covered = await status(environ, "copilot")
    assert covered["level"] == "guarded" and covered["lastTraffic"]


@pytest.mark.parametrize("name", ["anthropic", "openai-compatible", "openai-native", "openrouter"])
async def test_cline_goes_through_the_stable_address(name, environ, home, workspace):
    provider = calling(("run_commands", {"commands": ["cat notes/plan.md"]}))
    async with provider.serving() as url:
        model = "claude-sonnet-4-5" if name == "anthropic" else "gpt-5"
        settings = {"provider": name, "apiKey": LOGIN, "model": model, "baseUrl": f"{url}/v1"}
        saved = {"settings": settings, "updatedAt": "2026-01-01T00:00:00Z", "tokenSource": "manual"}
        chosen = {"version": 1, "lastUsedProvider": name, "providers": {name: saved}}
        file = write(home / ".cline/data/settings/providers.json", chosen)
        await protect(environ, "cline")
        await typed(
            environ, "cline", "--act", "--auto-approve", "true", "-t", "60", f"Read it with {TYPED}"
        )
    assert_filtered(provider)
    covered = await status(environ, "cline")
    assert covered["level"] == "protected" and covered["lastTraffic"]
    await ctxsieve(environ, "unprotect", "--yes")
    assert json.loads(file.read_text())["providers"][name]["settings"]["baseUrl"] == f"{url}/v1"


@pytest.mark.parametrize("set_up", [Gemini().with_key, Gemini().with_subscription], ids=named)
async def test_gemini_is_protected_under_each_login(set_up, environ, home, workspace):
    provider = calling(Gemini().read(f"{workspace}/notes/plan.md"))
    async with provider.serving() as url:
        setup = set_up(home, workspace, url)
        environ, (name, *options) = environ | setup.environ, setup.command
        await protect(environ, name)
        assert "All done." in await typed(environ, name, *options, f"Read it with {TYPED}")
        assert_filtered(provider)
        covered = await status(environ, name)
        assert covered["level"] == "protected" and covered["lastTraffic"]
        assert not covered["bypassed"]
        await typed(environ, INSTALLED / name, *options, "Read it")
    assert "harbour launch" in traffic(provider)
    assert len((await status(environ, name))["bypassed"]) == 1


async def test_the_launcher_signs_for_bedrock(environ):
    await protect(environ, "claude")
    provider = CloudProvider(lambda _: Turn("All done."))
    async with provider.serving() as url:
        await typed(environ | NO_METADATA | bedrock_signed(url), "claude", "-p", f"Check {TYPED}")
    assert provider.signers and provider.faults == []
    assert "Check __SIEVE" in traffic(provider) and TYPED not in traffic(provider)
