"""Fast JSON that survives lone surrogates, which agents produce by cutting text mid-character."""

import json
from contextlib import suppress
from typing import Any

_SHORT = 2000  # characters; less is not worth loading pydantic_core for, as in a hook


def loads(data: str | bytes) -> Any:
    """Raises ValueError, without quoting `data`, when it is not JSON."""
    if len(data) > _SHORT:
        import pydantic_core

        with suppress(ValueError, TypeError):
            return pydantic_core.from_json(data)
    try:
        return json.loads(data)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except UnicodeDecodeError:
        raise ValueError("not UTF-8") from None


def dump_bytes(value: Any) -> bytes:
    import pydantic_core

    try:
        return pydantic_core.to_json(value)
    except ValueError:
        return json.dumps(value, separators=(",", ":")).encode()


def dumps(value: Any) -> str:
    return dump_bytes(value).decode()
