"""What is private about the environment: variables, the home folder and the user's name."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ctxsieve.privacy.aliases import Aliases
from ctxsieve.privacy.index.known import Label
from ctxsieve.privacy.placeholders import VARIABLE
from ctxsieve.privacy.rarity import is_rare
from ctxsieve.privacy.secrets import looks_secret
from ctxsieve.privacy.variables import name_regex
from ctxsieve.workspace.folders import home_folder as home_folder
from ctxsieve.workspace.privacy_settings import Sections


class VariableRule(NamedTuple):
    pattern: str
    file: str | None  # that states it
    names: list[str]  # that it matches


@dataclass(frozen=True, slots=True)
class Variables:
    rules: list[VariableRule]
    values: dict[str, list[str]]
    rare: dict[str, Label]  # the values that are masked wherever they stand
    alerts: list[tuple[str, str]]


def private_variables(
    sections: Sections,
    environ: Mapping[str, str],
    given: Mapping[str, str],
    in_files: Iterable[tuple[str, str]],
    is_allowed: Callable[[str], bool],
) -> Variables:
    defined = [*environ.items(), *given.items(), *in_files]
    names = sorted({name for name, value in defined if value})
    rules = [
        VariableRule(
            pattern=pattern,
            file=str(file),
            names=list(filter(re.compile(name_regex([pattern])).fullmatch, names)),
        )
        for file, section in sections
        for pattern in section.env
    ]
    registered = {name for rule in rules for name in rule.names}
    secret = {n for n, value in environ.items() if looks_secret(n, value) and not is_allowed(value)}
    others = sorted((secret | given.keys()) - registered)
    rules += (VariableRule(pattern=name, file=None, names=[name]) for name in others)
    values: dict[str, list[str]] = {name: [] for rule in rules for name in rule.names}
    for name, value in defined:
        if name in values and value:
            values[name].append(value)
    rare: dict[str, Label] = {
        value: (VARIABLE, name)
        for name in values
        for value in values[name]
        if is_rare(value, named=True)
    }
    unknown = [rule.pattern for rule in rules if not rule.names]
    common = [name for name in sorted(registered | given.keys()) if set(values[name]) - rare.keys()]
    alerts = [
        (code, f"For {', '.join(affected)}, {why}, so only the form NAME=value is masked.")
        for code, affected, why in (
            ("variable-unknown", unknown, "no value is known"),
            ("variable-common", common, "the value is too short or common"),
        )
        if affected
    ]
    return Variables(rules, values, rare, alerts)


def aliases_for(
    roots: Sequence[Path], environ: Mapping[str, str], digest: Callable[[str], str], wanted: bool
) -> Aliases:
    if not wanted:
        return Aliases(digest, (), (), "")
    home = home_folder(environ)
    user = home.name if home.parent.name in ("home", "Users") else ""
    user = user or environ.get("USER") or environ.get("USERNAME") or environ.get("LOGNAME") or ""
    return Aliases(digest, _both_spellings(roots), _both_spellings([home]), user)


def _both_spellings(folders: Sequence[Path]) -> list[str]:
    """As given, and with links followed."""
    return [path.as_posix() for folder in folders for path in (folder, folder.resolve())]
