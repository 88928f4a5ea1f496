"""Proves that an agent's traffic is filtered, with made-up secrets and no real provider.

The agent runs under the user's own login and settings, since those are what could bypass the proxy.
"""

import asyncio
import os
import secrets
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ctxsieve.errors import InputError, SieveError
from ctxsieve.providers.wire import Json
from ctxsieve.proxy.running import redirected
from ctxsieve.proxy.scripted import Received, ScriptedProvider, Turn
from ctxsieve.proxy.sessions import offers_recall, tool_names
from ctxsieve.service import Service
from ctxsieve.text import jsontext
from ctxsieve.text.figures import counted

TIMEOUT_SECONDS = 120
_ARGUMENTS = {
    "claude": ["--no-session-persistence", "-p"],
    "codex": ["exec", "--ephemeral", "--skip-git-repo-check"],
    "opencode": ["run"],
}
_FILE = "canary.txt"


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class _Canary:
    """A secret beside a harmless word. Unless the word arrives, nothing is proved."""

    word: str
    secret: str

    @classmethod
    def hatch(cls) -> "_Canary":
        return cls(f"canary{secrets.randbelow(10**6):06}", "ghp_" + secrets.token_hex(18))

    def check(self, name: str, traffic: str) -> Check:
        if self.secret in traffic:
            return Check(name, False, "its made-up secret reached the upstream")
        if self.word not in traffic:
            return Check(name, False, "it never reached the upstream, so nothing is proved")
        return Check(name, True, "it arrived without its made-up secret")


def check_agent(agent: str) -> list[Check]:
    if agent not in _ARGUMENTS:
        raise InputError(f"the agent must be one of {', '.join(_ARGUMENTS)}")
    with TemporaryDirectory(prefix="ctxsieve-", ignore_cleanup_errors=True) as folder:
        try:
            return asyncio.run(_check(agent, Path(folder).resolve()))
        except SieveError as error:
            return [Check(agent, False, str(error))]


async def _check(agent: str, folder: Path) -> list[Check]:
    typed, read = _Canary.hatch(), _Canary.hatch()
    project = folder / "project"
    project.mkdir()
    (project / _FILE).write_text(f"{read.word}\n{read.secret}\n")
    environ = {"CTXSIEVE_HOME": str(folder / "state"), "CTXSIEVE_OFFLINE": "1", "PWD": str(project)}
    service = Service([project], os.environ | environ)
    command = [agent, *_ARGUMENTS[agent], f"Reply OK. {typed.word} {typed.secret}"]
    provider = ScriptedProvider(_read_once(project / _FILE))
    async with (
        provider.serving() as upstream,
        redirected(service, command, project, upstream, lambda _: None) as (launch, _),
    ):
        ending = await asyncio.to_thread(_ending, launch.command, launch.environ, project)
    requests = [received for received in provider.received if received.format]
    if not requests:
        last = service.guard.redactor().text(ending).text
        return [Check("traffic", False, f"no request came through the proxy; {agent} said: {last}")]
    traffic = "\n".join(f"{r.path} {dict(r.headers)} {r.raw.decode()}" for r in provider.received)
    recall = any(offers_recall(request.body) for request in requests)
    return [
        Check("traffic", True, f"{counted(len(requests), 'request')} came through the proxy"),
        typed.check("prompt", traffic),
        read.check("tool result", traffic),
        Check(
            "recall",
            recall,
            "the model has the tool" if recall else "the model lacks the tool, so nothing is cut",
        ),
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


def _read_once(file: Path) -> Callable[[Received], Turn]:
    shell = {"cmd": f"cat {file.name}"}
    unused: dict[str, Json | str] = {
        "Read": {"file_path": str(file)},
        "read": {"filePath": str(file)},
        "exec": f"text(await tools.exec_command({jsontext.dumps(shell)}))",
        "exec_command": shell,
    }

    def script(received: Received) -> Turn:
        offered = tool_names(received.body)
        calls = tuple(call for call in unused.items() if call[0] in offered)[:1]
        if not calls:
            return Turn("OK")
        unused.clear()
        return Turn(calls=calls)

    return script
