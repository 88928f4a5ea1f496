"""Reading the workspace's files."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ctxsieve.privacy.index.private_files import PrivateFile
from ctxsieve.privacy.rarity import is_stock
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.privacy.rules.sources import EXAMPLES
from ctxsieve.privacy.secrets import looks_secret
from ctxsieve.privacy.variables import definitions, is_env_file
from ctxsieve.text.encoding import decode, encoding_of

MOST_TEXT = 1 << 20  # bytes of one private file that are indexed
_MOST_MEDIA = 32 << 20  # no provider takes a larger image or document

# Installed or generated: searched only where a rule names them.
BULK = frozenset(
    """
    .git .hg .svn .venv venv node_modules __pycache__ .mypy_cache .pytest_cache .ruff_cache .tox
    .gradle .next .cache site-packages
    """.split()  # noqa: SIM905
)


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and encoding_of(data) == "utf-8"


def read_text(path: str | Path, limit: int = 16 << 20) -> str:
    """The beginning of a regular text file. Empty for anything else."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                data = file.read(limit)
            return "" if is_binary(data) else decode(data)
    return ""


def read_private(path: str, paths: Paths) -> tuple[PrivateFile | None, int]:
    """The file, or None when it cannot be read, and how many bytes that took."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MOST_TEXT)
            binary = is_binary(data) or data.startswith(b"%PDF-")
            data += file.read(_MOST_MEDIA) if binary else b""
            whole = not file.read(1)
    except OSError:
        return None, 0
    digest = hashlib.sha256(data).hexdigest() if whole else ""
    text = "" if binary else decode(data)
    public = frozenset(_public_texts(Path(path), text) if is_env_file(path) else ())
    return PrivateFile(paths.name(path), digest, text, public), len(data)


def _public_texts(env_file: Path, text: str) -> Iterator[str]:
    """What the example file says too, stock values and the project's name are no secrets."""
    yield from (v for name, v in definitions(text) if is_stock(v) and not looks_secret(name, v))
    yield env_file.parent.name
    for word in EXAMPLES:
        for name in {f"{env_file.name}.{word}", f".env.{word}", f"{word}.env"}:
            example = read_text(env_file.with_name(name), MOST_TEXT)
            yield example
            yield from (value for _, value in definitions(example))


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
