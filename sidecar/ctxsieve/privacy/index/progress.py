"""Tells people why a request waits while private files are searched for and indexed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ctxsieve.errors import log

_QUIET_SECONDS = 2.0  # what takes less is not worth a word


class Indexing(NamedTuple):
    task: str
    share: float | None = None  # how much is done, if that is known
    finished: bool = False


def _to_stderr(state: Indexing) -> None:
    share = "" if state.share is None else f": {state.share:.0%}"
    log(f"{state.task}{share}")


class IndexProgress:
    def __init__(self) -> None:
        self.show: Callable[[Indexing], None] = _to_stderr  # a front end may have a better place
        self._due, self._shown = 0.0, False

    @contextmanager
    def running(self) -> Iterator[None]:
        self._due, self._shown = time.monotonic() + _QUIET_SECONDS, False
        outcome = "Indexing has stopped, and will go on with the next request"
        try:
            yield
            outcome = "The private files are indexed"
        finally:
            if self._shown:
                self.show(Indexing(outcome, finished=True))

    def report(self, task: str, share: float | None = None) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due, self._shown = now + _QUIET_SECONDS, True
            self.show(Indexing(task, share))
