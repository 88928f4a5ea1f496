"""Which project a path or a request belongs to, and which other projects come with it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from ctxsieve.privacy.rules.paths import is_within
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.workspace.files import read_text
from ctxsieve.workspace.folders import ROOT_SIGNS, find_root, project_of

# ruff: noqa: PTH112, PTH113, PTH208 (these never raise for an odd name, and cost less)

_FOLDER = r"((?:[A-Za-z]:)?[/\\][^\n<>\"'`]{1,400})"
_STATED = lazy_regex(
    rf"(?:<cwd>|\b(?:working|workspace|project|current) (?:root )?(?:directory|folder|root)\b"
    rf"(?: is)?:?|working in the directory:|\bcwd[\"']?:|with the following folders:\s+-"
    rf"|\bworkspace path:|\bdirectories:\**\s+-)[ *(`\"']*{_FOLDER}",
    re.I,
)
_HOLDS_PRIVATE = lazy_regex(r"\.ctxsieve(?:ignore|\.toml)|\.env(?:\.\w+)?")


def stated_project(texts: Iterable[str], home: Path) -> Path | None:
    """The project that a request says it works in, as agents do in their opening texts."""
    for text in texts:
        for spelled in _folders_stated(text):
            # A name may hold spaces, and a sentence may go on behind it.
            ends = [len(spelled), *(it.start() for it in re.finditer(r"[ ),.*]", spelled))]
            for end in sorted(ends, reverse=True):
                if end > 1 and os.path.isdir(spelled[:end]):
                    folder = Path(spelled[:end])
                    root = find_root(folder)
                    return folder if home.is_relative_to(root) else root
    return None


@lru_cache(maxsize=32)
def _folders_stated(text: str) -> tuple[str, ...]:
    """Each request of a session brings the same long texts."""
    return tuple(found[1].strip() for found in _STATED.finditer(text))


def projects_with_private_files(paths: Iterable[str], home: str) -> set[str]:
    """The projects around these paths that have rules or env files. Never home, or above it."""

    @cache
    def around(folder: str) -> tuple[str, bool]:
        """The nearest root, and whether a folder on the way to it holds something private."""
        if "/" not in folder or is_within(home, folder):
            return "", False
        names = _names_in(folder)
        holds_private = any(map(_HOLDS_PRIVATE.fullmatch, names))
        if any(sign in names for sign in ROOT_SIGNS):
            return folder, holds_private
        root, above = around(folder.rpartition("/")[0])
        return root, holds_private or above

    found = set()
    for root, holds_private in {around("/".join(path.split("/")[:100])) for path in paths}:
        if root:
            project = project_of(Path(root).resolve(), Path(home)).as_posix()
            names = (name for it in checkouts_of(project) or [project] for name in _names_in(it))
            if holds_private or any(map(_HOLDS_PRIVATE.fullmatch, names)):
                found.add(project)
    return found


def _names_in(folder: str) -> list[str]:
    """Those that begin with a dot."""
    try:
        return [name for name in os.listdir(folder) if name.startswith(".")]
    except (OSError, ValueError):
        return []


def checkouts_of(folder: str) -> list[str]:
    """If a repository has worktrees: its main checkout, and then those. Otherwise nothing."""
    common = f"{folder}/.git"
    if os.path.isfile(common):
        own = _linked(folder, common, "gitdir:")
        common = _linked(own, f"{own}/commondir") if own else ""
    if not common or not os.path.isdir(f"{common}/worktrees"):
        return []
    found = [common]  # a bare repository has no main checkout
    with suppress(OSError):
        records = (f"{common}/worktrees/{it}" for it in sorted(os.listdir(f"{common}/worktrees")))
        found += (_linked(record, f"{record}/gitdir") for record in records)
    checkouts = [it.removesuffix("/.git") for it in found if it.endswith("/.git")]
    return list(dict.fromkeys([*filter(os.path.isdir, checkouts), folder]))


def _linked(start: str, file: str, label: str = "") -> str:
    """The folder that one of git's small files names."""
    target = read_text(file, 4096).removeprefix(label).strip()
    return Path(start, target).resolve().as_posix() if target else ""
