"""The other projects whose private files count in a workspace, by content too."""

import os
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ctxsieve.privacy.rules.paths import Paths, is_within
from ctxsieve.privacy.rules.projects import checkouts_of, projects_with_private_files
from ctxsieve.store import Store
from ctxsieve.workspace.folders import project_of

_MOST = 16
_KEPT_SECONDS = 30 * 86_400


class FollowedProjects:
    """They are stored, so that a history which is sent again after a restart loses no cover."""

    def __init__(self, store: Store, state: str) -> None:
        self._store, self._key = store, f"{state}privacy/projects"
        self._located = lru_cache(maxsize=1)(_located)

    def of(self, roots: tuple[Path, ...], home: Path) -> tuple[Path, ...]:
        """A worktree's main checkout, and each project that a call has been to."""
        return tuple(it for it in self._located(roots, home, tuple(self._noted())) if it.is_dir())

    def follow(self, touched: Iterable[str], paths: Paths) -> bool:
        """Whether one of these absolute paths leads into a project that is new."""
        outside = (it for it in set(touched) if not any(is_within(it, top) for top in paths.tops))
        found = projects_with_private_files(outside, paths.home) - set(paths.tops)
        if found:
            names = sorted(_name(project, paths) for project in found)
            with self._store.transaction():
                noted = self._noted() | dict.fromkeys(names, time.time())
                self._store.put(self._key, dict(list(noted.items())[-_MOST:]))
        return bool(found)

    def _noted(self) -> dict[str, float]:
        noted = self._store.get(self._key) or {}
        return {name: at for name, at in noted.items() if at > time.time() - _KEPT_SECONDS}


def _name(project: str, paths: Paths) -> str:
    """With as little of the machine in it as will do."""
    if is_within(project, paths.home) or Path(project).anchor != Path(paths.root).anchor:
        return paths.from_home(project)
    return os.path.relpath(project, paths.root)


def _located(roots: tuple[Path, ...], home: Path, names: tuple[str, ...]) -> list[Path]:
    first, home = roots[0].resolve(), home.resolve()
    found = [(home / it[2:] if it.startswith("~/") else first / it).resolve() for it in names]
    tops = [project_of(root.resolve(), home) for root in roots]
    mains = (Path(it) for top in (*tops, *found) for it in checkouts_of(top.as_posix())[:1])
    return [it for it in dict.fromkeys((*mains, *found)) if it not in tops]
