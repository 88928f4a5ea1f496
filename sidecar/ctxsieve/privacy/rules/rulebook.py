"""The path rules as they stand in their files right now."""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.aliases import Aliases
from ctxsieve.privacy.rules.paths import PathPattern, Paths, RuleSet
from ctxsieve.privacy.rules.sources import (
    CLAUDE_SETTINGS,
    IGNORE_FILE,
    OTHER_IGNORE_FILES,
    default_rules,
    listed_rules,
    rule_sets,
)
from ctxsieve.workspace.settings import Sections, project_of
from ctxsieve.workspace.stamps import read_config, stamp


@dataclass(slots=True)
class _RuleFile:
    folder: str  # where its patterns start
    stamp: Hashable = None
    text: str = ""
    sets: Sequence[RuleSet] = ()


def real_file(path: str) -> str | None:
    if not os.path.isfile(path):  # noqa: PTH113 (this one never raises)
        return None
    return os.path.realpath(path).replace(os.sep, "/")


class Rulebook:
    """For one set of roots and settings. `paths` is replaced whenever a rule changes."""

    def __init__(
        self,
        roots: Sequence[Path],
        home: Path,
        state: Path,
        settings: Sections,
        aliases: Aliases,
    ) -> None:
        self.roots = {root.as_posix(): root.resolve().as_posix() for root in roots}
        self.home = home.resolve().as_posix()
        projects = (project_of(Path(root), Path(self.home)) for root in self.roots.values())
        # A window or agent in one folder of a repository can still read the rest of it.
        self._tops = list(dict.fromkeys([*self.roots.values(), *map(Path.as_posix, projects)]))
        (own_file, own), *workspaces = settings
        self.aliases, self._public = aliases, own.public
        self.names = {IGNORE_FILE, *(OTHER_IGNORE_FILES if own.other_ignore_files else ())}
        self._fixed = [default_rules(own.public, state.resolve().as_posix())]
        stated = [(top, own_file, own) for top in self._tops]
        stated += [(file.parent.resolve().as_posix(), file, it) for file, it in workspaces]
        for root, file, section in stated:
            rules = [PathPattern(pattern, str(file)) for pattern in section.paths]
            self._fixed += rule_sets(root, rules, self.home)
        self._files: dict[Path, _RuleFile] = {}
        for root in self._tops:
            self._files[Path(root, IGNORE_FILE)] = _RuleFile(root)
            # An agent may be started in a folder below the one that holds the rules.
            self._files |= {p / IGNORE_FILE: _RuleFile(p.as_posix()) for p in Path(root).parents}
            if own.other_ignore_files:
                self._files |= {Path(root, name): _RuleFile(root) for name in CLAUDE_SETTINGS}
        if own.other_ignore_files:
            self._files.setdefault(
                home / CLAUDE_SETTINGS[0], _RuleFile(next(iter(self.roots.values())))
            )
        self.paths = self._assembled()

    def refresh(self) -> bool:
        """Whether a rule has changed."""
        return self._load(list(self._files))

    def discover(self, folder: str, names: Iterable[str]) -> bool:
        """Takes in the ignore files among a folder's entries; whether that changed a rule."""
        found = [Path(folder, name) for name in sorted(self.names.intersection(names))]
        for path in found:
            self._files.setdefault(path, _RuleFile(folder))
        return self._load(found)

    def _load(self, paths: list[Path]) -> bool:
        changes = []
        for path in paths:
            file, now = self._files[path], stamp(path)
            if now != file.stamp:
                text, sets = self._text(path), file.sets
                if text != file.text:
                    public = () if path.name == IGNORE_FILE else self._public
                    sets = list(rule_sets(file.folder, listed_rules(path, text), self.home, public))
                changes.append((path, _RuleFile(file.folder, now, text, sets)))
        changed = any(new.text != self._files[path].text for path, new in changes)
        self._files.update(changes)  # only now, so that a broken file fails every request
        if changed:
            self.paths = self._assembled()
        return changed

    def _text(self, path: Path) -> str:
        try:
            return read_config(path)
        except ConfigError:
            if path.name == IGNORE_FILE:
                raise
            return ""

    def _assembled(self) -> Paths:
        sets = [rules for file in self._files.values() for rules in file.sets]
        sets += self._fixed[::-1]
        return Paths(sets, self.roots, self.home, real_file, self.aliases.undone, self._tops)
