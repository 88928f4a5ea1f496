"""Runs the proxy: by itself, or for as long as an agent does."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ctxsieve.agents.launch import Launch, LaunchContext
from ctxsieve.agents.registry import prepare
from ctxsieve.errors import NotFoundError
from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.process import on_signals, supervise
from ctxsieve.proxy.server import Proxy
from ctxsieve.workspace import Workspace

Tell = Callable[[str], None]


async def serve(
    engine: Engine, upstream: Upstream, port: int, ready: Tell, tell: Tell
) -> ProxyMetrics:
    """Until it is interrupted."""
    engine.collect_daily()
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    async with aclosing(Proxy(engine, tell)) as proxy:
        with on_signals(lambda _: loop.call_soon_threadsafe(stopped.set)):
            address = await proxy.listen(upstream, port)
            await proxy.warm
            ready(address)
            await stopped.wait()
    return proxy.metrics


async def run(
    engine: Engine, command: list[str], upstream: str | None, say: Tell, tell: Tell
) -> tuple[int, ProxyMetrics]:
    """Gives the agent's exit code, as `supervise` does."""
    engine.collect_daily()
    async with (
        aclosing(Proxy(engine, tell)) as proxy,
        redirected(proxy, engine.workspace, command, Path.cwd(), upstream) as launch,
    ):
        for note in launch.notes:
            say(note)
        return await supervise(launch.command, launch.environ), proxy.metrics


@asynccontextmanager
async def redirected(
    proxy: Proxy, workspace: Workspace, command: list[str], folder: Path, upstream: str | None
) -> AsyncIterator[Launch]:
    """How to start `command` so that it goes through the proxy."""
    program = shutil.which(command[0], path=workspace.environ.get("PATH"))
    if program is None:
        raise NotFoundError(f"{command[0]} is not installed, or not on PATH")
    loop = asyncio.get_running_loop()

    def listen(target: Upstream) -> str:
        return asyncio.run_coroutine_threadsafe(proxy.listen(target), loop).result()

    with TemporaryDirectory(prefix="ctxsieve-") as scratch:
        root, environ, state = workspace.roots[0], workspace.environ, workspace.home
        context = LaunchContext(root, folder, environ, state, Path(scratch), listen, upstream)
        command = [str(Path(program).absolute()), *command[1:]]
        yield await asyncio.to_thread(prepare, command, context)
