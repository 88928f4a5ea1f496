"""Keeps what was private private, after an editor has renamed or moved it.

A rule of ours that names the old path, or something below it, is rewritten where it stands. Any
other rule stays: a glob, a default, another tool's, or that of a folder which a file has left.
What such a rule no longer covers gets a rule of its own.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.rules import former
from ctxsieve.privacy.rules.anchored import Anchored, anchored
from ctxsieve.privacy.rules.editing import replace_rules
from ctxsieve.privacy.rules.paths import PathPattern, Paths, is_within
from ctxsieve.privacy.rules.sources import IGNORE_FILE
from ctxsieve.rpc import Call
from ctxsieve.store import Store
from ctxsieve.workspace import Workspace
from ctxsieve.workspace.files import BULK
from ctxsieve.workspace.settings import WORKSPACE_FILE, user_file
from ctxsieve_protocol.privacy import REGISTER, RegisterParams


class Move(NamedTuple):
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class _Rewrite:
    file: Path
    pattern: str  # as the file spells it
    before: Anchored
    after: Anchored | None  # None when the path has left the folder that the file rules

    @property
    def frees_a_name(self) -> bool:
        only_recased = self.after is not None and is_within(self.after.path, self.before.path)
        return not self.before.negated and not only_recased


def follow(
    moves: Sequence[Move], workspace: Workspace, guard: Guard, store: Store, call: Call
) -> list[str]:
    """Returns the names of what needed a new rule."""
    before = guard.snapshot().paths
    moves = [Move(before.absolute(old), before.absolute(new)) for old, new in moves]
    private = dict(found for move in moves for found in _was_private(move, before))
    rewrites = list(_rewrites(moves, before, user_file(workspace.environ)))
    if rewrites:
        with store.transaction():
            former.remember(workspace.home, (it.before for it in rewrites if it.frees_a_name))
            _apply([it for it in rewrites if it.after])
    after = guard.snapshot().paths
    uncovered = [path for path, rule in private.items() if not _as_strict(after.rule(path), rule)]
    if uncovered:
        call(REGISTER, RegisterParams(files=uncovered))
    if left := [it for it in rewrites if not it.after]:  # only now that others stand in for them
        with store.transaction():
            _apply(left)
    return [after.name(path) for path in uncovered]


def _as_strict(now: PathPattern | None, before: PathPattern) -> bool:
    return now is not None and (now.content or not before.content)


def _was_private(move: Move, paths: Paths) -> Iterator[tuple[str, PathPattern]]:
    """The new names of the topmost files and folders that were private under their old ones."""
    new = Path(move.new)
    is_folder = new.is_dir() and not new.is_symlink()
    rule = paths.listed(move.old + "/" if is_folder else move.old)
    if not os.path.lexists(new):  # it has been moved on already, and may have been a folder
        rule = rule or paths.listed(move.old + "/")
    if rule:
        yield move.new, rule
    elif is_folder and new.name not in BULK and os.access(new, os.R_OK):
        for name in sorted(entry.name for entry in new.iterdir()):
            yield from _was_private(Move(f"{move.old}/{name}", f"{move.new}/{name}"), paths)


def _rewrites(moves: Sequence[Move], paths: Paths, own_settings: Path) -> Iterator[_Rewrite]:
    for rules in paths.sets:
        for rule in rules.rules:
            file, named = Path(rule.file or ""), anchored(rule.pattern, rules.base)
            if named is None:
                continue
            # A relative pattern in the user's settings holds for other projects too.
            is_personal = file == own_settings and named.start in ("~/", "//")
            if not is_personal and file.name not in (IGNORE_FILE, WORKSPACE_FILE):
                continue
            move = next((move for move in moves if is_within(named.path, move.old)), None)
            if move is None or is_within(rules.base, move.old):  # the file has moved along
                continue
            # Moved by itself, a public file could land on a private name and open that up.
            if not (named.negated and named.names(move.old)):
                yield _Rewrite(file, rule.pattern, named, named.moved(*move))


def _apply(rewrites: Sequence[_Rewrite]) -> None:
    by_file: dict[Path, dict[str, str | None]] = defaultdict(dict)
    for rewrite in rewrites:
        by_file[rewrite.file][rewrite.pattern] = rewrite.after.pattern if rewrite.after else None
    for file, changes in by_file.items():
        replace_rules(file, changes)
