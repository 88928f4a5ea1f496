"""The real Gemini CLI, with an API key, on Vertex, and under a Google login."""

import json
import re
from itertools import islice

import pytest

from ctxsieve.proxy.scripted import Turn
from tests.proxy.strict import StrictProvider, assert_append_only, results, traffic
from tests.real_agents.setups import LOGIN, Gemini, write
from tests.real_agents.test_agents import (
    CONFIG,
    CONFIGURED,
    PLAN,
    TYPED,
    ctxsieve,
    is_step,
    named,
)

gemini = Gemini()
PROJECT = gemini.PROJECT
LOG = "".join(
    f"12:00:{n % 60:02} INFO worker handled request {n:04} in 12 ms\n" for n in range(560)
)
LOG += "12:10:00 ERROR worker lost its database\n"


def model(received):
    """It knows only what the requests tell it."""

    def steps(root, seen):
        yield gemini.read(f"{root}/notes/plan.md")
        yield gemini.read(f"{root}/config.yaml")
        key = re.search(r"api_key: \S+", seen[1])[0]
        yield gemini.edit(f"{root}/config.yaml", f"{key}\nretries: 1", f"{key}\nretries: 5")
        yield gemini.shell("./serve")
        yield gemini.recall(handle=re.search(r"recall (\w+)\]", seen[3])[1], pattern="0137")
        yield gemini.write(f"{root}/notes/plan.md", "A new plan.\n")

    if not is_step(received):
        return Turn("{}")
    root = re.search(r"Work in (\S+) with", received.raw.decode())[1]
    seen = results(received.body)
    call = next(islice(steps(root, seen), len(seen), None), None)
    return Turn("Next.", (call,)) if call else Turn(f"All done in {root}.")


@pytest.mark.parametrize(
    "set_up", [gemini.in_a_script, gemini.on_vertex, gemini.with_subscription], ids=named
)
async def test_a_whole_task(set_up, environ, home, workspace):
    write(workspace / ".ctxsieveignore", "notes/\n")
    write(workspace / "notes/plan.md", PLAN)
    write(workspace / "config.yaml", CONFIG)
    write(workspace / "serve", f"#!/bin/sh\ncat <<END\n{LOG}END\n").chmod(0o755)
    provider = StrictProvider(model)
    async with provider.serving() as url:
        setup = set_up(home, workspace, url)
        configuration = [file.read_bytes() for file in setup.files]
        task = f"Work in {workspace} with {TYPED} please"
        run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, task)

    assert provider.faults == []
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"All done in {workspace}." in run.stdout
    sent = traffic(provider)
    for private in (
        TYPED,
        CONFIGURED,
        "harbour launch",
        "skunkworks",
        str(workspace),
        "x-ctxsieve",
    ):
        assert private not in sent
    assert LOGIN in sent
    if set_up == gemini.with_subscription:
        paying = [it.body.get("project") for it in provider.received if it.format]
        assert set(paying) == {provider.received[0].body["cloudaicompanionProject"]} == {PROJECT}
    steps = [received.body for received in provider.received if is_step(received)]
    assert len(steps) == 7
    assert_append_only(steps)

    withheld, _, _, log, recalled, stopped = results(steps[-1])
    assert "private" in withheld
    assert (workspace / "config.yaml").read_text() == CONFIG.replace("retries: 1", "retries: 5")
    assert len(LOG) > 28_000 and len(log) < 1000 and "lost its database" in log
    assert "request 0137" in recalled and "request 0137" not in log
    assert "Nothing was changed" in stopped and "ctxsieve-refused" not in sent
    assert "A new plan." in json.dumps(steps[-1])
    assert (workspace / "notes/plan.md").read_text() == PLAN

    assert [file.read_bytes() for file in setup.files] == configuration
    assert not (home / ".gemini/extensions/ctxsieve").exists()
    summary = run.stderr.splitlines()[-3:]
    assert [line.split()[1] for line in summary] == ["spent", "saved", "withheld"]
    assert "$" in summary[0] and "stopped 1 tool call" in summary[2]


async def test_an_attached_private_file_stays_out_and_a_session_resumes(environ, home, workspace):
    write(workspace / ".ctxsieveignore", "notes/\n")
    write(workspace / "notes/plan.md", PLAN)
    write(workspace / "config.yaml", CONFIG)
    turns = [Turn(calls=(gemini.read("config.yaml"), gemini.read("notes/plan.md")))]
    provider = StrictProvider(lambda it: turns.pop() if turns and is_step(it) else Turn("Done."))
    async with provider.serving() as url:
        setup = gemini.with_key(home, workspace, url)
        for words in (["Sum up @notes/plan.md"], ["Go on", *gemini.resume]):
            run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, *words)
            assert run.returncode == 0, run.stdout + run.stderr
    assert provider.faults == []
    config, plan = results(provider.received[-1].body)
    assert "retries: 1" in config and "private" in plan
    assert "harbour launch" not in traffic(provider) and CONFIGURED not in traffic(provider)


async def test_a_limit_is_shown_and_ends_the_run(environ, home, workspace):
    write(workspace / ".ctxsieve.toml", "[limits]\nsession_dollars = 0.001\n")
    provider = StrictProvider(lambda _: Turn(calls=(gemini.shell("true"),)))
    async with provider.serving() as url:
        setup = gemini.with_key(home, workspace, url)
        run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, "Go")
    from_the_agent = [line for line in run.stderr.splitlines() if not line.startswith("ctxsieve:")]
    assert run.returncode != 0 and any("limit" in line for line in from_the_agent), run.stderr
    assert len(provider.received) == 1


@pytest.mark.parametrize("set_up", [gemini.with_key, gemini.with_subscription], ids=named)
async def test_the_doctor_proves_the_filter(set_up, environ, home, workspace):
    setup = set_up(home, workspace, "http://127.0.0.1:9")
    run = await ctxsieve(environ | setup.environ, "doctor", "gemini")
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("without its made-up secret") == 2
