"""The folders that ctxsieve serves, and their settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.workspace.folders import state_folder

if TYPE_CHECKING:
    from ctxsieve.workspace.settings import Settings


@dataclass(slots=True)
class Workspace:
    roots: tuple[Path, ...]  # the first one names it; an editor may add and remove folders
    environ: Mapping[str, str]

    @property
    def home(self) -> Path:
        """Where ctxsieve keeps this user's state."""
        return state_folder(self.environ)

    def settings(self) -> "Settings":
        """As they are on disk now."""
        from ctxsieve.workspace.settings import load_settings  # a hook has no time for pydantic

        return load_settings(self.roots, self.environ)
