"""The folders that ctxsieve serves, and their settings."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.workspace.folders import state_folder

if TYPE_CHECKING:
    from ctxsieve.workspace.settings import Settings


@dataclass(slots=True)
class Workspace:
    roots: tuple[Path, ...]  # the first one names it; an editor may add and remove folders
    environ: Mapping[str, str]
    _thread: threading.local = field(default_factory=threading.local, init=False, compare=False)

    @property
    def home(self) -> Path:
        """Where ctxsieve keeps this user's state."""
        return state_folder(self.environ)

    def settings(self) -> "Settings":
        """As they are on disk now."""
        steady: Settings | None = getattr(self._thread, "settings", None)
        if steady is not None:
            return steady
        from ctxsieve.workspace.settings import load_settings  # a hook has no time for pydantic

        return load_settings(self.roots, self.environ)

    @contextmanager
    def steady(self) -> Iterator[None]:
        """One request asks for the settings many times. In here, this thread reads them once."""
        outer = getattr(self._thread, "settings", None)
        self._thread.settings = self.settings()
        try:
            yield
        finally:
            self._thread.settings = outer
