"""The user's PATH in Windows' registry, from which every new terminal and editor takes its own.

It stands in a plan like a file, so it is shown, recorded and undone like one.
"""

import ctypes
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.cover.files import TextFile

if sys.platform == "win32":
    import winreg

USER_PATH = r"HKEY_CURRENT_USER\Environment\Path"
_SYSTEM_KEY = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
_ALL_WINDOWS, _SETTING_CHANGED, _SKIP_HUNG_WINDOWS = 0xFFFF, 0x1A, 2


@dataclass(frozen=True)
class UserPath(TextFile):
    kind: int = 0  # the value's type, which says whether %NAME% in it is expanded

    @property
    def writable(self) -> bool:
        return True

    def write(self, text: str, executable: bool = False) -> None:
        if sys.platform == "win32":
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
                winreg.SetValueEx(key, "Path", 0, self.kind, text)
            # Else Explorer hands its old PATH to new terminals until the next login.
            ctypes.windll.user32.SendMessageTimeoutW(
                _ALL_WINDOWS, _SETTING_CHANGED, 0, "Environment", _SKIP_HUNG_WINDOWS, 1000, None
            )


def read_target(path: Path) -> TextFile:
    """What an edit with this path applies to."""
    if sys.platform == "win32" and str(path) == USER_PATH:
        with (
            suppress(FileNotFoundError),
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment") as key,
        ):
            text, kind = winreg.QueryValueEx(key, "Path")
            return UserPath(path, True, text, kind=kind)
        return UserPath(path, True, kind=winreg.REG_EXPAND_SZ)
    return TextFile.read(path)


def system_path() -> str:
    """The folders that Windows puts before the user's. Empty on other systems."""
    if sys.platform == "win32":
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _SYSTEM_KEY) as key:
            return os.path.expandvars(str(winreg.QueryValueEx(key, "Path")[0]))
    return ""
