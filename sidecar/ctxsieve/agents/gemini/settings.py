"""Gemini CLI's settings and environment, as it will see them."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxsieve.agents.launch import LaunchContext, merged, read_config, user_folder
from ctxsieve.privacy.variables import definitions
from ctxsieve.text import jsonc
from ctxsieve.workspace import stamps

_SYSTEM_FOLDER = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": "C:/ProgramData/gemini-cli",
}.get(sys.platform, "/etc/gemini-cli")
# All that it takes from a `.env` in a folder that the user has not trusted.
_LOGIN_VARIABLES = (
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_CLOUD_LOCATION",
)


@dataclass(frozen=True)
class Configuration:
    settings: dict[str, Any]
    variables: dict[str, str]
    trusted: bool

    def setting(self, name: str) -> Any:
        return _lookup(self.settings, name)


def config_folder(environ: Mapping[str, str]) -> Path:
    return user_folder(environ, "GEMINI_CLI_HOME", "") / ".gemini"


def configuration(arguments: Sequence[str], context: LaunchContext) -> Configuration:
    environ, home = context.environ, config_folder(context.environ)
    system = Path(
        environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{_SYSTEM_FOLDER}/settings.json"
    )
    defaults = environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
    lower = merged(
        _read(Path(defaults or system.with_name("system-defaults.json"))),
        _read(home / "settings.json"),
    )
    fixed = _read(system)
    trusted = _is_trusted(merged(lower, fixed), arguments, context)
    project = _read(context.folder / ".gemini" / "settings.json") if trusted else {}
    settings = merged(lower, project, fixed)
    only_home = "--ignore-env" in arguments or bool(_lookup(settings, "advanced.ignoreLocalEnv"))
    file = _env_file(context.folder, home.parent, trusted, only_home)
    loaded = dict(definitions(stamps.read_config(file))) if file else {}
    allowed = {name: it for name, it in loaded.items() if trusted or name in _LOGIN_VARIABLES}
    return Configuration(settings, allowed | dict(environ), trusted)


def _read(path: Path) -> dict[str, Any]:
    return read_config(path, lambda text: jsonc.get(text) or {})


def _lookup(settings: Any, name: str) -> Any:
    for key in name.split("."):
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def _is_trusted(settings: dict[str, Any], arguments: Sequence[str], context: LaunchContext) -> bool:
    environ = context.environ
    said = "true" if "--skip-trust" in arguments else environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if said == "false" or environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if said == "true" or _lookup(settings, "security.folderTrust.enabled") is False:
        return True
    file = environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    rules = _read(Path(file) if file else config_folder(environ) / "trustedFolders.json")
    for path in sorted(rules, key=len, reverse=True):
        covered = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
        if context.folder.resolve().is_relative_to(covered.resolve()):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _env_file(start: Path, home: Path, trusted: bool, only_home: bool) -> Path | None:
    """It loads the nearest one, and no other."""
    for folder in (start, *start.parents, home):
        names = [".gemini/.env"] if trusted else []
        names += [".env"] if folder == home or not only_home else []
        if found := next((folder / it for it in names if (folder / it).is_file()), None):
            return found
    return None
