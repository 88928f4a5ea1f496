"""The small programs that stand between an agent and ctxsieve, and outlive a broken ctxsieve."""

import json
import os
import shlex
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ctxsieve.cover.edits import OwnFile
from ctxsieve.cover.files import TextFile
from ctxsieve.cover.places import cover_folder, spec_of
from ctxsieve.cover.shells import posix_word, powershell_word
from ctxsieve.errors import ConfigError

# An upgrade may move the interpreter, and then the `ctxsieve` on PATH takes over.
_LAUNCHER = """\
#!/bin/sh
# Written by `ctxsieve protect`; `ctxsieve unprotect` removes it.
if {python} -E -P -c 'import ctxsieve.launcher' 2>/dev/null; then
  exec {python} -E -P -m ctxsieve launch {spec} "$@"
elif ctxsieve launch --help >/dev/null 2>&1; then
  exec ctxsieve launch {spec} "$@"
fi
printf '%s\\n' {message} >&2
exit 127
"""
_HOOK = """\
#!/bin/sh
# Written by `ctxsieve protect`; `ctxsieve unprotect` removes it.
if [ -x {python} ]; then exec {python} -E -P -m ctxsieve hook {state} "$@"; fi
exec ctxsieve hook {state} "$@"
"""


def launcher_path(folder: Path, name: str) -> Path:
    """Never a batch file: that cuts an argument at a line break and may run part of it, misreads a
    path beyond ASCII, and is found neither by Node nor by Git Bash."""
    return folder / (f"{name}.exe" if os.name == "nt" else name)


def launcher_files(path: Path, summary: str, spec: dict[str, Any]) -> Iterator[OwnFile]:
    """`spec` is what `ctxsieve.launcher` reads."""
    yield OwnFile(str(spec_of(path)), "", json.dumps(spec, indent=1))
    message = (
        f"ctxsieve: {spec['agent']} was not started, because ctxsieve, which protects it, is "
        f"missing or broken ({sys.executable}). Install it again and run `ctxsieve protect`. "
        f"To go without it, run `ctxsieve unprotect`, or {spec['undo']}."
    )
    if path.suffix == ".exe":  # under another name, our own command acts as a launcher
        content = _own_executable()
    else:
        content = _shell(_LAUNCHER, python=sys.executable, spec=spec_of(path), message=message)
    yield OwnFile(str(path), summary, content, executable=True)


def hook_file(state: Path) -> OwnFile:
    path = launcher_path(cover_folder(state), "hook")
    if os.name == "nt":
        content = _own_executable()
    else:
        content = _shell(_HOOK, python=sys.executable, state=state)
    return OwnFile(str(path), "", content, executable=True)


def hook_commands(state: Path, agent: str, denial: dict[str, Any]) -> tuple[str, str]:
    """For a POSIX shell and for PowerShell. Each prints `denial` when the hook cannot answer."""
    path, answer = Path(hook_file(state).path), json.dumps(denial)
    # On Windows the hook is a copy of our command, which must be told what a script would hold.
    posix_call, call = posix_word(path), powershell_word(path)
    if os.name == "nt":
        posix_call += f" hook {posix_word(state)}"
        call += f" hook {powershell_word(state)}"
    posix = f"{posix_call} {agent} || printf '%s' {shlex.quote(answer)}"
    quoted = "'" + answer.replace("'", "''") + "'"
    attempt = f"& {call} {agent}; if ($LASTEXITCODE) {{ throw }}"
    return posix, f"try {{ {attempt} }} catch {{ {quoted}; exit 0 }}"


def _shell(template: str, **words: object) -> str:
    return template.format(**{name: shlex.quote(str(word)) for name, word in words.items()})


def _own_executable() -> str:
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    files = [Path(sysconfig.get_path("scripts", scheme), "ctxsieve.exe") for scheme in schemes]
    if found := next((file for file in files if file.exists()), None):
        return TextFile.read(found).text
    raise ConfigError(f"{files[0]} is missing. Install ctxsieve again, with pip, pipx or uv")
