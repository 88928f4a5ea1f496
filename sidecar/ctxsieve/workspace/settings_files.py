"""Which settings files there are, and whether they have changed."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ctxsieve.errors import ConfigError
from ctxsieve.workspace.folders import WORKSPACE_FILE, user_file
from ctxsieve.workspace.policy import policy_file
from ctxsieve.workspace.stamps import stamp

Stamped = list[tuple[Path, Hashable]]


def stamped(roots: Sequence[Path], environ: Mapping[str, str]) -> Stamped:
    """The user's own file, whether or not it exists, and then the others that do."""
    own, policy = user_file(environ), policy_file()
    others = {path: stamp(path) for path in (*_workspace_files(*roots), policy)}
    if others[policy] is None and policy.is_symlink():
        raise ConfigError(f"{policy} cannot be read: it links to nothing", str(policy))
    return [(own, stamp(own)), *((path, now) for path, now in others.items() if now is not None)]


@lru_cache(maxsize=16)
def _workspace_files(*roots: Path) -> list[Path]:
    """The weakest first. An agent may be started in a folder below the one that has settings."""
    above = (folder for root in roots for folder in root.resolve().parents)
    return [folder / WORKSPACE_FILE for folder in dict.fromkeys((*roots, *above))][::-1]
