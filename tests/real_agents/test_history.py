"""Claude Code's own requests, folded and shortened, under a provider that binds its thinking."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager

import pytest

from ctxsieve.proxy.scripted import Turn
from ctxsieve.text.size import estimate_tokens
from tests.proxy.rules import history, signature_in
from tests.proxy.strict import StrictProvider, assert_append_only, results
from tests.real_agents.setups import Claude, write
from tests.real_agents.test_agents import is_step
from tests.runs import source

claude = Claude()
NEWEST = "claude-opus-5-6"
PATIENCE = 240  # seconds


@asynccontextmanager
async def conversation(provider, environ, home, workspace, **options):
    """Drives Claude Code as its editor extension does. Gives a function to say something."""
    async with provider.serving() as url:
        setup = claude.with_key(home, workspace, url)
        process = await asyncio.create_subprocess_exec(
            *("ctxsieve", "run", "--", "claude", "--allowedTools=Read,Bash,Agent", "-p"),
            *(f"--model={NEWEST}", "--input-format=stream-json", "--output-format=stream-json"),
            "--verbose",
            env=environ | setup.environ,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            limit=2**24,
        )

        def send(**event):
            process.stdin.write(json.dumps(event).encode() + b"\n")

        async def say(text, until=lambda event: event["type"] == "result"):
            send(type="user", message={"role": "user", "content": text})
            async with asyncio.timeout(PATIENCE):
                while not until(event := json.loads(await process.stdout.readline())):
                    pass
            return event

        send(type="control_request", request_id="1", request={"subtype": "initialize"} | options)
        try:
            yield say
        finally:
            process.terminate()
            await process.communicate()


@pytest.fixture
def uncached(monkeypatch, workspace):
    """A provider that reports no cache reads makes a fold free, as a long pause would."""
    monkeypatch.setattr("ctxsieve.providers.script.INPUT_TOKENS", 20_000)
    monkeypatch.setattr("ctxsieve.providers.script.CACHED_TOKENS", 0)
    write(workspace / ".ctxsieve.toml", f"[prices.{NEWEST}]\ninput = 4\noutput = 20\n")


def playing(turns):
    return lambda received: next(turns) if is_step(received) else Turn("A title")


def searching(workspace, count):
    for number in range(count):
        write(workspace / f"hits{number}", source(f"hit{number}", 150))
        write(workspace / f"find{number}", f"cat hits{number}\n")
        yield Turn("Next.", (claude.shell(f"sh < find{number}"),))


async def test_a_session_folds_when_the_user_speaks(uncached, environ, home, workspace):
    turns = [*searching(workspace, 16), Turn("Found it."), *searching(workspace, 2), Turn("Done.")]
    provider = StrictProvider(playing(iter(turns)))
    async with conversation(provider, environ, home, workspace) as say:
        await say("Look for the leak")
        assert (await say("Now mend it"))["result"] == "Done."

    assert provider.faults == []
    steps = [received.body for received in provider.received if is_step(received)]
    first, second = steps[:17], steps[17:]
    assert_append_only(first)
    assert_append_only(second)
    assert "folded" in json.dumps(second[0]["messages"]) and len(results(second[0])) < 8
    thinking = [sum(map(bool, map(signature_in, history(body)[2:]))) for body in steps]
    assert thinking == [*range(17), 0, 1, 2]


async def test_a_rejected_fold_is_invisible_to_the_agent(uncached, environ, home, workspace):
    turns = [*searching(workspace, 16), Turn("Found it."), *searching(workspace, 1), Turn("Done.")]
    provider = StrictProvider(playing(iter(turns)))
    provider.refuses = lambda body: "folded" in json.dumps(body["messages"])
    async with conversation(provider, environ, home, workspace) as say:
        await say("Look for the leak")
        assert (await say("Now mend it"))["result"] == "Done."
    assert len(provider.faults) == 1
    *_, rejected, resent, last = (r.body for r in provider.received if is_step(r))
    assert len(results(rejected)) < len(results(resent)) == 16
    assert sum(map(bool, map(signature_in, history(resent)[2:]))) == 17
    assert_append_only([resent, last])


async def test_one_line_calls_cost_a_fifth_and_compaction_is_whole(environ, home, workspace):
    """A side agent reads 100,000 tokens, and waits until its status has been asked for."""
    reads = [write(workspace / f"m{n}.py", source(f"m{n}", 700)) for n in range(12)]
    waiting = claude.shell("until test -e asked; do sleep 1; done")
    side = [Turn("Next.", (claude.read(str(path)),)) for path in reads]
    side = iter([*side, Turn("Waiting.", (waiting,)), Turn("Read them.")])
    task = {"description": "Read", "prompt": "Read the modules", "run_in_background": True}
    main = iter([Turn("Starting.", (("Agent", task),))])
    side_steps, statuses = [], []

    def script(received):
        if "x-claude-code-agent-id" not in received.headers:
            return next(main, Turn("Done.")) if is_step(received) else Turn("A line")
        if "most recent action" not in json.dumps(received.body["messages"][-2:]):
            side_steps.append(received.body)
            return next(side)
        if len(side_steps) > len(reads):
            statuses.append(received.body)
            write(workspace / "asked", "")
        return Turn("Reading modules")

    provider = StrictProvider(script)
    async with conversation(provider, environ, home, workspace, agentProgressSummaries=True) as say:
        await say("Start", until=lambda event: event.get("subtype") == "task_notification")
        await say("/compact", until=lambda event: event.get("subtype") == "compact_boundary")

    assert provider.faults == []
    assert_append_only(side_steps)
    whole = estimate_tokens(json.dumps(history(side_steps[-2])))
    short = estimate_tokens(json.dumps(history(statuses[0])))
    print(f"status call: {short} tokens, in place of {whole} read from the cache")
    assert whole > 100_000 and short < whole * 0.05 / 5
    assert "m11.py" in json.dumps(statuses[0])
    compaction = provider.received[-1].body
    assert "detailed summary" in json.dumps(compaction["messages"][-2:]) and results(compaction)
