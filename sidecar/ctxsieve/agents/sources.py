"""The logs that an audit reads: files, folders, OpenCode's database, or bytes in hand."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import IO, Any

import zstandard

from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.opencode import database
from ctxsieve.agents.transcripts import read_document, read_log
from ctxsieve.errors import InputError

Advance = Callable[[int], None]  # is told of each further stretch of bytes that was read

LOG_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".jsonl.zst")
_NEVER_LOGS = (".git", "node_modules")
_BUFFER = 2**20


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    read: Callable[[Log, Advance], Log]  # raises InputError
    size: int = 0
    modified: float = 0


def from_bytes(name: str, data: bytes) -> Source:
    return Source(name, lambda log, _: read_log(io.BytesIO(data), log))


def from_paths(paths: Iterable[Path]) -> list[Source]:
    files = {os.path.realpath(file): file for path in paths for file in _files(path)}
    return [source for file in files.values() for source in from_file(file)]


def from_file(path: Path, wanted: Callable[[str], bool] = lambda folder: True) -> list[Source]:
    """A database has one source for each session that ran in a `wanted` folder."""
    name = shown(path)
    try:
        status = path.stat()
        if not path.is_file():  # a pipe can be read only once
            return [from_bytes(name, path.read_bytes())]
        if path.suffix != ".db":
            return [Source(name, partial(_read_file, path), status.st_size, status.st_mtime)]
        return [
            Source(name, partial(_read_session, path, id, parent), 1, created)
            for id, parent, folder, created in database.sessions(path)
            if wanted(folder)
        ]
    except OSError as error:
        return [_unreadable(name, f"cannot be read: {error.strerror}")]
    except InputError as error:
        return [_unreadable(name, str(error))]


def shown(path: Path) -> str:
    """Short, and without the user's name."""
    path = path.absolute()
    for base, prefix in ((Path.cwd(), ""), (Path.home(), "~")):
        if path.is_relative_to(base) and base.name:
            return str(prefix / path.relative_to(base))
    return str(path)


@contextmanager
def opened(path: Path, advance: Advance = lambda _: None) -> Iterator[IO[bytes]]:
    try:
        with _CountedFile(path, advance) as file:
            packed = path.suffix == ".zst"
            unpack = partial(zstandard.ZstdDecompressor().stream_reader, read_across_frames=True)
            raw: Any = unpack(file) if packed else file
            yield io.BufferedReader(raw, _BUFFER)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except zstandard.ZstdError:
        raise InputError("damaged Zstandard data") from None


class _CountedFile(io.FileIO):
    def __init__(self, path: Path, advance: Advance) -> None:
        super().__init__(path)
        self._advance = advance

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self._advance(count)
        return count


def _files(path: Path) -> Iterator[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises when it may not look)
        yield path
        return
    closed: list[OSError] = []
    for folder, inner, names in os.walk(path, onerror=closed.append):
        inner[:] = sorted(name for name in inner if name not in _NEVER_LOGS)
        for name in sorted(names):
            if fnmatchcase(name, database.NAME) or name.lower().endswith(LOG_SUFFIXES):
                yield Path(folder, name)
    yield from (Path(error.filename) for error in closed)


def _unreadable(name: str, reason: str) -> Source:
    def fail(log: Log, advance: Advance) -> Log:
        raise InputError(reason)

    return Source(name, fail)


def _read_file(path: Path, log: Log, advance: Advance) -> Log:
    with opened(path, advance) as stream:
        return read_log(stream, log)


def _read_session(path: Path, id: str, parent: str | None, log: Log, advance: Advance) -> Log:
    messages = database.messages(path, id, with_parts=log.room > 0)
    advance(1)
    export = {"info": {"id": id, "parentID": parent}, "messages": messages}
    return read_document(export, log) if messages else log
