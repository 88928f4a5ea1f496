"""Settings: the user's own file, each `.ctxsieve.toml` over it, and the policy over all."""

import re
import tomllib
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ctxsieve.workspace.faults import at_key, invalid, not_toml
from ctxsieve.workspace.folders import WORKSPACE_FILE as WORKSPACE_FILE
from ctxsieve.workspace.folders import find_root as find_root
from ctxsieve.workspace.folders import state_folder as state_folder
from ctxsieve.workspace.folders import user_file as user_file
from ctxsieve.workspace.layers import Key, flattened, in_force, nested
from ctxsieve.workspace.policy import policy_file
from ctxsieve.workspace.settings_files import Stamped, stamped
from ctxsieve.workspace.stamps import read_config

USER_ONLY = ("retention", "proxy", "fetch", "tools", "telemetry")
LOOSENING = ("allow", "public", "other_ignore_files", "aliases")  # a workspace can only tighten
VARIABLE_PATTERN = r"^[A-Za-z0-9_*?]+$"
_ADDRESS = r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/[\w./~%-]*)?"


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


class TelemetrySettings(_Section):
    endpoint: str | None = None  # of an OTLP/HTTP collector; without it nothing is exported
    headers: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")],
        Annotated[str, Field(pattern="^[ -~]*$")],
    ] = {}
    labels: dict[Annotated[str, Field(min_length=1)], str] = {}

    @field_validator("endpoint")
    @classmethod
    def _is_address(cls, endpoint: str) -> str:
        if not re.fullmatch(_ADDRESS, endpoint, re.ASCII):
            raise ValueError("expected an address such as https://collector.example:4318")
        return endpoint


class Privacy(_Section):
    paths: list[str] = []  # gitignore patterns; in the user's file, for every workspace
    env: list[Annotated[str, Field(pattern=VARIABLE_PATTERN)]] = []
    rules: dict[str, str] = {}  # further kinds of secret, each with an RE2 pattern
    allow: list[Annotated[str, Field(pattern="^[0-9a-f]{12}$")]] = []  # hashes of findings
    public: list[str] = []  # patterns that the defaults and other tools' files leave alone
    other_ignore_files: bool = True
    aliases: bool = True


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
    telemetry: TelemetrySettings = TelemetrySettings()
    tools: dict[str, Literal["read", "edit", "write", "shell", "search", "fetch", "other"]] = {}


def load_settings(roots: Sequence[Path], environ: Mapping[str, str]) -> Settings:
    """Costs one `stat` for each file while none has changed. Leaves `privacy` as the user's own."""
    return _merged(*stamped(roots, environ))


def privacy_sections(files: Stamped) -> list[tuple[Path, Privacy]]:
    (own, _), *others = files
    sections = ((path, _read(path, changed, own).privacy) for path, changed in others)
    return [(own, _merged(*files).privacy), *sections]


def stated_settings(
    roots: Sequence[Path], environ: Mapping[str, str]
) -> dict[Path, dict[Key, Any]]:
    """What each file says, the weakest first."""
    return _stated(stamped(roots, environ))


def origin(roots: Sequence[Path], environ: Mapping[str, str], *key: str) -> Path | None:
    """The file whose value for this setting holds. None for a default."""
    stated = in_force(stated_settings(roots, environ), policy_file()).get(key)
    return stated.file if stated else None


def _stated(files: Sequence[tuple[Path, Hashable]]) -> dict[Path, dict[Key, Any]]:
    return {
        path: flattened(_read(path, changed, files[0][0]).model_dump(exclude_unset=True))
        for path, changed in files
    }


@lru_cache(maxsize=16)
def _merged(*files: tuple[Path, Hashable]) -> Settings:
    return Settings.model_validate(nested(in_force(_stated(files), policy_file())))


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
    if path not in (own, policy_file()):
        misplaced = [f"[{name}]" for name in USER_ONLY if name in values]
        misplaced += [f"privacy.{key}" for key in LOOSENING if key in values.get("privacy", ())]
        if misplaced:
            key = misplaced[0].strip("[]").split(".")
            raise at_key(path, text, key, f"{misplaced[0]} belongs in {own}")
    return settings
