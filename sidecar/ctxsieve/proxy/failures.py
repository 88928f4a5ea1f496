"""The proxy's own errors, in the form that the agent expects from its provider."""

from aiohttp import web

from ctxsieve.errors import SieveError, log_internal
from ctxsieve.providers.provider import Provider


def reason(error: Exception) -> str:
    """Only our own errors are known to quote no payload. Of any other, the place is logged."""
    return str(error) if isinstance(error, SieveError) else log_internal(error)


def error_response(provider: Provider, status: int, message: str) -> web.Response:
    """Agents retry a 5xx in silence, so only a provider that cannot be reached gives one."""
    headers = {} if status == 502 else {"x-should-retry": "false"}
    error = provider.error(status, f"ctxsieve: {message}")
    return web.json_response(error, status=status, headers=headers)
