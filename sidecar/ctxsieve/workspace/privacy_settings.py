"""The `[privacy]` sections. With no file to check, a short command never waits for pydantic."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ctxsieve.workspace.settings_files import stamped

if TYPE_CHECKING:
    from ctxsieve.workspace.settings import Privacy


class DefaultPrivacy(NamedTuple):
    """What an empty `[privacy]` section says."""

    paths: Sequence[str] = ()
    env: Sequence[str] = ()
    rules: Mapping[str, str] = {}
    allow: Sequence[str] = ()
    public: Sequence[str] = ()
    other_ignore_files: bool = True
    aliases: bool = True


Sections = Sequence[tuple[Path, "Privacy | DefaultPrivacy"]]  # each with the file that holds it


def privacy_settings(roots: Sequence[Path], environ: Mapping[str, str]) -> Sections:
    """Each file's own section, the user's first. They add up rather than override."""
    files = stamped(roots, environ)
    if all(changed is None for _, changed in files):
        return [(path, DefaultPrivacy()) for path, _ in files]
    from ctxsieve.workspace.settings import privacy_sections

    return privacy_sections(files)
