"""Windows refuses to replace a file while anyone reads it, and to read it while it is replaced."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2) if sys.platform == "win32" else ()  # seconds


def when_free(access: Callable[[], T]) -> T:
    for pause in _PAUSES:
        with suppress(PermissionError):
            return access()
        time.sleep(pause)
    return access()


def replace_file(draft: Path, target: Path) -> None:
    when_free(lambda: draft.replace(target))
