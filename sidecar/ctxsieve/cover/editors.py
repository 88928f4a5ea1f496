"""Where VS Code and the editors built on it keep their settings and extensions."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from ctxsieve.agents.launch import user_folder

_DESKTOPS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf")
_DESKTOP_HOMES = (".vscode", ".vscode-insiders", ".vscode-oss", ".cursor", ".windsurf")
_SERVER_HOMES = (".vscode-server", ".vscode-server-insiders", ".cursor-server", ".windsurf-server")


def settings_files(environ: Mapping[str, str]) -> Iterator[Path]:
    """Of each editor that has run here, whether or not the file exists yet."""
    for folder in (_application_data(environ) / name / "User" for name in _DESKTOPS):
        if folder.is_dir():
            yield folder / "settings.json"
            yield from sorted(folder.glob("profiles/*/settings.json"))
    for folder in (Path.home() / name for name in _SERVER_HOMES):
        if folder.is_dir():
            yield folder / "data" / "Machine" / "settings.json"
    if (folder := _code_server(environ)).is_dir():
        yield from (folder / scope / "settings.json" for scope in ("User", "Machine"))


def extension_folders(environ: Mapping[str, str]) -> list[Path]:
    homes = (Path.home() / name for name in (*_DESKTOP_HOMES, *_SERVER_HOMES))
    return [home / "extensions" for home in (*homes, _code_server(environ))]


def has_extension(id: str, environ: Mapping[str, str]) -> bool:
    """One that is built into the editor shows only by the folder in which it keeps its state."""
    states = (file.parent / "globalStorage" / id for file in settings_files(environ))
    copies = (copy for it in extension_folders(environ) for copy in it.glob(f"{id}-[0-9]*"))
    return any(copies) or any(map(Path.is_dir, states))


def _application_data(environ: Mapping[str, str]) -> Path:
    if sys.platform == "win32":
        return user_folder(environ, "APPDATA", "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return user_folder(environ, "XDG_CONFIG_HOME", ".config")


def _code_server(environ: Mapping[str, str]) -> Path:
    return user_folder(environ, "XDG_DATA_HOME", ".local/share") / "code-server"
