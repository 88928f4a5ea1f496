"""Proves that an agent's traffic is filtered, with made-up secrets and no real provider.

The agent runs under the user's own login and settings, since those are what could bypass the proxy.
"""

import asyncio
import os
import secrets
import subprocess
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ctxsieve.agents.agent import Canary
from ctxsieve.agents.registry import AGENTS
from ctxsieve.errors import InputError, SieveError
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.recall import offers_recall
from ctxsieve.proxy.running import AgentCommand, redirected
from ctxsieve.proxy.scripted import Received, ScriptedProvider, Turn
from ctxsieve.proxy.server import Proxy
from ctxsieve.proxy.sessions import tool_names
from ctxsieve.text.figures import counted

TIMEOUT_SECONDS = 120
_FILE = "canary.txt"


@dataclass(frozen=True)
class Proof:
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class _Bait:
    """A secret beside a harmless word. Unless the word arrives, nothing is proved."""

    word: str
    secret: str

    @classmethod
    def fresh(cls) -> "_Bait":
        return cls(f"canary{secrets.randbelow(10**6):06}", "ghp_" + secrets.token_hex(18))

    def check(self, name: str, traffic: str) -> Proof:
        if self.secret in traffic:
            return Proof(name, False, "its made-up secret reached the upstream")
        if self.word not in traffic:
            return Proof(name, False, "it never reached the upstream, so nothing is proved")
        return Proof(name, True, "it arrived without its made-up secret")


def check_agent(agent: str) -> list[Proof]:
    canaries = {name: known.canary for name, known in AGENTS.items() if known.canary}
    if agent not in canaries:
        raise InputError(f"the agent must be one of {', '.join(canaries)}")
    with TemporaryDirectory(prefix="ctxsieve-", ignore_cleanup_errors=True) as folder:
        try:
            return asyncio.run(_check(agent, canaries[agent], Path(folder).resolve()))
        except SieveError as error:
            return [Proof(agent, False, str(error))]


async def _check(agent: str, canary: Canary, folder: Path) -> list[Proof]:
    typed, read = _Bait.fresh(), _Bait.fresh()
    project = folder / "project"
    project.mkdir()
    (project / _FILE).write_text(f"{read.word}\n{read.secret}\n")
    environ = {"CTXSIEVE_HOME": str(folder / "state"), "CTXSIEVE_OFFLINE": "1", "PWD": str(project)}
    engine = open_engine([project], os.environ | environ)
    words = [agent, *canary.arguments, f"Reply OK. {typed.word} {typed.secret}"]
    provider = ScriptedProvider(_call_once(canary.read_calls(project / _FILE)))
    async with (
        provider.serving() as upstream,
        aclosing(Proxy(engine, lambda _: None)) as proxy,
        redirected(
            proxy, engine.workspace, AgentCommand.typed(words, os.environ, upstream), project
        ) as launch,
    ):
        ending = await asyncio.to_thread(_ending, launch.command, launch.environ, project)
    requests = [received for received in provider.received if received.format]
    if not requests:
        last = engine.redactor().text(ending).text
        return [Proof("traffic", False, f"no request came through the proxy; {agent} said: {last}")]
    traffic = "\n".join(f"{r.path} {dict(r.headers)} {r.raw.decode()}" for r in provider.received)
    recall = any(offers_recall(received.request) for received in requests)
    has_tool = "the model has the tool" if recall else "the model lacks the tool, so nothing is cut"
    return [
        Proof("traffic", True, f"{counted(len(requests), 'request')} came through the proxy"),
        typed.check("prompt", traffic),
        read.check("tool result", traffic),
        Proof("recall", recall, has_tool),
    ]


def _ending(command: list[str], environ: dict[str, str], folder: Path) -> str:
    """Runs the agent, and gives the last line that it printed."""
    with (folder.parent / "output").open("w+b") as output:
        try:
            subprocess.run(
                command,
                cwd=folder,
                env=environ,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"nothing final within {TIMEOUT_SECONDS} s"
        output.seek(0)
        return output.read().decode(errors="replace").strip().rpartition("\n")[2][:300] or "nothing"


def _call_once(unused: dict[str, Any]) -> Callable[[Received], Turn]:
    def script(received: Received) -> Turn:
        offered = tool_names(received.request)
        calls = tuple(call for call in unused.items() if call[0] in offered)[:1]
        if not calls:
            return Turn("OK")
        unused.clear()
        return Turn(calls=calls)

    return script
