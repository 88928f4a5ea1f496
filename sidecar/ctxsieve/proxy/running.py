"""Runs the proxy: by itself, or for as long as an agent does."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType

from ctxsieve.core.errors import InputError, NotFoundError
from ctxsieve.proxy.agents import prepare
from ctxsieve.proxy.agents.launch import Context, Launch
from ctxsieve.proxy.routes import Upstream
from ctxsieve.proxy.server import Proxy
from ctxsieve.proxy.tally import Tally
from ctxsieve.service import Service

Tell = Callable[[str], None]

_SIGNALS = ("SIGINT", "SIGQUIT", "SIGBREAK", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_FROM_THE_KEYBOARD = _SIGNALS[:3]


async def serve(service: Service, upstream: Upstream, port: int, ready: Tell, tell: Tell) -> Tally:
    """Until it is interrupted."""
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    async with aclosing(Proxy(service, tell)) as proxy:
        with _signals(lambda _: loop.call_soon_threadsafe(stopped.set)):
            ready(await proxy.listen(upstream, port))
            await stopped.wait()
    return proxy.tally


async def run(
    service: Service, command: list[str], upstream: str | None, announce: Tell, tell: Tell
) -> tuple[int, Tally]:
    """The agent inherits the terminal. Its exit code is negative when a signal ended it."""
    async with redirected(service, command, Path.cwd(), upstream, tell) as (launch, tally):
        for note in launch.notes:
            announce(note)
        try:
            # Inheritable descriptors stay open, for arguments such as <(...).
            agent = subprocess.Popen(launch.command, env=launch.environ, close_fds=False)
        except OSError as error:
            raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        with _signals(lambda number: _pass_on(number, agent)):
            return await asyncio.to_thread(agent.wait), tally


@asynccontextmanager
async def redirected(
    service: Service, command: list[str], folder: Path, upstream: str | None, tell: Tell
) -> AsyncIterator[tuple[Launch, Tally]]:
    """A proxy, and how to start `command` so that it goes through it."""
    program = shutil.which(command[0], path=service.environ.get("PATH"))
    if program is None:
        raise NotFoundError(f"{command[0]} is not installed, or not on PATH")
    loop = asyncio.get_running_loop()
    async with aclosing(Proxy(service, tell)) as proxy:

        def listen(target: Upstream) -> str:
            return asyncio.run_coroutine_threadsafe(proxy.listen(target), loop).result()

        with TemporaryDirectory(prefix="ctxsieve-") as scratch:
            context = Context(
                service.roots[0],
                folder,
                service.environ,
                service.home,
                Path(scratch),
                listen,
                upstream,
            )
            launch = await asyncio.to_thread(
                prepare, [str(Path(program).absolute()), *command[1:]], context
            )
            yield launch, proxy.tally


@contextmanager
def _signals(receive: Callable[[int], object]) -> Iterator[None]:
    def handler(number: int, _frame: FrameType | None) -> None:
        receive(number)

    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    # What is ignored stays ignored, as under nohup.
    earlier = {
        n: signal.signal(n, handler) for n in numbers if signal.getsignal(n) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


def _pass_on(number: int, agent: "subprocess.Popen[bytes]") -> None:
    """The terminal itself tells the agent of Ctrl-C, and a second one would make it quit."""
    if signal.Signals(number).name not in _FROM_THE_KEYBOARD or not _in_foreground():
        agent.send_signal(number)


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
