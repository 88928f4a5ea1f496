"""Token counts as providers and logs report them."""

from ctxsieve.cost.prices import Usage
from ctxsieve.providers.wire import Json

_MOST_TOKENS = 10**13


def tokens(source: Json, key: str) -> int:
    """Raises ValueError for what is no number, which must not pass for zero."""
    value = source.get(key) or 0
    count = value if type(value) is int else float(value)
    if not 0 <= count < _MOST_TOKENS:
        raise ValueError("not a number of tokens")
    return int(count)


def gross_usage(prompt: int, read: int, written: int, output: int, hour: int = 0) -> Usage:
    """From a prompt count that includes cached tokens. Some gateways leave the writes out of it."""
    fresh = max(prompt - read, 0)
    plain = fresh - written if fresh >= written else fresh
    return Usage(plain, read, written, min(hour, written), output)
