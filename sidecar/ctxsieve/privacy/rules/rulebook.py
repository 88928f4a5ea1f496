"""The path rules as they stand in their files right now."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.privacy.aliases import Aliases
from ctxsieve.privacy.rules.disk import LocalDisk
from ctxsieve.privacy.rules.former import former_rules
from ctxsieve.privacy.rules.lookup import RuleLookup, rule_text, sets_of
from ctxsieve.privacy.rules.paths import PathPattern, Paths, RuleSet, is_within
from ctxsieve.privacy.rules.projects import checkouts_of
from ctxsieve.privacy.rules.sources import (
    CLAUDE_SETTINGS,
    IGNORE_FILE,
    OTHER_IGNORE_FILES,
    default_rules,
    policy_rules,
    rule_sets,
)
from ctxsieve.workspace.folders import WORKSPACE_FILE, project_of
from ctxsieve.workspace.policy import policy_file
from ctxsieve.workspace.privacy_settings import Sections
from ctxsieve.workspace.stamps import stamp


@dataclass(slots=True)
class _RuleFile:
    folder: str  # where its patterns start
    stamp: Hashable = None
    text: str | None = ""  # None if it cannot be read
    sets: Sequence[RuleSet] = ()


class Rulebook:
    """For one set of roots and settings. `paths` is replaced whenever a rule changes."""

    def __init__(
        self,
        roots: Sequence[Path],
        home: Path,
        state: Path,
        settings: Sections,
        aliases: Aliases,
        others: Sequence[Path] = (),
    ) -> None:
        """`others` are further projects, whose rules and private files count as the roots' do."""
        self.roots = {root.as_posix(): root.resolve().as_posix() for root in roots}
        self.home = home.resolve().as_posix()
        projects = (project_of(Path(root), Path(self.home)) for root in self.roots.values())
        # A window or agent in one folder of a repository can still read the rest of it.
        tops = [*self.roots.values(), *map(Path.as_posix, (*projects, *others))]
        self._tops = list(dict.fromkeys(tops))
        self._checkouts = self._find_checkouts()
        (own_file, own), *workspaces = settings
        self.aliases, self._public = aliases, own.public
        self.names = {IGNORE_FILE, WORKSPACE_FILE}
        self.names.update(OTHER_IGNORE_FILES if own.other_ignore_files else ())
        self._settings_files = {file.parent.resolve() / file.name for file, _ in workspaces}
        self._lookup = RuleLookup(self.home, own.public, own.other_ignore_files, self._tops)
        self._fixed = [default_rules(own.public, state.resolve().as_posix())]
        stated = [(top, own_file, own) for top in self._tops]
        stated += [(file.parent.resolve().as_posix(), file, it) for file, it in workspaces]
        for root, file, section in stated:
            if file == policy_file():
                self._fixed += policy_rules(file, section.paths, home)
            else:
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
        self._state = state
        self._former = former_rules(state, self._tops)
        self.paths = self._assembled()

    def refresh(self) -> bool:
        """Whether a rule has changed."""
        self._lookup.forget()
        found = self._find_checkouts(), former_rules(self._state, self._tops)
        moved = found != (self._checkouts, self._former)
        changed = self._load(list(self._files))
        if moved:
            self._checkouts, self._former = found
            self.paths = self._assembled()
        return changed or moved

    @property
    def alerts(self) -> list[tuple[str, str]]:
        """Code and message, for each of other tools' files whose rules are not in force."""
        names = (
            self.paths.name(it.as_posix()) for it, file in self._files.items() if file.text is None
        )
        return [
            ("not-indexed", f"{name} cannot be read, so its rules do not apply.") for name in names
        ]

    def discover(self, folder: str, names: Iterable[str]) -> bool:
        """Takes in the rule files among a folder's entries; whether that changed a rule."""
        found = [Path(folder, name) for name in sorted(self.names.intersection(names))]
        found = [path for path in found if path not in self._settings_files]
        for path in found:
            self._files.setdefault(path, _RuleFile(folder))
        return self._load(found)

    def _load(self, paths: list[Path]) -> bool:
        changes = []
        for path in paths:
            file, now = self._files[path], stamp(path)
            if now != file.stamp:
                text, sets = rule_text(path), file.sets
                if text != file.text:
                    sets = sets_of(path, text or "", file.folder, self.home, tuple(self._public))
                changes.append((path, _RuleFile(file.folder, now, text, sets)))
        changed = any(new.text != self._files[path].text for path, new in changes)
        self._files.update(changes)  # only now, so that a broken file fails every request
        if changed:
            self.paths = self._assembled()
        return changed

    def _find_checkouts(self) -> list[list[str]]:
        """For each repository with several checkouts in or among the tops, their folders."""
        repositories = dict.fromkeys(tuple(checkouts_of(top)) for top in self._tops)
        inside = (
            [it for it in checkouts if any(is_within(it, top) for top in self._tops)]
            for checkouts in repositories
        )
        return [checkouts for checkouts in inside if len(checkouts) > 1]

    def _assembled(self) -> Paths:
        sets = [rules for file in self._files.values() for rules in file.sets]
        sets += self._fixed[::-1]
        sets += rule_sets("", self._former, self.home)
        # A rule that is not committed stands in one checkout only, and is meant for them all.
        for checkouts in self._checkouts:
            for rules in list(sets):
                if holders := [it for it in checkouts if is_within(rules.base, it)]:
                    source = max(holders, key=len)
                    sets += (rules.moved(source, it) for it in checkouts if it != source)
        unaliased = self.aliases.undone
        return Paths(
            sets, self.roots, self.home, LocalDisk(), unaliased, self._tops, self._lookup.listed
        )
