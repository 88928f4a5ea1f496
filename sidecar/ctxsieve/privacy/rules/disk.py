"""This machine's files, for the modules that decide and so do no I/O of their own."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress

from ctxsieve.workspace.files import BULK, read_text

# ruff: noqa: PTH112, PTH113, PTH202, PTH207 (these never raise for an odd name, and cost less)


class LocalDisk:
    def real_file(self, path: str) -> str | None:
        return os.path.realpath(path).replace(os.sep, "/") if os.path.isfile(path) else None

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def size(self, path: str) -> int:
        with suppress(OSError):
            return os.path.getsize(path) if os.path.isfile(path) else 0
        return 0

    def text(self, path: str) -> str:
        return read_text(path)

    def matching(self, pattern: str) -> Iterator[str]:
        with suppress(ValueError):
            for path in glob.iglob(pattern):
                yield path.replace(os.sep, "/")

    def below(self, folder: str) -> Iterator[tuple[str, list[str]]]:
        folders = [folder.rstrip("/")]
        for current in folders:
            names = []
            with suppress(OSError, ValueError), os.scandir(current or "/") as listing:
                for entry in listing:
                    if not entry.is_dir(follow_symlinks=False):
                        names.append(entry.name)
                    elif entry.name not in BULK:
                        folders.append(f"{current}/{entry.name}")
            yield current, names
