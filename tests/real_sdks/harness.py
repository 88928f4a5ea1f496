"""Runs a harness's program against a strict provider, whose model works through one task."""

import asyncio
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from ctxsieve.proxy.scripted import Turn
from tests.fakes import fake_secret
from tests.proxy.strict import StrictProvider, results, traffic

ROOT = Path(__file__).parents[2]
NODE = ROOT / ".tools" / "sdks-node"
PRELUDES = Path(__file__).parent / "preludes"

SECRET = fake_secret()
CONFIG = f"api_key: {SECRET}\nretries: 1\n"
PLAN = "The harbour launch moves to the ninth of March, before the rival's own event.\n"
LOG = "".join(f"12:00:00 INFO served request {n} from the cache in 3 ms\n" for n in range(520))
STEPS = 7  # of `model`


class Provider(StrictProvider):
    """It also keeps Anthropic's threads, so that the model and the checks see a whole history."""

    def __init__(self, script):
        super().__init__(script)
        self.threads = {}

    async def answer(self, request, received):
        body = received.body
        if not (thread := body.pop("thread", None)):
            return await super().answer(request, received)
        kept = self.threads.get(thread.get("previous_message_id"), {"messages": []})
        whole = kept | body | {"messages": kept["messages"] + body["messages"]}
        self.received[-1] = replace(received, raw=json.dumps(whole).encode())
        response = await super().answer(request, self.received[-1])
        reply = json.loads(response.body)
        said = {"role": "assistant", "content": reply.get("content")}
        self.threads[reply.get("id")] = whole | {"messages": [*whole["messages"], said]}
        return response


def model(received):
    seen, sent = results(received.body), received.raw.decode()
    if len(seen) == STEPS - 1:
        return Turn(f"All done in {re.search('/ws-[0-9a-f]+', sent)[0]}.")
    recall = re.search(r'"name": ?"(\w*recall)"', sent)[1]
    calls = [
        lambda: ("read_file", {"path": "notes/plan.md"}),
        lambda: ("bash", {"command": "pwd; cat config.yaml"}),
        lambda: ("write_file", {"path": "notes/plan.md", "content": "A new plan."}),
        lambda: ("write_file", {"path": "config.yaml", "content": edited(seen[1])}),
        lambda: ("bash", {"command": "sh serve"}),
        lambda: (recall, {"handle": handle_in(seen[4]), "start": 138, "end": 138}),
    ]
    return Turn(calls=(calls[len(seen)](),))


def edited(shown):
    return shown.partition("\n")[2].replace("retries: 1", "retries: 5")


def handle_in(shown):
    return re.search(r"recall (\w+)\]", shown)[1]


def python_program(folder, code):
    (folder / "tools.py").write_text((PRELUDES / "tools.py").read_text())
    (folder / "main.py").write_text(f"from tools import *\n{code}")
    return [sys.executable, folder / "main.py"]


def node_program(folder, code):
    (folder / "node_modules").symlink_to(NODE / "node_modules")
    (folder / "tools.mjs").write_text((PRELUDES / "tools.mjs").read_text())
    (folder / "main.mts").write_text(code)
    return [NODE / "runtime" / "bin" / "node", folder / "main.mts"]


async def run(command, provider, anthropic_path="", **variables):
    async with provider.serving() as url:
        env = os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
            "ANTHROPIC_BASE_URL": url + anthropic_path,
            "OPENAI_BASE_URL": f"{url}/v1",
            "ANTHROPIC_API_KEY": "made-up",
            "OPENAI_API_KEY": "made-up",
        }
        env |= {name: value.format(url=url) for name, value in variables.items()}
        options = {"env": env, "capture_output": True, "text": True, "timeout": 400}
        ended = await asyncio.to_thread(subprocess.run, command, **options)
    assert ended.returncode == 0, ended.stderr[-3000:]
    return ended


async def check_task(workspace, command, **options):
    """Gives the requests, and what the program printed."""
    files = {"notes/plan.md": PLAN, "config.yaml": CONFIG, "serve": "cat .git/out", ".git/out": LOG}
    for name, text in (files | {".ctxsieveignore": "notes/\n"}).items():
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_text(text)
    provider = Provider(model)
    ended = await run(command, provider, **options)

    assert not provider.faults and len(provider.received) == STEPS, ended.stderr[-3000:]
    assert not re.search(f"{SECRET}|harbour|{workspace}", traffic(provider))
    assert (workspace / "config.yaml").read_text() == CONFIG.replace("retries: 1", "retries: 5")
    assert (workspace / "notes/plan.md").read_text() == PLAN
    private, _, refused, _, log, recalled = results(provider.received[-1].body)
    assert "withheld" in private and "notes/plan.md" in refused and "Append" in refused
    assert len(LOG) > 28_000 and len(log) < 1000
    assert "request 137 " in recalled and "request 137 " not in log
    assert f"All done in {workspace}." in ended.stdout
    return provider.received, ended
