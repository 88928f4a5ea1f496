"""Cooperative cancellation: a front end opens a scope, and long loops call `checkpoint`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Semaphore

from ctxsieve.errors import CancelledError

_cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)
_turns: ContextVar[Semaphore | None] = ContextVar("turns", default=None)


@contextmanager
def cancellable(cancelled: Event) -> Iterator[None]:
    token = _cancelled.set(cancelled)
    try:
        yield
    finally:
        _cancelled.reset(token)


def checkpoint() -> None:
    cancelled = _cancelled.get()
    if cancelled is not None and cancelled.is_set():
        raise CancelledError("the request was cancelled")


@contextmanager
def taking_turns(turns: Semaphore) -> Iterator[None]:
    """Holds one of `turns`, except while `idle`."""
    token = _turns.set(turns)
    try:
        with turns:
            yield
    finally:
        _turns.reset(token)


@contextmanager
def idle() -> Iterator[None]:
    """Around a wait, so that other requests can work meanwhile."""
    turns = _turns.get()
    if turns:
        turns.release()
    try:
        yield
    finally:
        if turns:
            turns.acquire()
