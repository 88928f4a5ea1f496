"""Finds the real program behind a launcher. It imports little, so that `--version` stays quick.

`protect` writes a spec beside each launcher: the agent, the first arguments with which it calls no
model, how to undo the launcher, and for an editor's launcher where the extension's program is.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from ctxsieve.cover.places import spec_of
from ctxsieve.errors import NotFoundError

_EXTENSIONS = (".com", ".exe", ".bat", ".cmd")  # of what Windows can start, in its order
_SHIM_TARGET = re.compile(rb'(?:^|("%_prog%" +))"%dp0%\\([^"]+)" +%\*', re.M)


def real_program(command: str, environ: Mapping[str, str]) -> str | None:
    """As the shell would find it, were there no launchers."""
    folders = [""] if Path(command).name != command else os.get_exec_path(environ)
    for folder in folders:
        found = _program_at(Path(folder or ".", command).absolute())
        if found and not spec_of(Path(found).resolve()).exists():
            return found
    is_launcher = folders == [""] and _program_at(Path(command).absolute())
    return real_program(Path(command).stem, environ) if is_launcher else None


def _program_at(path: Path) -> str | None:
    """On Windows by its extension alone: npm puts a shell script without one beside each `.cmd`."""
    if sys.platform != "win32":
        return shutil.which(str(path))
    files = [path] if path.suffix.lower() in _EXTENSIONS else [f"{path}{it}" for it in _EXTENSIONS]
    return next((str(file) for file in files if Path(file).is_file()), None)


def past_npm_shim(command: list[str]) -> list[str]:
    """What npm's batch file would start, since cmd.exe would not pass the arguments on intact."""
    file = Path(command[0])
    shim = file.read_bytes() if file.suffix.lower() == ".cmd" and file.is_file() else b""
    named = _SHIM_TARGET.search(shim)
    if not named or not (target := file.parent / named[2].decode(errors="replace")).is_file():
        return command
    if not named[1]:
        return [str(target), *command[1:]] if target.suffix == ".exe" else command
    node = _program_at(file.with_name("node.exe")) or real_program("node", os.environ)
    return [node, str(target), *command[1:]] if node and b'SET "_prog=node"' in shim else command


def lacks_launcher(command: str, launchers: str, environ: Mapping[str, str]) -> bool:
    """Whether the command has a launcher, but not on this PATH."""
    return spec_of(Path(launchers, command)).exists() and launchers not in os.get_exec_path(environ)


def read_spec(file: Path) -> dict[str, Any]:
    spec: dict[str, Any] = json.loads(file.read_bytes())
    # An editor may not have the variable that the shell had when `protect` ran.
    os.environ.setdefault("CTXSIEVE_HOME", str(file.absolute().parents[2]))
    return spec


def split_command(spec: dict[str, Any], arguments: list[str]) -> tuple[list[str], list[str]]:
    """The words that start the real agent, and its arguments."""
    if spec.get("editor") and not spec["bundled"] and arguments and shutil.which(arguments[0]):
        # An extension names its own copy first: a program, or Node and a script.
        words = 2 if arguments[1:2] and arguments[1].endswith((".js", ".mjs")) else 1
        return arguments[:words], arguments[words:]
    program = _bundled(spec) or real_program(spec["agent"], os.environ)
    if program is None:
        raise NotFoundError("it is not installed, or not on PATH")
    return [program], arguments


def become(command: list[str]) -> NoReturn:
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)  # the console tells the agent itself
        sys.exit(subprocess.call(past_npm_shim(command)))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores, and would pass on so
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


def end_like(code: int) -> NoReturn:
    """A negative code is the signal that ended the agent."""
    if code < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code if code >= 0 else 128 - code)


def _bundled(spec: dict[str, Any]) -> str | None:
    """The extension's newest copy, which speaks the protocol that the extension expects."""
    if not spec.get("bundled"):
        return None
    copies = (copy for it in spec["extensions"] for copy in Path(it).glob(spec["bundled"]))
    programs = [copy for copy in copies if copy.stem == spec["agent"] and shutil.which(copy)]
    on_path = [it for it in programs if str(it.parent) in os.get_exec_path()]
    newest = max(on_path or programs, key=lambda copy: copy.stat().st_ctime, default=None)
    return str(newest) if newest else None
