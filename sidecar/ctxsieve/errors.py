"""Failures that a user can act on. A message names the cause and never quotes a payload."""

import os
import sys
import traceback
from contextlib import suppress
from pathlib import PurePath


class SieveError(Exception):
    """Base of every error whose message is safe to show."""


class InputError(SieveError):
    """A request, file or argument is malformed."""


class ConfigError(SieveError):
    """A settings or ignore file is broken, so nothing may be sent."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file, self.line = file, line  # from 1


class NotFoundError(SieveError):
    """No such handle, session or entry."""


class StoreError(SieveError):
    """The store cannot be opened, read or written."""


class BusyError(StoreError):
    """Another request has held a session for too long."""


class LimitError(SieveError):
    """A documented limit was passed."""


class StoppedError(SieveError):
    """The user has asked that this session sends nothing more."""


class SpendLimitError(StoppedError):
    """A limit in dollars was reached."""


class PausedError(StoppedError):
    """The session is paused."""


class CancelledError(SieveError):
    """The caller withdrew the request."""


def log_internal(error: BaseException) -> str:
    """Logs an error's type and places in the code, and returns them in short.

    Its message is left out, since that may quote a secret.
    """
    cause = type(error).__name__
    if isinstance(error, OSError) and error.errno:
        cause += f" ({os.strerror(error.errno)})"
    places = [
        f"{PurePath(frame.filename).name}:{frame.lineno} in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
    ]
    log("\n  ".join([f"internal error: {cause}", *places]))
    return " at ".join([f"internal error: {cause}", *places[-1:]])


def log(line: str) -> None:
    with suppress(OSError, ValueError):
        print(f"ctxsieve: {line}", file=sys.stderr, flush=True)
