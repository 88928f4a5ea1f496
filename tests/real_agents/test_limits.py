"""A limit or a pause stops each real agent, which shows why and does not try again."""

import pytest

from ctxsieve.proxy.scripted import Turn
from tests.inprocess import InProcess
from tests.proxy.strict import StrictProvider, results
from tests.real_agents.setups import write
from tests.real_agents.test_agents import claude, codex, ctxsieve, is_step, named, opencode

ERRAND = "Count the lighthouses"
DELEGATE = {"description": "Count", "prompt": ERRAND}
AGENTS = [claude, codex, opencode]


def steps_of(provider):
    return [received for received in provider.received if is_step(received)]


@pytest.mark.parametrize("agent", AGENTS, ids=named)
async def test_a_spent_day_is_shown_without_a_retry(agent, environ, home, workspace):
    """The amount looks like an HTTP status that is worth retrying."""
    write(workspace / ".ctxsieve.toml", "[limits]\nday_dollars = 500\n")
    earlier, request = InProcess(workspace), {"model": "claude-opus-4-6", "messages": []}
    earlier.call("ctxsieve/context/bundle", session="s", format="anthropic", request=request)
    usage = {"outputTokens": 20_000_000}
    earlier.call("ctxsieve/ledger/record", session="s", sequence=1, usage=usage)
    provider = StrictProvider(lambda received: Turn("Done."))
    async with provider.serving() as url:
        setup = agent.with_key(home, workspace, url)
        run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, "Hello")

    lines = (run.stdout + run.stderr).splitlines()
    ours = [line for line in lines if "refused a request" in line]
    assert any("raise day_dollars" in line for line in lines if line not in ours), lines
    assert 1 <= len(ours) <= 2, lines  # the step, and perhaps a title
    assert not any(received.format for received in provider.received)


@pytest.mark.parametrize(
    ("agent", "delegation"),
    [
        (claude, ("Agent", DELEGATE | {"subagent_type": "general-purpose"})),
        (opencode, ("task", DELEGATE | {"subagent_type": "general"})),
    ],
    ids=["Claude", "OpenCode"],
)
async def test_a_side_agent_spends_from_the_same_limit(agent, delegation, environ, home, workspace):
    def script(received):
        if not is_step(received):
            return Turn("A title")
        done = len(results(received.body))
        if ERRAND not in str(received.body["messages"][0]):
            return Turn("Waiting.") if done else Turn("Next.", (delegation,))
        return Turn("Next.", (agent.shell(f"echo {done}"),)) if done < 20 else Turn("Counted.")

    write(workspace / ".ctxsieve.toml", "[limits]\nsession_dollars = 0.008\n")
    provider = StrictProvider(script)
    async with provider.serving() as url:
        setup = agent.with_key(home, workspace, url)
        run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, "Delegate")

    said = [line for line in (run.stdout + run.stderr).splitlines() if "refused a" not in line]
    assert any("raise session_dollars" in line for line in said), said
    assert any(ERRAND in str(step.body["messages"][0]) for step in steps_of(provider))
    assert len(steps_of(provider)) <= 5
    assert "unpriced" not in run.stderr


@pytest.mark.parametrize("agent", AGENTS, ids=named)
async def test_a_paused_session_stops_and_can_go_on(agent, environ, home, workspace):
    sidecar = InProcess(workspace)

    def script(received):
        if not is_step(received):
            return Turn("A title")
        if results(received.body):
            return Turn("All done.")
        listed = sidecar.call("ctxsieve/session/list")["sessions"]
        [name] = [each["session"] for each in listed if "/" not in each["session"]]
        sidecar.call("ctxsieve/session/pause", session=name)
        return Turn("Next.", (agent.shell("echo one"),))

    provider = StrictProvider(script)
    async with provider.serving() as url:
        setup = agent.with_key(home, workspace, url)
        environ |= setup.environ
        paused = await ctxsieve(environ, "run", "--", *setup.command, "Hello")
        assert len(steps_of(provider)) == 1, paused.stdout + paused.stderr
        assert "Resumed" in (await ctxsieve(environ, "sessions", "resume")).stdout
        resumed = await ctxsieve(environ, "run", "--", *setup.command, *agent.resume, "Go on")

    said = [
        line for line in (paused.stdout + paused.stderr).splitlines() if "refused a" not in line
    ]
    assert any("ctxsieve sessions resume" in line for line in said), said
    assert "All done." in resumed.stdout, resumed.stdout + resumed.stderr
