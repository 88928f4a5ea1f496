"""The proxy's own errors, in the form that the agent expects from its provider."""

from aiohttp import web

from ctxsieve.errors import SieveError
from ctxsieve.providers.wire import Json
from ctxsieve.proxy.sse import frame
from ctxsieve_protocol.base import Format

_TYPES = {403: "permission_error", 413: "request_too_large", 502: "api_error"}


def reason(error: Exception) -> str:
    """Only our own errors are known to quote no payload."""
    return str(error) if isinstance(error, SieveError) else f"internal {type(error).__name__}"


def error_response(format: Format | None, status: int, message: str) -> web.Response:
    """Agents retry a 5xx in silence, so only a provider that cannot be reached gives one."""
    headers = {} if status == 502 else {"x-should-retry": "false"}
    return web.json_response(_error(format, status, message), status=status, headers=headers)


def error_event(format: Format, message: str) -> bytes:
    error = _error(format, 400, message)
    if format == "openai-responses":
        failed = {"status": "failed", "error": error["error"] | {"code": "invalid_prompt"}}
        return frame({"type": "response.failed", "response": failed, **error})
    return frame(error)


def _error(format: Format | None, status: int, message: str) -> Json:
    error = {"type": _TYPES.get(status, "invalid_request_error"), "message": f"ctxsieve: {message}"}
    if format == "anthropic":
        return {"type": "error", "error": error}
    return {"error": error | {"param": None, "code": None}}
