"""What is wrong in a settings file: on which line, and what may have been meant."""

import re
import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from ctxsieve.errors import ConfigError

_MOST_LINES = 2000  # finding a key's line takes one parse for each line before it


def not_toml(path: Path, text: str, error: tomllib.TOMLDecodeError) -> ConfigError:
    said = re.search(r"at line (\d+)", str(error))
    line = int(said[1]) if said else text.rstrip().count("\n") + 1
    return ConfigError(f"{path} is not valid TOML: {error}", str(path), line)


def invalid(path: Path, text: str, model: type[BaseModel], error: ValidationError) -> ConfigError:
    # A misspelt key is also a missing one, and the spelling is what to mend.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = [step for step in fault["loc"] if isinstance(step, str)]
    name = ".".join(key)
    if fault["type"] == "extra_forbidden":
        return at_key(path, text, key, f"{name} is not a setting; {_advice(model, key)}")
    if fault["type"] == "missing":
        return at_key(path, text, key[:-1], f"{name} is missing")
    return at_key(path, text, key, f"{name}: {fault['msg']}")


def at_key(path: Path, text: str, key: Sequence[str], problem: str) -> ConfigError:
    line = _line_of(text, key)
    return ConfigError(f"{path}{f', line {line}' if line else ''}: {problem}", str(path), line)


def _line_of(text: str, key: Sequence[str]) -> int | None:
    """TOML parsers keep no positions, so this looks for the shortest beginning that has the key."""
    lines, start = text.split("\n")[:_MOST_LINES], 1
    for count in range(1, len(lines) + 1):
        try:
            values: Any = tomllib.loads("\n".join(lines[:count]))
        except tomllib.TOMLDecodeError:  # in the middle of a value
            continue
        for step in key:
            values = values.get(step) if isinstance(values, dict) else None
        if values is not None:
            return start
        start = count + 1
    return None


def _advice(model: type[BaseModel], key: Sequence[str]) -> str:
    *table, name = key
    here = list(_section(model, table).model_fields)
    if close := get_close_matches(name.lower().replace("-", "_"), here, n=1, cutoff=0.7):
        return f"did you mean {close[0]}?"
    elsewhere: dict[str, str] = {}
    for field in model.model_fields:
        if section := _model_in(model.model_fields[field].annotation):
            elsewhere |= {inner: f"{inner} under [{field}]" for inner in section.model_fields}
        else:
            elsewhere[field] = f"{field} above the first table"
    if close := get_close_matches(name, elsewhere, n=1, cutoff=0.8):
        return f"did you mean {elsewhere[close[0]]}?"
    return f"those known here are {', '.join(here)}"


def _section(model: type[BaseModel], table: Sequence[str]) -> type[BaseModel]:
    for step in table:
        if step in model.model_fields:  # else it names an entry, as a model's does under [prices]
            model = _model_in(model.model_fields[step].annotation) or model
    return model


def _model_in(annotation: Any) -> type[BaseModel] | None:
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if hasattr(kind, "model_fields")), None)
