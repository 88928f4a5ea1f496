"""Tells by one `stat` whether a file or folder has changed, so nothing needs to watch when idle."""

import os
import re
import time
from collections.abc import Hashable
from pathlib import Path

from ctxsieve.errors import ConfigError
from ctxsieve.text.encoding import decode
from ctxsieve.workspace.busy import when_free

_SECOND = 1_000_000_000


def stamp(path: str | Path) -> Hashable:
    """Take it before reading. None when there is nothing at the path."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path would double the cost)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        return error.errno
    return stamp_of(status)


def stamp_of(status: os.stat_result) -> Hashable:
    changed = status.st_mtime_ns
    # A second change within one tick of the file system's clock would not show, so a stamp
    # that young equals no other. Some file systems count in steps of two seconds.
    tick = _SECOND // 40 if changed % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - changed) < tick:
        return object()
    return changed, status.st_ctime_ns, status.st_size, status.st_ino


def read_config(path: Path) -> str:
    """Empty when the file is missing. One that cannot be read must not pass for an empty one."""
    try:
        if path.is_fifo():  # reading it would block
            raise ConfigError(f"{path} cannot be read: it is a pipe")
        data = when_free(path.read_bytes) if path.is_file() else path.read_bytes()
        return re.sub(r"\r\n?", "\n", decode(data))
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}") from None
