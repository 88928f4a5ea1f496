"""Claude on Google's Vertex AI: Anthropic's format, with the model in the path."""

from dataclasses import replace

from ctxsieve.providers import anthropic
from ctxsieve.providers.provider import Endpoint, error_fields
from ctxsieve.providers.wire import Json

_MODELS = "/publishers/anthropic/models"
_STATUSES = {403: "PERMISSION_DENIED", 502: "UNAVAILABLE"}


def _error(status: int, message: str) -> Json:
    """Vertex's own errors have Google's form, and the model's have Anthropic's. This is both."""
    google = {"code": status, "status": _STATUSES.get(status, "INVALID_ARGUMENT")}
    return {"type": "error", "error": error_fields(status, message) | google}


PROVIDER = replace(
    anthropic.PROVIDER,
    endpoints=(
        Endpoint(f"{_MODELS}/count-tokens:rawPredict"),
        Endpoint(f"{_MODELS}/{{model}}:rawPredict", generates=True),
        Endpoint(f"{_MODELS}/{{model}}:streamRawPredict", generates=True, streams=True),
    ),
    own_paths="/projects/[^/]+/locations/",
    error=_error,
)
