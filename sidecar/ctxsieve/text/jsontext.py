"""Fast JSON that survives lone surrogates, which agents produce by cutting text mid-character."""

import json
from typing import Any

import pydantic_core


def loads(data: str | bytes) -> Any:
    """Raises ValueError, without quoting `data`, when it is not JSON."""
    try:
        return pydantic_core.from_json(data)
    except (ValueError, TypeError):
        pass
    try:
        return json.loads(data)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except UnicodeDecodeError:
        raise ValueError("not UTF-8") from None


def dump_bytes(value: Any) -> bytes:
    try:
        return pydantic_core.to_json(value)
    except ValueError:
        return json.dumps(value, separators=(",", ":")).encode()


def dumps(value: Any) -> str:
    return dump_bytes(value).decode()
