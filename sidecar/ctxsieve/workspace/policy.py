"""Where the administrator's policy is. Nothing here reads a variable, which a user could set."""

import sys
from functools import cache
from pathlib import Path

if sys.platform == "win32":
    import ctypes

    def _known_folder(csidl: int) -> Path:
        name = ctypes.create_unicode_buffer(1024)
        ctypes.oledll.shell32.SHGetFolderPathW(None, csidl, None, 0, name)
        return Path(name.value)

    def _admin_folder() -> Path:
        return _known_folder(0x26)  # Program Files; any user may create folders in ProgramData

    @cache
    def account_homes() -> list[Path]:
        return [_known_folder(0x28)]

else:
    import os
    import pwd

    def _admin_folder() -> Path:
        return Path("/Library/Application Support" if sys.platform == "darwin" else "/etc")

    @cache
    def account_homes() -> list[Path]:
        """The account's home folder whatever `HOME` says, if it has one."""
        try:
            return [Path(pwd.getpwuid(os.getuid()).pw_dir)]
        except KeyError:
            return []


POLICY_FILE = _admin_folder() / "ctxsieve" / "policy.toml"


def policy_file() -> Path:
    return POLICY_FILE
