"""The data files behind schema entries. A shape is never stored, so it is never stale."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from ctxsieve.errors import InputError
from ctxsieve.memory.shapes import SAMPLE_BYTES, SQLITE_HEADER, sqlite_shape, text_shape
from ctxsieve.privacy.redact import Redactor
from ctxsieve.workspace.databases import read_only

_MAX_SHAPE = 6000  # characters


def bound_path(roots: Sequence[Path], redactor: Redactor, file: str) -> str:
    """`file` as an entry keeps it. Raises InputError unless it has a shape now."""
    # An agent knows the workspace's folder only by its alias.
    file = redactor.finder.aliases.undone(file)
    try:
        root, path = _locate(roots, file)
        shape_of(roots, redactor, file)
    except InputError as error:
        raise InputError(f"the file cannot be bound: {error}") from None
    relative = path.relative_to(root).as_posix()
    if redactor.text(relative).findings:
        raise InputError("the file cannot be bound: its name holds something private")
    return relative


def shape_of(roots: Sequence[Path], redactor: Redactor, file: str) -> str:
    """Redacted. An InputError's message completes "no shape, as …"."""
    _, path = _locate(roots, file)
    if redactor.paths.rule(str(path)):
        raise InputError("it is private")
    try:
        with path.open("rb") as stream:
            sample = stream.read(SAMPLE_BYTES)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    is_database = sample.startswith(SQLITE_HEADER)
    shape = _database_shape(path) if is_database else text_shape(sample, path.suffix)
    shape = redactor.text(shape).text
    if len(shape) > _MAX_SHAPE:
        return f"{shape[:_MAX_SHAPE].rpartition(', ')[0]}, … (the file has more)"
    return shape


def _locate(folders: Sequence[Path], file: str) -> tuple[Path, Path]:
    """The root that holds `file`, and its path. A link is kept, since it may be repointed."""
    roots = [root.resolve() for root in folders]
    try:
        named = next((root / file for root in roots if (root / file).is_file()), None)
    except (OSError, ValueError):
        named = None
    if named is None:
        raise InputError("there is no such file")
    path = named.parent.resolve() / named.name
    root = next((root for root in roots if path.is_relative_to(root)), None)
    if root is None or not any(map(path.resolve().is_relative_to, roots)):
        raise InputError("it lies outside the workspace")
    return root, path


def _database_shape(path: Path) -> str:
    try:
        with read_only(path, timeout=1) as database:
            return sqlite_shape(database)
    except sqlite3.Error as error:
        raise InputError(f"SQLite cannot read it ({error.sqlite_errorname})") from None
