"""For `ctxsieve doctor`: each setting that a file states, and whether it holds."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ctxsieve.workspace import Workspace
from ctxsieve.workspace.layers import ADDED_UP, Key, in_force
from ctxsieve.workspace.policy import policy_file
from ctxsieve.workspace.settings import stated_settings

# A pattern may spell out a secret, and a header is usually a credential.
_NAMES_ONLY = (("privacy", "rules"), ("telemetry", "headers"))


def origins(workspace: Workspace) -> Iterator[tuple[bool, str]]:
    files, policy = stated_settings(workspace.roots, workspace.environ), policy_file()
    winners = in_force(files, policy)
    for key in sorted({key for values in files.values() for key in values}):
        for file in reversed([file for file in files if key in files[file]]):
            value, winner = files[file][key], winners.get(key)
            said = f"{'.'.join(key)} = {_shown(key, value)}, from {_named(file)}"
            if key in ADDED_UP or (winner and _is_part(value, winner.value)):
                yield True, said
            else:
                yield False, f"{said}, gives way to {_named(winner.file if winner else policy)}"


def _is_part(value: Any, whole: Any) -> bool:
    return bool(value.items() <= whole.items() if isinstance(value, dict) else value == whole)


def _shown(key: Key, value: Any) -> str:
    if key in _NAMES_ONLY:
        value = dict.fromkeys(value, "...")
    return json.dumps(value, ensure_ascii=False)


def _named(file: Path) -> str:
    return f"the policy ({file})" if file == policy_file() else str(file)
