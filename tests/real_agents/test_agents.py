import asyncio
import json
import re
import subprocess
from itertools import islice

import pytest

from ctxsieve.proxy.scripted import Turn
from ctxsieve.proxy.sessions import tool_names
from tests.fakes import fake_secret
from tests.proxy.strict import StrictProvider, assert_append_only, results, traffic
from tests.real_agents.setups import LOGIN, Claude, Codex, OpenCode, write

TYPED, PRINTED, CONFIGURED = (fake_secret("github-token", seed) for seed in range(3))
PLAN = "The harbour launch moves to the ninth of March, before the rival's own event.\n"
CONFIG = f"api_key: {CONFIGURED}\nretries: 1\n"
SUITE = f"""
import pytest

@pytest.mark.parametrize("number", range(250))
def test_passes(number):
    pass

def test_login():
    print("using {PRINTED}")
    assert 401 == 200
"""
BURIED = "test_passes[137]"

claude, codex, opencode = Claude(), Codex(), OpenCode()


def named(value):
    return getattr(value, "__name__", type(value).__name__)


async def ctxsieve(environ, *arguments):
    return await asyncio.to_thread(
        subprocess.run,
        ["ctxsieve", *arguments],
        env=environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )


def is_step(received):
    return received.format and len(tool_names(received.request)) > 1


def model(agent):
    """Like a real model, it knows only what the requests tell it."""

    def steps(root, seen):
        yield agent.read(f"{root}/notes/plan.md")
        yield agent.shell("python -m pytest -v -p no:cacheprovider test_suite.py || true")
        yield agent.read(f"{root}/config.yaml")
        key = re.search(r"api_key: [^\n\\]+", seen[2])[0]
        yield agent.edit(f"{root}/config.yaml", f"{key}\nretries: 1", f"{key}\nretries: 5")
        yield agent.write(f"{root}/notes/plan.md", "A new plan.\n")
        yield agent.recall(handle=re.search(r"recall (\w+)\]", seen[1])[1], pattern=r"\[137\]")

    def script(received):
        if not is_step(received):
            return Turn("A title")
        root = re.search(r"Work in (\S+) with", received.raw.decode())[1]
        seen = results(received.body)
        call = next(islice(steps(root, seen), len(seen), None), None)
        return Turn("Next.", (call,)) if call else Turn("All done.")

    return script


@pytest.mark.parametrize(
    ("agent", "set_up"),
    [
        (claude, claude.with_key),
        (codex, codex.with_key),
        (opencode, opencode.with_key),
        (opencode, opencode.with_chat_gateway),
        (opencode, opencode.with_gemini_key),
    ],
    ids=named,
)
async def test_a_whole_task(agent, set_up, environ, home, workspace):
    write(workspace / ".ctxsieveignore", "notes/\n")
    write(workspace / "notes/plan.md", PLAN)
    write(workspace / "config.yaml", CONFIG)
    write(workspace / "test_suite.py", SUITE)
    provider = StrictProvider(model(agent))
    async with provider.serving() as url:
        setup = set_up(home, workspace, url)
        configuration = [file.read_bytes() for file in setup.files]
        task = f"Work in {workspace} with {TYPED} please"
        run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, task)
        resumed = await ctxsieve(
            environ | setup.environ, "run", "--", *setup.command, *agent.resume, "Go on"
        )

    assert provider.faults == []
    assert run.returncode == 0 and "All done." in run.stdout, run.stdout + run.stderr
    assert resumed.returncode == 0, resumed.stdout + resumed.stderr
    sent = traffic(provider)
    for private in (TYPED, PRINTED, CONFIGURED, "harbour launch", "skunkworks", str(workspace)):
        assert private not in sent
    assert LOGIN in sent
    steps = [received.body for received in provider.received if is_step(received)]
    assert len(steps) == 8
    assert_append_only(steps)

    withheld, log, _, _, stopped, recalled = results(steps[-1])
    assert "private" in withheld
    assert "401 == 200" in log and BURIED not in log
    assert (workspace / "config.yaml").read_text() == CONFIG.replace("retries: 1", "retries: 5")
    assert "Nothing was changed" in stopped and "plan.md" in stopped
    assert "A new plan." in json.dumps(steps[-1]) and "ctxsieve-refused" not in sent
    assert (workspace / "notes/plan.md").read_text() == PLAN
    assert BURIED in recalled and "test_passes[10]" not in recalled

    assert [file.read_bytes() for file in setup.files] == configuration
    summary = run.stderr.splitlines()[-3:]
    assert [line.split()[1] for line in summary] == ["spent", "saved", "withheld"]
    assert "3 github-token" in summary[2] and "stopped 1 tool call" in summary[2]


@pytest.mark.parametrize("agent", [claude, codex, opencode], ids=named)
async def test_a_refused_request_is_shown_and_ends_the_run(agent, environ, home, workspace):
    breaking = Turn(calls=(agent.shell("echo '[broken' > .ctxsieve.toml"),))
    provider = StrictProvider(lambda received: breaking if is_step(received) else Turn("A title"))
    async with provider.serving() as url:
        setup = agent.with_key(home, workspace, url)
        run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, "Go")
    output = (run.stdout + run.stderr).splitlines()
    from_the_agent = [line for line in output if not line.startswith("ctxsieve:")]
    assert any("is not valid TOML" in line for line in from_the_agent), output
    assert len(list(filter(is_step, provider.received))) == 1


@pytest.mark.parametrize("agent", [claude, codex, opencode], ids=named)
async def test_a_subscription_login_passes_through(agent, environ, home, workspace):
    provider = StrictProvider(lambda _: Turn("All done."))
    async with provider.serving() as url:
        setup = agent.with_subscription(home, workspace, url)
        run = await ctxsieve(environ, "run", "--", *setup.command, f"Check {TYPED} please")
    assert run.returncode == 0 and "All done." in run.stdout, run.stdout + run.stderr
    (step,) = filter(is_step, provider.received)
    assert step.headers["Authorization"] == f"Bearer {LOGIN}"
    assert TYPED not in traffic(provider) and "skunkworks" not in traffic(provider)


@pytest.mark.parametrize("agent", [claude, codex, opencode], ids=named)
async def test_the_doctor_proves_the_filter_without_the_users_provider(agent, environ, home):
    provider = StrictProvider(lambda _: Turn("Wrong provider."))
    async with provider.serving() as url:
        setup = agent.with_key(home, home / "elsewhere", url)
        run = await ctxsieve(environ | setup.environ, "doctor", setup.command[0])
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("without its made-up secret") == 2
    assert provider.received == []
