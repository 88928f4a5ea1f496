"""Where the user's state, home and projects are. Light enough for a hook to import."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import platformdirs

WORKSPACE_FILE = ".ctxsieve.toml"
ROOT_SIGNS = (".git", ".ctxsieveignore", WORKSPACE_FILE)


def home_folder(environ: Mapping[str, str]) -> Path:
    named = environ.get("USERPROFILE") or environ.get("HOME")
    return Path(named) if named else Path.home()


def state_folder(environ: Mapping[str, str]) -> Path:
    chosen = environ.get("CTXSIEVE_HOME")
    return (
        Path(chosen).expanduser().absolute()
        if chosen
        else platformdirs.user_data_path("ctxsieve", False)
    )


def user_file(environ: Mapping[str, str]) -> Path:
    return state_folder(environ) / "settings.toml"


def find_root(start: Path) -> Path:
    """The workspace that a command run in `start` belongs to."""
    return _nearest((start, *start.parents), ROOT_SIGNS) or start


def project_of(root: Path, home: Path) -> Path:
    """The repository or workspace that a root is a folder of; else the root itself."""
    above = [folder for folder in root.parents[:-1] if not home.is_relative_to(folder)]
    return _nearest((root, *above), (".git",)) or _nearest(above, ROOT_SIGNS) or root


def _nearest(folders: Iterable[Path], signs: Sequence[str]) -> Path | None:
    return next((f for f in folders if any((f / sign).exists() for sign in signs)), None)
