"""Runs the proxy: by itself, or for as long as an agent does."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager, closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ctxsieve import telemetry
from ctxsieve.agents.launch import Launch, LaunchContext
from ctxsieve.agents.registry import prepare
from ctxsieve.cover.programs import real_program
from ctxsieve.cover.traffic import TrafficLog
from ctxsieve.errors import ConfigError, NotFoundError
from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.process import on_signals, supervise
from ctxsieve.proxy.server import Proxy
from ctxsieve.workspace import Workspace

Tell = Callable[[str], None]

# For an agent that starts an agent: what each enclosing proxy's addresses stand for.
_ENCLOSING = "_SIEVE_PROXIES"
_DEEPEST = 8


@dataclass(frozen=True)
class AgentCommand:
    program: Sequence[str]  # the words that start it
    arguments: Sequence[str]
    name: str | None = None  # in the registry; by default that of its program
    upstream: str | None = None  # the user's choice
    roams: bool = False  # it works in other projects than the one that it starts in

    @classmethod
    def typed(
        cls, words: Sequence[str], environ: Mapping[str, str], upstream: str | None
    ) -> "AgentCommand":
        program = real_program(words[0], environ)
        if program is None:
            raise NotFoundError(f"{words[0]} is not installed, or not on PATH")
        return cls([program], words[1:], upstream=upstream)


async def serve(
    engine: Engine, upstream: Upstream, port: int, ready: Tell, tell: Tell
) -> ProxyMetrics:
    """Until it is interrupted."""
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    async with _open_proxy(engine, tell) as proxy:
        with on_signals(lambda _: loop.call_soon_threadsafe(stopped.set)):
            address = await proxy.listen(upstream, port)
            await proxy.warm
            ready(address)
            await stopped.wait()
    return proxy.metrics


async def run(
    engine: Engine, command: AgentCommand, say: Tell, tell: Tell
) -> tuple[int, ProxyMetrics]:
    """Gives the agent's exit code, as `supervise` does."""
    async with (
        _open_proxy(engine, tell) as proxy,
        redirected(proxy, engine.workspace, command, Path.cwd()) as launch,
    ):
        for note in launch.notes:
            say(note)
        return await supervise(launch.command, launch.environ), proxy.metrics


@asynccontextmanager
async def redirected(
    proxy: Proxy, workspace: Workspace, command: AgentCommand, folder: Path
) -> AsyncIterator[Launch]:
    """How to start `command` so that it goes through the proxy."""
    loop = asyncio.get_running_loop()
    enclosing, addresses = json.loads(workspace.environ.get(_ENCLOSING, "[]")), {}
    if len(enclosing) >= _DEEPEST:
        raise ConfigError(f"{command.program[0]} keeps starting ctxsieve again")

    def listen(target: Upstream) -> str:
        for outer in enclosing:  # or each request would be bundled and counted twice
            target = replace(target, **outer.get(target.url, {}))
        address = asyncio.run_coroutine_threadsafe(proxy.listen(target), loop).result()
        addresses[address] = {key: it for key, it in vars(target).items() if key.endswith("url")}
        return address

    with TemporaryDirectory(prefix="ctxsieve-") as scratch:
        context = LaunchContext(
            workspace=workspace.roots[0],
            folder=folder,
            environ=workspace.environ,
            state=workspace.home,
            scratch=Path(scratch),
            listen=listen,
            upstream=command.upstream,
            roams=command.roams,
        )
        words = [command.program[0], *command.arguments]
        launch = await asyncio.to_thread(prepare, words, context, command.name)
        environ = launch.environ | {_ENCLOSING: json.dumps([*enclosing, addresses])}
        try:
            yield replace(launch, command=[*command.program, *launch.command[1:]], environ=environ)
        finally:
            launch.cleanup()


@asynccontextmanager
async def _open_proxy(engine: Engine, tell: Tell) -> AsyncIterator[Proxy]:
    engine.collect_daily()
    with ExitStack() as ending, closing(TrafficLog(engine.workspace.home)) as traffic:
        ending.callback(telemetry.flush)  # now, since we may go on to end by the agent's signal
        async with aclosing(Proxy(engine, tell)) as proxy:
            proxy.metrics.note_session = traffic.note_session
            yield proxy
