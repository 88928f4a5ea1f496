"""Where the cover's own files lie. Hooks and launchers load this, so it imports little."""

from pathlib import Path

SPEC_SUFFIX = ".ctxsieve.json"  # beside each launcher: what it starts


def cover_folder(state: Path) -> Path:
    return state / "cover"


def launcher_folder(state: Path) -> Path:
    """It goes first on PATH."""
    return cover_folder(state) / "bin"


def spec_of(launcher: Path) -> Path:
    return launcher.with_name(launcher.stem + SPEC_SUFFIX)


def hook_endpoints(state: Path) -> Path:
    """Holds one file for each running hook server, which stops when its file is gone."""
    return cover_folder(state) / "hook-servers"
