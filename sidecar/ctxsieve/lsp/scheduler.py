"""Runs work off the event loop: side by side, except where order matters."""

import asyncio
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from threading import Event
from typing import Any, TypeVar

from ctxsieve.cancel import cancellable, checkpoint

T = TypeVar("T")

_THREADS = 32  # they share one interpreter; this many so that long work never fills the pool


class Order(Enum):
    FREE = auto()
    GATE = auto()  # all later work waits for it
    BARRIER = auto()  # a gate that also waits for all earlier work


class Scheduler:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS)
        self._unfinished: dict[asyncio.Task[Any], Event] = {}
        self._last: dict[Hashable, asyncio.Task[Any]] = {}

    async def run(
        self, function: Callable[[], T], lane: Hashable = None, order: Order = Order.FREE
    ) -> T:
        """Work in one lane runs in the order of these calls. Cancelling returns at once."""
        earlier = [self._last[key] for key in (Order.GATE, lane) if key in self._last]
        if order is Order.BARRIER:
            earlier = list(self._unfinished)
        cancelled = Event()
        task = asyncio.create_task(self._run_after(earlier, function, cancelled))
        self._unfinished[task] = cancelled
        keys = [key for key in (lane, None if order is Order.FREE else Order.GATE) if key]
        self._last.update(dict.fromkeys(keys, task))
        task.add_done_callback(lambda _: self._forget(task, keys))
        try:
            # Shielded, so that the lane stays taken until the thread has really stopped.
            return await asyncio.shield(task)
        finally:
            cancelled.set()

    async def finish(self, seconds: float) -> None:
        """Wait this long for what is running, then cancel the rest."""
        await asyncio.sleep(0)  # lets handlers that were just dispatched reach `run`
        if self._unfinished:
            await asyncio.wait(self._unfinished, timeout=seconds)
        for cancelled in self._unfinished.values():
            cancelled.set()

    async def _run_after(
        self, earlier: list[asyncio.Task[Any]], function: Callable[[], T], cancelled: Event
    ) -> T:
        def guarded() -> T:
            with cancellable(cancelled):
                checkpoint()
                return function()

        if earlier:
            await asyncio.wait(earlier)
            earlier.clear()  # or a busy lane would keep every result it ever had
        return await asyncio.get_running_loop().run_in_executor(self._threads, guarded)

    def _forget(self, task: asyncio.Task[Any], keys: Iterable[Hashable]) -> None:
        del self._unfinished[task]
        for key in keys:
            if self._last.get(key) is task:
                del self._last[key]
        if not task.cancelled():
            task.exception()  # marks it as seen when its caller has gone
