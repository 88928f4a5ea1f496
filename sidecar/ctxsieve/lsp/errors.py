"""Exceptions to error answers. Only our own messages are repeated: others may quote a secret."""

import asyncio
import difflib
from typing import Any

from pydantic import BaseModel, ValidationError

from ctxsieve import errors
from ctxsieve_protocol import ErrorCode

_CODES = {
    errors.InputError: ErrorCode.INVALID_PARAMS,
    errors.ConfigError: ErrorCode.BROKEN_CONFIG,
    errors.NotFoundError: ErrorCode.NOT_FOUND,
    errors.StoreError: ErrorCode.STORE_FAILED,
    errors.LimitError: ErrorCode.LIMIT_PASSED,
    errors.SpendLimitError: ErrorCode.LIMIT_PASSED,
    errors.PausedError: ErrorCode.PAUSED,
    errors.CancelledError: ErrorCode.CANCELLED,
}
_QUOTING_FAULTS = ("value_error", "assertion_error", "union_tag_invalid")
_SHOWN_FAULTS = 5


class RpcError(Exception):
    """A fault in the use of JSON-RPC itself."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def describe(error: BaseException) -> tuple[ErrorCode, str]:
    """The code and message to answer with. A bug is also written to stderr."""
    if isinstance(error, RpcError):
        return error.code, str(error)
    if isinstance(error, errors.SieveError):
        codes = (code for kind, code in _CODES.items() if isinstance(error, kind))
        return next(codes, ErrorCode.INTERNAL_ERROR), str(error)
    if isinstance(error, asyncio.CancelledError):
        return ErrorCode.CANCELLED, "the request was cancelled"
    return ErrorCode.INTERNAL_ERROR, errors.log_internal(error)


def invalid_params(model: type[BaseModel], error: ValidationError) -> errors.InputError:
    """Names only what the model itself declares, since an unknown name is payload too."""
    schema = model.model_json_schema()
    own = list(schema.get("properties", ()))
    known = {
        *own,
        *(name for part in schema.get("$defs", {}).values() for name in part.get("properties", ())),
    }

    def explain(fault: Any) -> str:
        if fault["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(fault["loc"][-1])[:100], sorted(known), n=1)
            hint = f"did you mean {close[0]}?" if close else f"known: {', '.join(own) or 'none'}"
            return f"unknown parameter ({hint})"
        steps = (str(s) if s in known or isinstance(s, int) else "*" for s in fault["loc"])
        reason = "the value is not allowed" if fault["type"] in _QUOTING_FAULTS else fault["msg"]
        return f"{'.'.join(steps) or 'params'}: {reason}"

    faults = error.errors(include_url=False, include_input=False)[:_SHOWN_FAULTS]
    return errors.InputError("; ".join(dict.fromkeys(map(explain, faults))))
