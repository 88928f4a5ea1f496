"""Aider and mini-swe-agent, which act through text, behind `ctxsieve run`."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

import pytest

from ctxsieve.proxy.scripted import ScriptedProvider, Turn
from tests.fakes import fake_secret
from tests.proxy.strict import traffic
from tests.real_agents.setups import LOGIN, write

TOOLS = Path(__file__).parents[2] / ".tools"
KEY = fake_secret("github-token")
CONFIG = f"api_key: {KEY}\nretries: 1\n"
PLAN = "Ship in May.\nThe harbour launch moves to the ninth, before the rival's own event.\n"
QUIET = {
    "OPENAI_API_KEY": LOGIN,
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MSWEA_CONFIGURED": "true",
    "MSWEA_COST_TRACKING": "ignore_errors",
}


@pytest.fixture
def run(environ, workspace):
    write(workspace / "config.yaml", CONFIG)
    write(workspace / "notes/plan.md", PLAN)
    write(workspace / ".cursorignore", "notes/\n")

    async def run(replies, program, *arguments):
        """`replies` may name {key} and {root}, which the model copies from the requests."""

        def script(received):
            seen = traffic(provider)
            key, root = re.search(r"api_key: (\w+)|$", seen)[1], re.search(r"/ws-\w+|$", seen)[0]
            turn = replies.pop(0) if replies else Turn("Done.")
            calls = ((tool, {"command": it.format(key=key, root=root)}) for tool, it in turn.calls)
            return Turn(turn.text.format(key=key, root=root), tuple(calls))

        provider = ScriptedProvider(script)
        async with provider.serving() as url:
            ended = await asyncio.to_thread(
                subprocess.run,
                ["ctxsieve", "run", "--upstream", url, "--", TOOLS / program, *arguments],
                env=environ | QUIET,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=400,
            )
        assert ended.returncode == 0 and not replies, ended.stdout[-3000:] + ended.stderr[-3000:]
        assert not re.search(f"{KEY}|{workspace}|harbour|Ship in May", traffic(provider))
        assert (workspace / "config.yaml").read_text() == CONFIG.replace(": 1", ": 5")
        assert (workspace / "notes/plan.md").read_text() == PLAN
        assert not (workspace / "RUN.md").exists()
        return provider.received[-1].body["messages"], ended.stdout

    return run


def aider(form, *options):
    quiet = ("--no-check-update", "--no-analytics", "--no-show-model-warnings", "--no-git")
    task = ("--yes-always", "--no-pretty", "--message", "Raise the retries.", "config.yaml")
    return (
        "aider/bin/aider",
        "--model=openai/gpt-4o",
        f"--edit-format={form}",
        *quiet,
        *options,
        *task,
    )


def search(path, old, new):
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


@pytest.mark.parametrize("streaming", ["--stream", "--no-stream"])
async def test_aider_with_whole_files(run, streaming):
    files = "config.yaml\n```\napi_key: {key}\nretries: 5\n```\n\nRUN.md\n```\nUse {key}\n```\n"
    files += "\nnotes/plan.md\n```\nA new plan.\n```\n"
    _, shown = await run([Turn(files)], *aider("whole", streaming, "--file=notes/plan.md"))
    assert "ctxsieve did not let this call run" in shown


async def test_aider_with_search_and_replace(run):
    refused = search("RUN.md", "", "Use {key}\n")
    edit = search("config.yaml", "api_key: {key}\nretries: 1\n", "api_key: {key}\nretries: 5\n")
    messages, _ = await run([Turn(refused), Turn(edit)], *aider("diff"))
    written, answer = [it["content"] for it in messages if it["role"] != "system"][-2:]
    assert re.fullmatch(re.escape(refused.strip()).replace(r"\{key\}", r"\w+"), written.strip())
    assert "RUN.md does not hold" in answer and "ctxsieve-stopped" not in answer


@pytest.mark.parametrize("mode", ["fences", "tools"])
async def test_mini_swe_agent(run, mode):
    commands = [
        "pwd; cat config.yaml",
        "cat {root}/notes/plan.md",
        "echo new > notes/plan.md",
        "cat > {root}/config.yaml <<'END'\napi_key: {key}\nretries: 5\nEND",
        "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
    ]
    options = ["-m", "openai/gpt-4o", "-y", "--exit-immediately", "-t", "Raise the retries."]
    if mode == "fences":
        options += ["-c", "mini_textbased.yaml", "--model-class", "litellm_textbased"]
        turns = [Turn(f"THOUGHT: next.\n\n```mswea_bash_command\n{it}\n```") for it in commands]
    else:
        turns = [Turn("Next.", (("bash", it),)) for it in commands]
    messages, _ = await run(turns, "mini-swe-agent/bin/mini", *options)
    read, call, answer = map(json.dumps, messages[5:8])
    assert "withheld" in read and "echo new > notes/plan.md" in call and "Append to it" in answer


async def test_mini_swe_agent_recalls_by_command(environ, workspace):
    log = "".join(f"12:00:00 INFO served request {n} in 3 ms\n" for n in range(200))
    write(workspace / "serve", f"cat <<'END'\n{log}END")

    def script(received):
        last = received.body["messages"][-1]["content"]
        command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
        if len(provider.received) == 1:
            command = "sh serve"
        elif handle := re.search(r"recall (\w+)\]", last):
            command = f"ctxsieve recall {handle[1]} --pattern 'request 137 '"
        return Turn(f"THOUGHT: next.\n\n```mswea_bash_command\n{command}\n```")

    agent = [TOOLS / "mini-swe-agent/bin" / name for name in ("python", "mini")]
    agent += ["-m", "openai/gpt-4o", "-y", "--exit-immediately"]
    agent += ["-t", "Does it start?", "-c", "mini_textbased.yaml"]
    agent += ["--model-class", "litellm_textbased"]
    provider = ScriptedProvider(script)
    async with provider.serving() as url:
        ended = await asyncio.to_thread(
            subprocess.run,
            ["ctxsieve", "run", "--recall-by-command", "--upstream", url, "--", *agent],
            env=environ | QUIET,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=400,
        )
    assert ended.returncode == 0, ended.stderr[-3000:]
    system, _, _, cut, _, recalled = (
        it["content"] for it in provider.received[-1].body["messages"]
    )
    assert "ctxsieve recall HANDLE" in system and len(cut) < 1000
    assert "request 137 " in recalled and "request 137 " not in cut
