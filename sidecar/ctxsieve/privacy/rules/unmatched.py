"""Finds the user's rules that match nothing: a slip of the pen, or a file that has been moved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ctxsieve.privacy.rules.anchored import anchored
from ctxsieve.privacy.rules.paths import PathPattern, Paths, RuleSet, folded
from ctxsieve.privacy.rules.sources import IGNORE_FILE, rule_sets
from ctxsieve.workspace.files import BULK
from ctxsieve.workspace.folders import WORKSPACE_FILE

UNMATCHED = "unmatched-rule"  # the code of its alert and of its diagnostic
_MOST_ENTRIES = 20_000  # a glob over a larger tree is taken to match


def unmatched_rules(paths: Paths) -> list[PathPattern]:
    """Of the workspace's own rules. Those in the user's settings serve other projects too."""
    listing = cache(_listing)
    found = []
    for rules in paths.sets:
        for rule in rules.rules:
            if rule.negated or Path(rule.file or "").name not in (IGNORE_FILE, WORKSPACE_FILE):
                continue
            named = anchored(rule.pattern, rules.base)
            tops = list(_spellings(named.path)) if named else [rules.base]
            if named and not named.is_glob:
                matches = any(not named.rest or Path(top).is_dir() for top in tops)
            else:
                alone = next(rule_sets(rules.base, [rule], paths.home))
                matches = any(_matches(alone, listing(top)) for top in tops)
            if not matches:
                found.append(rule)
    return list(dict.fromkeys(found))


def _matches(rules: RuleSet, entries: list[str] | None) -> bool:
    return entries is None or bool(entries and rules.last_match(entries))


def _spellings(path: str) -> Iterator[str]:
    """What is on disk under this name, in any case, since rules match in any."""
    if os.path.lexists(path):
        yield path
        return
    parent, _, name = path.rpartition("/")
    for folder in _spellings(parent) if parent else ():
        with suppress(OSError):
            entries = Path(folder).iterdir()
            yield from (f"{folder}/{it.name}" for it in entries if folded(it.name) == folded(name))


def _listing(top: str) -> list[str] | None:
    """Everything below a folder, as rule sets take it. None when that is too much."""
    entries: list[str] = []
    for folder, folders, files in os.walk(top or "/"):
        start = folder.replace(os.sep, "/").rstrip("/")
        entries += (folded(f"{start}/{name}") for name in (*files, *(f"{f}/" for f in folders)))
        folders[:] = [name for name in folders if name not in BULK]
        if len(entries) > _MOST_ENTRIES:
            return None
    return entries
