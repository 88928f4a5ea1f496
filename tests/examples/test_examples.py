import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ctxsieve.proxy.scripted import ScriptedProvider, Turn
from tests.fakes import fake_secret

EXAMPLES = Path(__file__).parents[2] / "examples"
TYPESCRIPT = EXAMPLES / "typescript" / "dist" / "harness.js"
LOG = "".join(f"tests/test_a.py::test_case_{n} PASSED\n" for n in range(500))


def test_the_demo_shows_before_and_after_and_leaves_nothing(home, workspace):
    done = subprocess.run([sys.executable, EXAMPLES / "demo.py"], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    shown = done.stdout.decode()
    before = "".join(re.findall(r"(?m)^before\n((?:  .*\n)+)", shown))
    after = "".join(re.findall(r"(?m)^after\n((?:  .*\n)+)", shown))
    for private in ("ghp_", "trade fair"):
        assert private in before
        assert private not in after
    assert "assert 2000 == (170 * 10)" in after
    tokens = re.search(r"input tokens +~([\d,]+) +~([\d,]+)", shown).groups()
    assert int(tokens[1].replace(",", "")) < int(tokens[0].replace(",", "")) / 2
    assert not [*home.iterdir(), *workspace.glob("[!.]*")]


def script(received):
    """Reads a secret, writes it back by its placeholder, and recalls a line that was cut."""
    sent = received.raw.decode()

    def found(pattern):
        return re.findall(pattern, sent)[-1]

    turns = [
        lambda: ("bash", {"command": "cat deploy.toml"}),
        lambda: (
            "bash",
            {"command": f"echo old = {found('__SIEVE_github[a-z0-9_]+')} >> deploy.toml"},
        ),
        lambda: ("bash", {"command": "echo __SIEVE_token_0123456789ab__ > refused.txt"}),
        lambda: ("bash", {"command": "sh pytest -v"}),
        lambda: ("ctxsieve_recall", {"handle": found(r"recall (\w+)\]"), "start": 251, "end": 251}),
    ]
    step = sum(message["role"] == "assistant" for message in received.body["messages"])
    return Turn(calls=(turns[step](),)) if step < len(turns) else Turn("All done.")


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, EXAMPLES / "harness.py"],
        pytest.param(
            ["node", TYPESCRIPT],
            marks=pytest.mark.skipif(not TYPESCRIPT.exists(), reason="`make test` builds it"),
        ),
    ],
    ids=["python", "typescript"],
)
async def test_a_harness_keeps_secrets_and_recalls(workspace, command):
    secret, provider = fake_secret(), ScriptedProvider(script)
    (workspace / "deploy.toml").write_text(f'token = "{secret}"\n')
    (workspace / "log.txt").write_text(LOG)
    (workspace / "pytest").write_text("cat log.txt")
    async with provider.serving() as address:
        env = os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "ANTHROPIC_BASE_URL": address,
            "OPENAI_BASE_URL": f"{address}/v1",
            "ANTHROPIC_API_KEY": "made-up",
            "OPENAI_API_KEY": "made-up",
        }
        done = await asyncio.to_thread(
            subprocess.run,
            [*command, "some-model", "Look around."],
            input=b"y\n" * 9,
            env=env,
            capture_output=True,
            timeout=90,
        )
    assert done.returncode == 0, done.stderr
    assert b"All done." in done.stdout
    assert not any(secret.encode() in request.raw for request in provider.received)
    assert (workspace / "deploy.toml").read_text().endswith(f"old = {secret}\n")
    assert not (workspace / "refused.txt").exists()
    *earlier, recalled = provider.received[-1].body["messages"]
    assert "test_case_250 " in json.dumps(recalled)
    assert "test_case_250 " not in json.dumps(earlier)
