"""The read loop and the process's streams, in place of pygls's own."""

import asyncio
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ctxsieve import telemetry
from ctxsieve.errors import log
from ctxsieve.lsp import messages
from ctxsieve.lsp.dispatch import Dispatcher
from ctxsieve.lsp.errors import RpcError, describe
from ctxsieve.lsp.scheduler import Scheduler
from ctxsieve_protocol.framing import Framer, Refusal, frame

_READ_BYTES = 2**18
_GRACE_SECONDS = 5  # for unanswered requests, once the client has no more to say


def serve(
    protocol: Dispatcher, scheduler: Scheduler, before_exit: Callable[[], None] = lambda: None
) -> NoReturn:
    _keep_payloads_off_stderr()
    # Ctrl-C in a terminal reaches the whole process group, but it is meant for the harness.
    if not sys.stdin.isatty():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(KeyboardInterrupt):
        asyncio.run(_Connection(protocol, scheduler).run(before_exit))
    os._exit(1)


class _Connection:
    def __init__(self, protocol: Dispatcher, scheduler: Scheduler) -> None:
        self._protocol, self._scheduler = protocol, scheduler
        self._inbox: asyncio.Queue[bytes | Refusal | None] = asyncio.Queue()
        self._writing = threading.Lock()
        # Private duplicates: no stray print and no child process can touch the stream.
        self._input = os.fdopen(os.dup(0), "rb", buffering=0)
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        protocol.write = self._write

    async def run(self, before_exit: Callable[[], None]) -> NoReturn:
        protocol, self._loop = self._protocol, asyncio.get_running_loop()
        self._loop.set_exception_handler(
            lambda _, context: describe(context.get("exception") or RuntimeError())
        )
        threading.Thread(target=self._read, daemon=True).start()
        status = 0
        while (item := await self._inbox.get()) is not None:
            message = item if isinstance(item, Refusal) else messages.decode(item)
            if isinstance(message, Refusal):
                protocol.refuse(messages.id_of(message), RpcError(message.code, message.reason))
            elif message.get("method") == "exit" and "id" not in message:
                status = 0 if protocol.is_shut_down else 1
                break
            else:
                if message.get("method") == "shutdown":
                    await self._finish()
                protocol.receive(message)
            del item, message
            await asyncio.sleep(0)  # its handler takes its place in line before the next one
        await self._finish()
        before_exit()
        telemetry.flush()
        # Threads that never reach a checkpoint must not keep us; the store is safe against this.
        os._exit(status)

    async def _finish(self) -> None:
        await self._scheduler.finish(_GRACE_SECONDS)
        await self._scheduler.finish(1)
        await asyncio.sleep(0.01)  # the last answers go out

    def _read(self) -> None:
        framer = Framer()
        with suppress(OSError):
            while data := self._input.read(_READ_BYTES):
                self._post(*framer.feed(data))
        self._post(None)

    def _post(self, *items: bytes | Refusal | None) -> None:
        for item in items:
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, item)

    def _write(self, body: bytes) -> None:
        try:
            with self._writing:
                self._output.write(frame(body))
                self._output.flush()
        except OSError:  # the client is gone
            self._post(None)


def _keep_payloads_off_stderr() -> None:
    """pygls logs whole messages, and tracebacks and warnings quote values."""
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)
    sys.excepthook = lambda kind, error, trace: describe(error)
    threading.excepthook = lambda failure: describe(failure.exc_value or RuntimeError())
    warnings.showwarning = lambda message, category, filename, lineno, file=None, line=None: log(
        f"{category.__name__} at {filename}:{lineno}"
    )
