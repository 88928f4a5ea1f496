"""What all methods share."""

import ast
import inspect
import textwrap
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Any, Generic, Literal, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

WIRE_VERSION = 1

Format = Literal["openai-chat", "openai-responses", "anthropic", "gemini"]
ToolRole = Literal["read", "edit", "write", "shell", "search", "fetch", "other"]


class ErrorCode(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    NOT_INITIALIZED = -32002
    CANCELLED = -32800
    BROKEN_CONFIG = 1001
    NOT_FOUND = 1002
    STORE_FAILED = 1003
    LIMIT_PASSED = 1004
    PAUSED = 1005


def _describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """What `use_attribute_docstrings` does, without parsing each model's source at every start."""
    for owner in reversed([it for it in model.__mro__ if issubclass(it, Model)]):
        try:
            source = textwrap.dedent(inspect.getsource(owner))
        except (OSError, TypeError):
            continue
        for pair in pairwise(cast(ast.ClassDef, ast.parse(source).body[0]).body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    if (field := schema["properties"].get(to_camel(name))) is not None:
                        field["description"] = inspect.cleandoc(text)


class Model(BaseModel):
    """snake_case in Python and camelCase on the wire. Later versions may add fields."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_extra=_describe_fields,
        hide_input_in_errors=True,
        defer_build=True,
    )


class Params(Model):
    """An unknown parameter is an error, since a misspelt one could leave something unprotected."""

    model_config = ConfigDict(extra="forbid")


class NoParams(Params):
    pass


class SessionParams(Params):
    session: str = Field(min_length=1, max_length=1000)
    """Any name for one conversation, unique within the workspace."""


class Alert(Model):
    """Something that the user should know."""

    code: str
    """Stable, such as `history-redacted` or `repeated-failure`."""
    message: str
    index: int | None = None
    """The index of the message where it began."""


P = TypeVar("P", bound=Params)
R = TypeVar("R", bound=Model)


@dataclass(frozen=True)
class Method(Generic[P, R]):
    name: str
    params: type[P]
    result: type[R]
    summary: str


@dataclass(frozen=True)
class Notification(Generic[R]):
    name: str
    params: type[R]
    summary: str
