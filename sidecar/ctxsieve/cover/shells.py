"""Puts the launchers first on PATH, in each shell that the user has."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import platformdirs

from ctxsieve.agents.launch import user_folder
from ctxsieve.cover.edits import Edit, OwnFile, PathEntry, ShellBlock
from ctxsieve.cover.places import cover_folder, launcher_folder
from ctxsieve.cover.user_path import USER_PATH

_SUMMARY = "put the launchers first on PATH"
_GONE = (
    "ctxsieve is gone, so your agents are not covered. "
    "Run ctxsieve protect, or delete its lines from your startup files."
)

# A later line, or a version manager, may put the real program first again. A function outranks
# PATH, and still finds the real program once its launcher is gone.
_POSIX = """\
# Written by `ctxsieve protect`.
case "$PATH" in {folder}:*) ;; *) export PATH={folder}:"$PATH" ;; esac
if [ -n "${{BASH_VERSION-}}${{ZSH_VERSION-}}" ]; then
  for ctxsieve_agent in {names}; do
    if [ -x {folder}/$ctxsieve_agent ] && ! typeset -f $ctxsieve_agent >/dev/null; then
      eval "function $ctxsieve_agent {{ _ctxsieve_launch $ctxsieve_agent \\"\\$@\\"; }}"
    fi
  done
  unset ctxsieve_agent
  _ctxsieve_launch() {{
    if [ -x {folder}/"$1" ]; then {folder}/"$@"; else command "$@"; fi
  }}
fi
"""
_FISH = """\
# Written by `ctxsieve protect`; `ctxsieve unprotect` removes it.
set -g ctxsieve_launchers {folder}
test -d $ctxsieve_launchers; or echo '{gone}' >&2
test "$PATH[1]" = $ctxsieve_launchers; or set -gx PATH $ctxsieve_launchers $PATH
for agent in {names}
    if test -x $ctxsieve_launchers/$agent; and not functions -q $agent
        function $agent -V agent
            PATH=$ctxsieve_launchers:(string join : $PATH) command $agent $argv
        end
    end
end
set -e agent
"""


def shell_edits(state: Path, environ: Mapping[str, str], names: Sequence[str]) -> Iterator[Edit]:
    """`names` are all the commands that can have a launcher."""
    folder = launcher_folder(state)
    if os.name != "nt":
        script = cover_folder(state) / "path.sh"
        content = _POSIX.format(folder=posix_word(folder), names=" ".join(names))
        yield OwnFile(str(script), "", content)
        word = posix_word(script)
        line = f"if [ -f {word} ]; then . {word}; else echo '{_GONE}' >&2; fi"
        yield from (ShellBlock(str(file), _SUMMARY, line) for file in _posix_files(environ))
    else:
        yield PathEntry(USER_PATH, _SUMMARY, str(folder))
    fish = user_folder(environ, "XDG_CONFIG_HOME", ".config") / "fish"
    if os.name != "nt" and _has_shell("fish", fish, environ):
        content = _FISH.format(folder=_fish_word(folder), gone=_GONE, names=" ".join(names))
        yield OwnFile(str(fish / "conf.d" / "ctxsieve.fish"), _SUMMARY, content)
    word = powershell_word(folder)
    prepend = f"$env:PATH = {word} + [IO.Path]::PathSeparator + $env:PATH"
    line = f"if (Test-Path -LiteralPath {word}) {{ {prepend} }} else {{ Write-Warning '{_GONE}' }}"
    yield from (ShellBlock(str(file), _SUMMARY, line) for file in _powershell_files(environ))


def bypassing_alias(name: str, environ: Mapping[str, str]) -> Path | None:
    """The startup file in which an alias starts the agent by its path, past the launcher."""
    alias = re.compile(rf"^\s*alias {name}=['\"]?[^\s'\"]*/{name}\b".encode(), re.M)
    files = (*_posix_files(environ), Path.home() / ".bash_aliases")
    readable = (file for file in files if file.is_file() and os.access(file, os.R_OK))
    return next((file for file in readable if alias.search(file.read_bytes())), None)


def posix_word(path: Path) -> str:
    """From `$HOME` where it can be, since startup files are often shared between machines."""
    if not path.is_relative_to(Path.home()):
        return shlex.quote(str(path))
    return f'"$HOME"/{shlex.quote(path.relative_to(Path.home()).as_posix())}'


def powershell_word(path: Path) -> str:
    at_home = path.is_relative_to(Path.home())
    text = str(path.relative_to(Path.home()) if at_home else path)
    quoted = "'" + re.sub("['‘’]", r"\g<0>\g<0>", text) + "'"
    return f"(Join-Path $HOME {quoted})" if at_home else quoted


def _fish_word(path: Path) -> str:
    at_home = path.is_relative_to(Path.home())
    text = str(path.relative_to(Path.home()) if at_home else path)
    return ("$HOME/'" if at_home else "'") + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def _posix_files(environ: Mapping[str, str]) -> Iterator[Path]:
    home = Path.home()
    logins = (home / ".bash_profile", home / ".bash_login")  # bash reads only the first it finds
    yield next((file for file in logins if file.exists()), home / ".profile")
    yield home / ".bashrc"
    zsh = user_folder(environ, "ZDOTDIR", "")
    if _has_shell("zsh", zsh / ".zshrc", environ):
        yield from (zsh / ".zshenv", zsh / ".zshrc")


def _powershell_files(environ: Mapping[str, str]) -> Iterator[Path]:
    if os.name == "nt":
        documents = platformdirs.user_documents_path()
        # As it comes, Windows PowerShell refuses to run a profile, with an error at each start.
        if any((documents / "WindowsPowerShell").glob("*profile.ps1")):
            yield documents / "WindowsPowerShell" / "profile.ps1"
        folder = documents / "PowerShell"
    else:
        folder = user_folder(environ, "XDG_CONFIG_HOME", ".config") / "powershell"
    if _has_shell("pwsh", folder, environ):
        yield folder / "profile.ps1"


def _has_shell(name: str, settings: Path, environ: Mapping[str, str]) -> bool:
    is_login_shell = Path(environ.get("SHELL", "")).name == name
    return is_login_shell or settings.exists() or bool(shutil.which(name, path=environ.get("PATH")))
