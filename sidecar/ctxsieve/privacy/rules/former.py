"""The names that private files had before they were renamed.

A rule moves with its file, but an agent resends the history in which it read the file by its old
name, and git shows it by that name too. So the old name stays private until something else takes
it. These rules are kept with the user's state, and not in a file that is committed.
"""

import os
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from ctxsieve.privacy.rules.anchored import Anchored, anchored
from ctxsieve.privacy.rules.editing import edit_ignore_file
from ctxsieve.privacy.rules.paths import PathPattern, is_within
from ctxsieve.workspace.stamps import read_config, stamp

FORMER_NAMES = "former-names"
_KEPT = 500  # each costs a `stat` for every request in its workspace


def remember(state: Path, rules: Iterable[Anchored]) -> None:
    file = state / FORMER_NAMES
    oldest = read_config(file).splitlines()[:-_KEPT]
    edit_ignore_file(file, add=[rule.from_top().pattern for rule in rules], remove=oldest)


def former_rules(state: Path, folders: Sequence[str]) -> list[PathPattern]:
    """Those in force in these folders."""
    file = state / FORMER_NAMES
    return [
        PathPattern(rule.pattern, str(file))
        for rule in _read(file, stamp(file), tuple(folders))
        if not os.path.lexists(rule.path)
    ]


@lru_cache(maxsize=8)
def _read(file: Path, changed: Hashable, folders: tuple[str, ...]) -> list[Anchored]:
    rules = filter(None, (anchored(line, "") for line in read_config(file).splitlines()))
    return [rule for rule in rules if any(is_within(rule.path, folder) for folder in folders)]
