"""Which files a bundle may draw on.

A file that the caller names is always one of them. A folder stands for the files in it, less those
that git ignores, generated ones, private ones and links.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import InputError, LimitError
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.text.file_kinds import has_generated_name
from ctxsieve.workspace.git import unignored

LARGEST_FILE = 32 << 20
_LARGEST_IN_FOLDER = 2 << 20  # a larger file is data, or generated
_MOST_FILES = 200_000
_NOT_GENERATED = [
    f":(exclude,attr:linguist-{attribute}{value})"
    for attribute in ("generated", "vendored")
    for value in ("", "=true")
]


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    name: str  # relative to its root, with forward slashes
    path: str
    chosen: bool  # named by the caller, and not just found in a folder


def select(names: Sequence[str], roots: Sequence[Path], paths: Paths) -> list[Candidate]:
    """In the order given, and each file once."""
    found: dict[str, Candidate] = {}
    listings: dict[Path, list[str]] = {}
    for position, name in enumerate(names):
        what = f"files[{position}]"
        root, path = _locate(name, roots, what)
        # With several roots, two files may have the same name below them.
        prefix = "" if root == roots[0] else f"{root.name}/"
        if path.is_file():
            if path.stat().st_size > LARGEST_FILE:
                raise LimitError(f"{what} is over {LARGEST_FILE >> 20} MB")
            found[str(path)] = Candidate(prefix + _relative(path, root), str(path), chosen=True)
            continue
        if root not in listings:
            listings[root] = unignored(root, _NOT_GENERATED)
        folder = _relative(path.resolve(), root.resolve())
        start = "" if folder == "." else f"{folder}/"
        inside = [
            file
            for file in listings[root]
            if file.startswith(start) and not has_generated_name(file.removeprefix(start))
        ]
        for file, full in _public_files(root, inside, paths):
            found.setdefault(full, Candidate(prefix + file, full, chosen=False))
    if len(found) > _MOST_FILES:
        raise LimitError(f"`files` holds over {_MOST_FILES:,} files: choose smaller folders")
    return list(found.values())


def _locate(name: str, roots: Sequence[Path], what: str) -> tuple[Path, Path]:
    """The path, and the root that holds what it leads to."""
    for base in roots if name and "\0" not in name else ():
        path = base / name
        with suppress(OSError, RuntimeError):  # too long a name, or a loop of links
            real = path.resolve()
            for root in roots if real.is_file() or real.is_dir() else ():
                if real.is_relative_to(root.resolve()):
                    return root, path
    raise InputError(f"{what} is not a file in the workspace, nor a folder of it")


def _relative(path: Path, root: Path) -> str:
    if ".." not in path.parts and path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return path.resolve().relative_to(root.resolve()).as_posix()


def _public_files(root: Path, files: Sequence[str], paths: Paths) -> Iterator[tuple[str, str]]:
    """Those that are plain files and not private, each with its full path."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    for file in files:
        folder, _, name = file.rpartition("/")
        by_folder[folder].append(name)
    real_root = root.resolve()
    for folder, names in by_folder.items():
        checkpoint()
        real = real_root / folder
        if real.resolve() != real:  # git still lists a folder that has become a link
            continue
        start, full_start = f"{folder}/" if folder else "", f"{root / folder}{os.sep}"
        check_each = paths.may_list(real.as_posix(), names)
        for name in names:
            private = check_each and paths.listed(f"{real.as_posix()}/{name}")
            if not private and _is_plain(full_start + name):
                yield start + name, full_start + name


def _is_plain(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and 0 < status.st_size <= _LARGEST_IN_FOLDER
