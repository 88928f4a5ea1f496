"""Threads for the work that may wait for a session, so that one stuck session stalls no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore
from typing import TypeVar

from ctxsieve.cancel import cancellable, checkpoint, taking_turns

T = TypeVar("T")

_MOST_WAITING = 256
_RECORD_SECONDS = 2.0


class Workers:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST_WAITING)
        # Bundles are heavy, and replies must not wait long for the GIL.
        self._turns = Semaphore(3)

    async def bundle(self, work: Callable[[], T], undo: Callable[[], None] = lambda: None) -> T:
        """If the work fails, or its caller is cancelled, it is stopped and then undone."""
        cancelled = Event()

        def run() -> T:
            with cancellable(cancelled), taking_turns(self._turns):
                checkpoint()
                return work()

        running = self._threads.submit(run)
        try:
            return await asyncio.wrap_future(running)
        except BaseException:
            cancelled.set()
            # It runs at the end of the work, or here if that has ended; and it may have to wait.
            self._threads.submit(running.add_done_callback, lambda _: undo())
            raise

    async def record(self, work: Callable[[], None]) -> None:
        """The work is always done, but an agent does not wait long for it."""
        await asyncio.wait(
            [asyncio.wrap_future(self._threads.submit(work))], timeout=_RECORD_SECONDS
        )

    async def aclose(self) -> None:
        await asyncio.to_thread(self._threads.shutdown)
