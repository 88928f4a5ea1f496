"""The editor's own settings: the `ctxsieve` section of `workspace/didChangeConfiguration`."""

from typing import Any

from pydantic import Field, ValidationError

from ctxsieve.errors import InputError
from ctxsieve_protocol.base import Model


class Options(Model):
    model: str | None = None
    hints: bool = True
    hint_threshold: int = Field(default=200, ge=0)  # tokens; a smaller section gets no hint


def read_options(settings: Any) -> Options:
    section = settings.get("ctxsieve") if isinstance(settings, dict) else None
    try:
        return Options.model_validate(section or {})
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, ("ctxsieve", *fault["loc"])))
        raise InputError(f"{name}: {fault['msg']}") from None
