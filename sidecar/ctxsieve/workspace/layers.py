"""Which file's value holds for each setting, when several files have one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

Key = tuple[str, ...]  # a setting's name, after that of its table if it is in one

ADDED_UP: tuple[Key, ...] = (("privacy", "paths"), ("privacy", "env"), ("privacy", "rules"))


class Stated(NamedTuple):
    value: Any
    file: Path


def flattened(values: Mapping[str, Any]) -> dict[Key, Any]:
    flat: dict[Key, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= {(name, inner): it for inner, it in value.items()}
        else:
            flat[name,] = value
    return flat


def nested(stated: Mapping[Key, Stated]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for (*table, name), (value, _) in stated.items():
        (values.setdefault(table[0], {}) if table else values)[name] = value
    return values


def in_force(files: Mapping[Path, Mapping[Key, Any]], policy: Path) -> dict[Key, Stated]:
    """`files` come weakest first: the user's, the projects', the policy.

    Of the rules that add up, only the user's own are among the result.
    """
    own, fixed = next(iter(files)), files.get(policy, {})
    stated: dict[Key, Stated] = {}
    for file, values in files.items():
        for key, value in values.items():
            if (key in ADDED_UP and file != own) or (file != policy and _barred(key, fixed)):
                continue
            if key[0] == "limits" and key in stated and stated[key].value < value:
                continue
            if key == ("telemetry", "labels") and key in stated:
                value = stated[key].value | value
            stated[key] = Stated(value, file)
    return stated


def _barred(key: Key, policy: Mapping[Key, Any]) -> bool:
    """Whether what the policy sets rules out this setting in other files."""
    if key[0] == "prices":  # a price of nothing would never reach a limit
        return any(fixed[0] == "limits" for fixed in policy)
    # The user's headers are credentials for the user's collector.
    return key == ("telemetry", "headers") and ("telemetry", "endpoint") in policy
