"""What git says of the workspace's files: which it ignores, and which are staged."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import InputError
from ctxsieve.workspace.files import BULK, read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_GIT_SECONDS = 60
_SUBMODULE = "160000"
_BATCH = 32 << 20  # bytes of staged files that are in memory at once


@dataclass(frozen=True, slots=True)
class StagedFile:
    path: Path
    blob: str  # the id of its content in the index
    size: int


def unignored(root: Path, pathspecs: Sequence[str] = ()) -> list[str]:
    """What git does not ignore below `root`, in submodules and nested repositories too."""
    listed = _listed_by_git(root, pathspecs)
    if not listed:  # no git, no repository, or one above that ignores the whole workspace
        return sorted(_walked(root, "", [("", _ignore_rules(root / ".git/info/exclude"))]))
    files: list[str] = []
    for name in listed:
        if BULK.isdisjoint(name.split("/")):
            full = f"{root}/{name}"
            if os.path.lexists(f"{full}/.git") and not os.path.islink(full):  # noqa: PTH114
                files += (f"{name}/{inner}" for inner in unignored(root / name, pathspecs))
            else:
                files.append(name)
    return files


def staged(folder: Path, within: Sequence[Path] = ()) -> list[StagedFile]:
    """The files that the next commit adds or changes, in all of the repository around `folder`."""
    top = Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).rstrip("\r\n"))
    options = ["--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=AMT"]
    pathspecs = (f":(literal){path}" for path in within)
    listing = _git(folder, "-c", "diff.relative=false", "diff", *options, "--", *pathspecs)
    fields = os.fsdecode(listing).split("\0")
    blobs = {}
    for change, name in zip(fields[:-1:2], fields[1::2], strict=True):
        _, mode, _, blob, _ = change.split()
        if mode != _SUBMODULE:
            blobs[top / name] = blob
    sizes = _cat_file(folder, "--batch-check=%(objectsize)", list(blobs.values())).splitlines()
    if not all(size.isdigit() for size in sizes):
        raise InputError("git has lost the content of a staged file; see `git fsck`")
    return [StagedFile(*it, int(size)) for it, size in zip(blobs.items(), sizes, strict=True)]


def staged_contents(folder: Path, files: Sequence[StagedFile]) -> Iterator[bytes]:
    """Of each file in turn, as the index has it."""
    batches: list[list[StagedFile]] = []
    room = 0
    for file in files:
        if not batches or file.size > room:
            batches.append([])
            room = _BATCH
        batches[-1].append(file)
        room -= file.size
    for batch in batches:
        data, at = _cat_file(folder, "--batch", [file.blob for file in batch]), 0
        for file in batch:
            start = data.index(b"\n", at) + 1  # a line about the object comes first
            yield data[start : start + file.size]
            at = start + file.size + 1


def _cat_file(folder: Path, mode: str, blobs: Sequence[str]) -> bytes:
    return _git(folder, "cat-file", mode, stdin="".join(f"{it}\n" for it in blobs).encode())


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    # A repository's own configuration could name a program for git to run as its file monitor.
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=_GIT_SECONDS)
    except OSError as error:
        raise InputError(f"git cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"git did not answer within {_GIT_SECONDS} s") from None
    if done.returncode:
        cause = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise InputError(f"git: {cause.removeprefix('fatal: ')}")
    return done.stdout


def _listed_by_git(root: Path, pathspecs: Sequence[str]) -> list[str]:
    options = ["-z", "--cached", "--others", "--exclude-standard"]
    try:
        listing = _git(root, "ls-files", *options, "--", ".", *pathspecs)
    except InputError:
        return []
    return sorted({name.rstrip("/") for name in os.fsdecode(listing).split("\0")} - {"", "."})


def _walked(root: Path, folder: str, ignores: list[tuple[str, "GitIgnoreSpec"]]) -> Iterator[str]:
    """By the ignore files that it meets. `folder` is empty or ends in a slash."""
    checkpoint()
    try:
        with os.scandir(root / folder) as listing:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
    except OSError:
        return
    if folder and "pyvenv.cfg" in entries:
        return
    if ".gitignore" in entries:
        ignores = [(folder, _ignore_rules(root / folder / ".gitignore")), *ignores]
    for name, is_folder in entries.items():
        path = f"{folder}{name}/" if is_folder else folder + name
        verdicts = (rules.check_file(path.removeprefix(base)).include for base, rules in ignores)
        if name in BULK or next((ignored for ignored in verdicts if ignored is not None), False):
            continue
        yield from _walked(root, path, ignores) if is_folder else [path]


def _ignore_rules(file: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid = []
    for line in read_text(file).splitlines():
        with suppress(ValueError):  # git passes over a broken pattern too
            GitIgnoreSpec.from_lines([line], backend="simple")
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
