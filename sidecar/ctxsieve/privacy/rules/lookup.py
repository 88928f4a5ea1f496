"""The rules for any path on this machine, read from the folders on the way to it.

Rules belong to the files, not to the folder where a process started. Nothing here searches a
project or loads the settings' models, so a hook can afford it too.
"""

import os
import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.rules.disk import LocalDisk
from ctxsieve.privacy.rules.paths import PathPattern, Paths, RuleSet, folded
from ctxsieve.privacy.rules.projects import checkouts_of
from ctxsieve.privacy.rules.sources import (
    CLAUDE_SETTINGS,
    IGNORE_FILE,
    OTHER_IGNORE_FILES,
    default_rules,
    listed_rules,
    policy_rules,
    rule_sets,
)
from ctxsieve.workspace.folders import (
    WORKSPACE_FILE,
    find_root,
    home_folder,
    project_of,
    state_folder,
    user_file,
)
from ctxsieve.workspace.policy import policy_file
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
            for rules in _sets_of(file, rule_text(file) or "", folder, self._home, self._public)
        )


def rule_text(path: Path) -> str | None:
    """None for another tool's file that cannot be read, which is no reason to stop the agent."""
    try:
        return read_config(path)
    except ConfigError:
        if path.name in (IGNORE_FILE, WORKSPACE_FILE):
            raise
        return None


def paths_for(folder: Path, environ: Mapping[str, str]) -> Paths:
    """The path rules for a call made in this folder. Raises ConfigError if one is broken."""
    home, own_file = home_folder(environ).resolve(), user_file(environ)
    own = _privacy_section(own_file, read_config(own_file))
    policy = _privacy_section(policy_file(), read_config(policy_file()))
    chosen = own | policy
    public, other_files = chosen.get("public", []), chosen.get("other_ignore_files", True)
    real = folder.resolve()
    root = find_root(real)
    tops = list(dict.fromkeys(it.as_posix() for it in (root, project_of(root, home))))
    sets = [default_rules(public, state_folder(environ).resolve().as_posix())]
    sets += policy_rules(policy_file(), policy.get("paths", []), home)
    stated = [PathPattern(pattern, str(own_file)) for pattern in own.get("paths", [])]
    denied = home / CLAUDE_SETTINGS[0]
    for top in tops:
        sets += rule_sets(top, stated, home.as_posix())
        if other_files:
            sets += _sets_of(denied, rule_text(denied) or "", top, home.as_posix(), tuple(public))
    lookup = RuleLookup(home.as_posix(), public, other_files)
    # The project's own files may also name paths outside it, such as `~/diary.md`.
    sets += lookup.on_the_way(real.as_posix())
    roots = {folder.absolute().as_posix(): real.as_posix()}
    return Paths(sets, roots, home.as_posix(), LocalDisk(), str, tops, lookup.listed)


@lru_cache(maxsize=256)
def _sets_of(
    file: Path, text: str, folder: str, home: str, public: tuple[str, ...]
) -> tuple[RuleSet, ...]:
    if file.name == WORKSPACE_FILE:
        patterns = _privacy_section(file, text).get("paths", [])
        return tuple(rule_sets(folder, [PathPattern(it, str(file)) for it in patterns], home))
    exceptions = () if file.name == IGNORE_FILE else public
    return tuple(rule_sets(folder, listed_rules(file, text), home, exceptions))


@lru_cache(maxsize=64)
def _judge(sets: tuple[RuleSet, ...]) -> Paths:
    return Paths(sets, {"/": "/"}, "/", LocalDisk())


def _privacy_section(file: Path, text: str) -> dict[str, Any]:
    try:
        section = tomllib.loads(text).get("privacy", {})
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{file} is not valid TOML: {error}") from None
    for key in ("paths", "public"):
        patterns = section.get(key, []) if isinstance(section, dict) else None
        if not isinstance(patterns, list) or not all(isinstance(it, str) for it in patterns):
            raise ConfigError(f"{file}: privacy.{key} must be a list of patterns")
    return dict(section)
