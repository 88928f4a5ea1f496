"""Settings: the user's own file, then each `.ctxsieve.toml` down to the workspace's over it."""

import tomllib
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ctxsieve.workspace.faults import at_key, invalid, not_toml
from ctxsieve.workspace.folders import WORKSPACE_FILE as WORKSPACE_FILE
from ctxsieve.workspace.folders import find_root as find_root
from ctxsieve.workspace.folders import state_folder as state_folder
from ctxsieve.workspace.folders import user_file as user_file
from ctxsieve.workspace.stamps import read_config, stamp

USER_ONLY = ("retention", "proxy", "fetch", "tools")
LOOSENING = ("allow", "public", "other_ignore_files", "aliases")  # a workspace can only tighten
VARIABLE_PATTERN = r"^[A-Za-z0-9_*?]+$"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class HistorySettings(_Section):
    mode: Literal["auto", "frozen", "rewrite"] = "auto"
    threshold: int = Field(default=4000, ge=0)  # a smaller history, in tokens, is never folded


class PromptSettings(_Section):
    unused_tools: Literal["keep", "defer", "drop"] = "keep"
    keep: list[str] = []  # names or globs of tools that are always sent


class Budgets(_Section):
    main: int | None = Field(default=None, gt=0)
    subtask: int = Field(default=16_000, gt=0)
    status: int = Field(default=2000, gt=0)


class PriceOverride(_Section):
    """US dollars for a million tokens. A cache price that is left out equals `input`."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    cache_write_hour: float | None = Field(default=None, ge=0)


class Alerts(_Section):
    spend_limit: float | None = Field(default=None, gt=0)  # US dollars for one session


class Limits(_Section):
    """US dollars at which requests are refused. Of several files' limits, the lowest holds."""

    session_dollars: float | None = Field(default=None, ge=0, strict=True, allow_inf_nan=False)
    day_dollars: float | None = Field(default=None, ge=0, strict=True, allow_inf_nan=False)


class Retention(_Section):
    days: float = Field(default=30, gt=0)


class ProxySettings(_Section):
    server_side_clearing: bool = False


class FetchSettings(_Section):
    mcp_tool: bool = False
    allow: list[str] = []  # local and private hosts, addresses and networks that it may reach
    browser: str | None = None  # a Chromium's program, where it is not found by itself


class Privacy(_Section):
    paths: list[str] = []  # gitignore patterns; in the user's file, for every workspace
    env: list[Annotated[str, Field(pattern=VARIABLE_PATTERN)]] = []
    rules: dict[str, str] = {}  # further kinds of secret, each with an RE2 pattern
    allow: list[Annotated[str, Field(pattern="^[0-9a-f]{12}$")]] = []  # hashes of findings
    public: list[str] = []  # patterns that the defaults and other tools' files leave alone
    other_ignore_files: bool = True
    aliases: bool = True


Sections = list[tuple[Path, Privacy]]  # each with the file that holds it


class Settings(_Section):
    model: str | None = None  # prices text, and requests that name no model
    privacy: Privacy = Privacy()
    history: HistorySettings = HistorySettings()
    prompt: PromptSettings = PromptSettings()
    budgets: Budgets = Budgets()
    prices: dict[str, PriceOverride] = {}
    alerts: Alerts = Alerts()
    limits: Limits = Limits()
    retention: Retention = Retention()
    proxy: ProxySettings = ProxySettings()
    fetch: FetchSettings = FetchSettings()
    tools: dict[str, Literal["read", "edit", "write", "shell", "search", "fetch", "other"]] = {}


def load_settings(roots: Sequence[Path], environ: Mapping[str, str]) -> Settings:
    """Costs one `stat` for each file while none has changed. Leaves `privacy` as the user's own."""
    return _merged(*_stamped(roots, environ))


def privacy_settings(roots: Sequence[Path], environ: Mapping[str, str]) -> Sections:
    """Each file's own section, the user's first. They add up rather than override."""
    files = _stamped(roots, environ)
    return [(path, _read(path, changed, files[0][0]).privacy) for path, changed in files]


def limit_file(roots: Sequence[Path], environ: Mapping[str, str], name: str) -> Path:
    """The file whose value for this limit is the lowest."""
    files = _stamped(roots, environ)
    given = {path: getattr(_read(path, now, files[0][0]).limits, name) for path, now in files}
    return min(given, key=lambda path: (given[path] is None, given[path] or 0))


def _stamped(roots: Sequence[Path], environ: Mapping[str, str]) -> list[tuple[Path, Hashable]]:
    own = user_file(environ)
    shared = ((path, stamp(path)) for path in _workspace_files(*roots))
    return [(own, stamp(own)), *((path, now) for path, now in shared if now is not None)]


@lru_cache(maxsize=16)
def _workspace_files(*roots: Path) -> list[Path]:
    """The weakest first. An agent may be started in a folder below the one that has settings."""
    above = (folder for root in roots for folder in root.resolve().parents)
    return [folder / WORKSPACE_FILE for folder in dict.fromkeys((*roots, *above))][::-1]


@lru_cache(maxsize=16)
def _merged(*files: tuple[Path, Hashable]) -> Settings:
    merged: dict[str, Any] = {}
    for path, changed in files:
        values = _read(path, changed, files[0][0]).model_dump(exclude_unset=True)
        if path != files[0][0]:
            values.pop("privacy", None)
        for name, earlier in merged.get("limits", {}).items():
            if name in values.get("limits", {}):
                values["limits"][name] = min(earlier, values["limits"][name])
        for name, value in values.items():
            merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return Settings.model_validate(merged)


@lru_cache(maxsize=64)
def _read(path: Path, changed: Hashable, own: Path) -> Settings:
    text = read_config(path)
    try:
        values = tomllib.loads(text)
        settings = Settings.model_validate(values)
    except tomllib.TOMLDecodeError as error:
        raise not_toml(path, text, error) from None
    except ValidationError as error:
        raise invalid(path, text, Settings, error) from None
    if path != own:
        misplaced = [f"[{name}]" for name in USER_ONLY if name in values]
        misplaced += [f"privacy.{key}" for key in LOOSENING if key in values.get("privacy", ())]
        if misplaced:
            key = misplaced[0].strip("[]").split(".")
            raise at_key(path, text, key, f"{misplaced[0]} belongs in {own}")
    return settings
