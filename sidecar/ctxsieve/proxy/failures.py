"""The proxy's own errors, in the form that the agent expects from its provider."""

import re

from aiohttp import web

from ctxsieve.errors import SieveError, StoppedError, log_internal
from ctxsieve.providers.provider import Provider

# OpenCode retries any error whose text holds one of these statuses, even as part of "$500.00".
_LOOKS_TRANSIENT = re.compile(r"(?<=4)(?=29)|(?<=5)(?=0[0234]|24)")
_WORD_JOINER = "\u2060"  # invisible


def reason(error: Exception) -> str:
    """Only our own errors are known to quote no payload. Of any other, the place is logged."""
    if isinstance(error, StoppedError):
        return _LOOKS_TRANSIENT.sub(_WORD_JOINER, str(error))
    return str(error) if isinstance(error, SieveError) else log_internal(error)


def error_response(provider: Provider, status: int, message: str) -> web.Response:
    """Agents retry a 5xx in silence, so only a provider that cannot be reached gives one."""
    headers = {} if status == 502 else {"x-should-retry": "false"}
    headers |= provider.error_headers(status)
    error = provider.error(status, f"ctxsieve: {message}")
    return web.json_response(error, status=status, headers=headers)
