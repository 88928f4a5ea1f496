"""The rules for any path on this machine, read from the folders on the way to it.

Rules belong to the files, not to the folder where a process started. Nothing here searches a
project, so it costs little for each call.
"""

import os
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.rules.disk import LocalDisk
from ctxsieve.privacy.rules.paths import PathPattern, Paths, RuleSet, folded
from ctxsieve.privacy.rules.projects import checkouts_of
from ctxsieve.privacy.rules.sources import (
    CLAUDE_SETTINGS,
    IGNORE_FILE,
    OTHER_IGNORE_FILES,
    listed_rules,
    rule_sets,
)
from ctxsieve.workspace.folders import (
    WORKSPACE_FILE,
)
from ctxsieve.workspace.stamps import read_config

# ruff: noqa: PTH112 (these never raise for an odd name, and cost less)

_DEEPEST = 100


class RuleLookup:
    def __init__(
        self, home: str, public: Sequence[str], other_files: bool, known: Sequence[str] = ()
    ) -> None:
        """`known` are the folders whose rules the caller has already."""
        self._home, self._public = home, tuple(public)
        others = (*OTHER_IGNORE_FILES, *CLAUDE_SETTINGS) if other_files else ()
        self._names = (IGNORE_FILE, WORKSPACE_FILE, *others)
        self._known = tuple(folded(folder).rstrip("/") + "/" for folder in known)
        self._folders: dict[str, tuple[RuleSet, ...]] = {}

    def forget(self) -> None:
        """The next question looks at the files again."""
        self._folders = {}

    def listed(self, path: str) -> PathPattern | None:
        if f"{folded(path)}/".startswith(self._known):
            return None
        parent = "/".join(path.rstrip("/").split("/")[:-1][:_DEEPEST])
        sets = self.on_the_way(parent)
        return _judge(sets).listed(path) if sets else None

    def on_the_way(self, folder: str) -> tuple[RuleSet, ...]:
        folders = self._folders
        if folder not in folders:
            above = self.on_the_way(folder.rpartition("/")[0]) if folder else ()
            folders[folder] = above + self._stated_in(folder)
        return folders[folder]

    def _stated_in(self, folder: str) -> tuple[RuleSet, ...]:
        if not os.path.isdir(folder):
            return ()
        files = (f"{it}/{name}" for it in checkouts_of(folder) or [folder] for name in self._names)
        return tuple(
            rules
            for file in map(Path, filter(os.path.isfile, files))
            for rules in sets_of(file, rule_text(file) or "", folder, self._home, self._public)
        )


def rule_text(path: Path) -> str | None:
    """None for another tool's file that cannot be read, which is no reason to stop the agent."""
    try:
        return read_config(path)
    except ConfigError:
        if path.name in (IGNORE_FILE, WORKSPACE_FILE):
            raise
        return None


@lru_cache(maxsize=256)
def sets_of(
    file: Path, text: str, folder: str, home: str, public: tuple[str, ...]
) -> tuple[RuleSet, ...]:
    if file.name == WORKSPACE_FILE:
        patterns = _stated_paths(file, text)
        return tuple(rule_sets(folder, [PathPattern(it, str(file)) for it in patterns], home))
    exceptions = () if file.name == IGNORE_FILE else public
    return tuple(rule_sets(folder, listed_rules(file, text), home, exceptions))


@lru_cache(maxsize=64)
def _judge(sets: tuple[RuleSet, ...]) -> Paths:
    return Paths(sets, {"/": "/"}, "/", LocalDisk())


def _stated_paths(file: Path, text: str) -> list[str]:
    try:
        section = tomllib.loads(text).get("privacy", {})
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{file} is not valid TOML: {error}") from None
    patterns = section.get("paths", []) if isinstance(section, dict) else None
    if not isinstance(patterns, list) or not all(isinstance(it, str) for it in patterns):
        raise ConfigError(f"{file}: privacy.paths must be a list of patterns")
    return patterns
