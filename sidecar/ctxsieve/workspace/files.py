"""Reading the workspace's files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ctxsieve.text.encoding import decode, is_binary, whole_characters

MOST_TEXT = 1 << 20  # bytes of a file that is read in passing

# Installed or generated: searched only where a rule names them.
BULK = frozenset(
    """
    .git .hg .svn .venv venv node_modules __pycache__ .mypy_cache .pytest_cache .ruff_cache .tox
    .gradle .next .cache site-packages
    """.split()  # noqa: SIM905
)


def read_text(path: str | Path, limit: int = 16 << 20) -> str:
    """The beginning of a regular text file. Empty for anything else."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                data = file.read(limit)
            if not is_binary(data):
                return decode(data if len(data) < limit else whole_characters(data))
    return ""


def walk(top: Path) -> Iterator[Path]:
    """The files in a folder, shallow ones first, without bulk and without following links."""
    folders = [top]
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
            if folder != top and any(entry.name == "pyvenv.cfg" for entry in entries):
                continue
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield Path(entry.path)
                elif entry.name not in BULK:
                    folders.append(Path(entry.path))
