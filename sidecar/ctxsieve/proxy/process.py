"""Stands between the shell and the agent without being noticed by either."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctxsieve.cover.programs import past_npm_shim
from ctxsieve.errors import InputError

_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_SIGNALS = (*_FROM_THE_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


async def supervise(command: list[str], environ: dict[str, str]) -> int:
    """The agent inherits the terminal. Its exit code is negative when a signal ended it."""
    loop = asyncio.get_running_loop()

    def pass_on(number: int) -> None:
        # The terminal itself tells the agent of Ctrl-C, and a second one would make it quit.
        if signal.Signals(number).name not in _FROM_THE_KEYBOARD or not _in_foreground():
            with suppress(OSError):
                os.kill(agent.pid, number)

    with on_signals(lambda number: loop.call_soon_threadsafe(pass_on, number)):
        try:
            # Inheritable descriptors stay open, for arguments such as <(...).
            agent = subprocess.Popen(past_npm_shim(command), env=environ, close_fds=False)
        except OSError as error:
            raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        return await asyncio.to_thread(_wait, agent)


@contextmanager
def on_signals(receive: Callable[[int], object]) -> Iterator[None]:
    earlier = {
        number: signal.signal(number, lambda number, _: receive(number))
        for number in (getattr(signal, name) for name in _SIGNALS if hasattr(signal, name))
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _wait(agent: "subprocess.Popen[bytes]") -> int:
    if sys.platform == "win32":
        return agent.wait()
    while os.WIFSTOPPED(status := os.waitpid(agent.pid, os.WUNTRACED)[1]):
        # An agent that reads Ctrl-Z as a key stops only itself, and the shell watches us.
        if _in_foreground():
            signal.raise_signal(signal.SIGTSTP)
            os.kill(agent.pid, signal.SIGCONT)
    agent.returncode = os.waitstatus_to_exitcode(status)
    return agent.returncode


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
