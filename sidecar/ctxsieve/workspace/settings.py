"""Settings: the user's own file, then each workspace's `.ctxsieve.toml` over it."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ctxsieve.core.encoding import decode
from ctxsieve.core.errors import ConfigError

WORKSPACE_FILE = ".ctxsieve.toml"
ROOT_SIGNS = (".git", ".ctxsieveignore", WORKSPACE_FILE)
USER_ONLY = ("retention", "proxy")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class HistorySettings(_Section):
    mode: Literal["auto", "frozen", "rewrite"] = "auto"
    threshold: int = Field(default=4000, ge=0)  # a smaller history, in tokens, is never folded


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


class Retention(_Section):
    days: float = Field(default=30, gt=0)


class ProxySettings(_Section):
    server_side_clearing: bool = False


class Settings(_Section):
    model: str | None = None  # prices text, and requests that name no model
    history: HistorySettings = HistorySettings()
    budgets: Budgets = Budgets()
    prices: dict[str, PriceOverride] = {}
    alerts: Alerts = Alerts()
    retention: Retention = Retention()
    proxy: ProxySettings = ProxySettings()


def state_folder(environ: Mapping[str, str]) -> Path:
    chosen = environ.get("CTXSIEVE_HOME")
    return (
        Path(chosen).expanduser().absolute()
        if chosen
        else platformdirs.user_data_path("ctxsieve", False)
    )


def user_file(environ: Mapping[str, str]) -> Path:
    return state_folder(environ) / "settings.toml"


def find_root(start: Path) -> Path:
    """The workspace that a command run in `start` belongs to."""
    folders = (start, *start.parents)
    return next((f for f in folders if any((f / sign).exists() for sign in ROOT_SIGNS)), start)


def load_settings(roots: Sequence[Path], environ: Mapping[str, str]) -> Settings:
    merged = _read(user_file(environ))
    for root in reversed(roots):
        values = _read(root / WORKSPACE_FILE)
        for name in USER_ONLY:
            if name in values:
                raise ConfigError(
                    f"{root / WORKSPACE_FILE}: [{name}] belongs in {user_file(environ)}"
                )
        for name, value in values.items():
            merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return Settings.model_validate(merged)


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(decode(path.read_bytes()))
        Settings.model_validate(values)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    return values
