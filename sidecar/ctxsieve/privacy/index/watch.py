"""Learns from Linux which files have changed, so that thousands need no `stat` in each request.

The kernel queues an event before the write returns, so a request sees every change made before it.
Libraries for watching pass events on from a thread, a little later, which would leave a gap.
"""

import ctypes
import os
import struct
import sys
import weakref
from pathlib import Path

_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200  # written, touched, moved, made, deleted
_SELF_GONE, _OVERFLOW, _IS_FOLDER = 0x400 | 0x800, 0x4000, 0x40000000
_MOVED = 0x40 | 0x80
_EVENT = struct.Struct("iIII")
_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")


class Watcher:
    """Where the system offers nothing, or has no room left, it watches nothing."""

    def __init__(self) -> None:
        self._folders: dict[int, set[str]] = {}
        self._queue, self._room = -1, 0
        if sys.platform == "linux":
            try:
                self._room = int(_LIMIT.read_bytes()) // 8  # editors need theirs too
                self._libc = ctypes.CDLL(None)
                self._queue = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            except (OSError, ValueError, AttributeError):
                return
            if self._queue >= 0:
                weakref.finalize(self, os.close, self._queue)

    def watch(self, folder: str) -> bool:
        """Whether changes to the folder's entries will be told from now on."""
        if self._queue < 0 or len(self._folders) >= self._room:
            return False
        number = self._libc.inotify_add_watch(
            self._queue, os.fsencode(folder), _CHANGES | _SELF_GONE
        )
        if number >= 0:
            self._folders.setdefault(number, set()).add(folder)
        return bool(number >= 0)

    def changed(self) -> set[str] | None:
        """The paths that changed since the last call, and their folders. None if any may have."""
        paths: set[str] = set()
        is_complete = True
        while events := self._read():
            at = 0
            while at < len(events):
                number, mask, _, length = _EVENT.unpack_from(events, at)
                at += _EVENT.size + length
                name = os.fsdecode(events[at - length : at].rstrip(b"\0"))
                if mask & (_SELF_GONE | _OVERFLOW) or (mask & _IS_FOLDER and mask & _MOVED):
                    is_complete = False
                for folder in self._folders.get(number, ()):
                    paths.update((folder, f"{folder}/{name}"))
        return paths if is_complete else None

    def _read(self) -> bytes:
        try:
            return os.read(self._queue, 1 << 16) if self._queue >= 0 else b""
        except BlockingIOError:
            return b""
