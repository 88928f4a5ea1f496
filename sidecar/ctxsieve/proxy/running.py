"""Runs the proxy: by itself, or for as long as an agent does."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ctxsieve.agents import prepare
from ctxsieve.agents.launch import Context, Launch
from ctxsieve.errors import NotFoundError
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.process import on_signals, supervise
from ctxsieve.proxy.routes import Upstream
from ctxsieve.proxy.server import Proxy
from ctxsieve.service import Service
from ctxsieve.session import retention

Tell = Callable[[str], None]


async def serve(
    service: Service, upstream: Upstream, port: int, ready: Tell, tell: Tell
) -> ProxyMetrics:
    """Until it is interrupted."""
    retention.collect_daily(service)
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    async with aclosing(Proxy(service, tell)) as proxy:
        with on_signals(lambda _: loop.call_soon_threadsafe(stopped.set)):
            address = await proxy.listen(upstream, port)
            await proxy.warm
            ready(address)
            await stopped.wait()
    return proxy.metrics


async def run(
    service: Service, command: list[str], upstream: str | None, announce: Tell, tell: Tell
) -> tuple[int, ProxyMetrics]:
    """Gives the agent's exit code, as `supervise` does."""
    retention.collect_daily(service)
    async with redirected(service, command, Path.cwd(), upstream, tell) as (launch, metrics):
        for note in launch.notes:
            announce(note)
        return await supervise(launch.command, launch.environ), metrics


@asynccontextmanager
async def redirected(
    service: Service, command: list[str], folder: Path, upstream: str | None, tell: Tell
) -> AsyncIterator[tuple[Launch, ProxyMetrics]]:
    """A proxy, and how to start `command` so that it goes through it."""
    program = shutil.which(command[0], path=service.workspace.environ.get("PATH"))
    if program is None:
        raise NotFoundError(f"{command[0]} is not installed, or not on PATH")
    loop = asyncio.get_running_loop()
    async with aclosing(Proxy(service, tell)) as proxy:

        def listen(target: Upstream) -> str:
            return asyncio.run_coroutine_threadsafe(proxy.listen(target), loop).result()

        with TemporaryDirectory(prefix="ctxsieve-") as scratch:
            context = Context(
                service.workspace.roots[0],
                folder,
                service.workspace.environ,
                service.workspace.home,
                Path(scratch),
                listen,
                upstream,
            )
            launch = await asyncio.to_thread(
                prepare, [str(Path(program).absolute()), *command[1:]], context
            )
            yield launch, proxy.metrics
