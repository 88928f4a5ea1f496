"""OpenAI Chat Completions, which most gateways and local servers speak too."""

from collections.abc import Callable

from ctxsieve.cost.prices import Usage
from ctxsieve.providers.openai_chat import models, request, scripted, stream
from ctxsieve.providers.provider import Endpoint, Provider, error_fields
from ctxsieve.providers.usage import gross_usage, tokens
from ctxsieve.providers.wire import Json


def openai_usage(usage: Json) -> Usage:
    """Chat Completions or Responses usage, with the cache fields that gateways add."""
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {}
    return gross_usage(
        tokens(usage, "prompt_tokens") or tokens(usage, "input_tokens"),
        tokens(details, "cached_tokens") or tokens(usage, "cache_read_input_tokens"),
        tokens(usage, "cache_creation_input_tokens") or tokens(details, "cache_write_tokens"),
        tokens(usage, "completion_tokens") or tokens(usage, "output_tokens"),
        tokens(details.get("cache_creation_token_details") or {}, "ephemeral_1h_input_tokens"),
    )


def openai_error(status: int, message: str) -> Json:
    return {"error": error_fields(status, message) | {"param": None, "code": None}}


def _map_reply(choices: list[Json], change: Callable[[Json], Json]) -> list[Json]:
    return [c | {"message": change(c["message"])} if c.get("message") else c for c in choices]


PROVIDER = Provider(
    format="openai-chat",
    endpoints=(Endpoint("/chat/completions", generates=True),),
    recognises=lambda body: True,  # it has no mark of its own, so it is asked last
    messages_field="messages",
    read=request.read,
    write=request.write,
    forbidden_order=models.forbidden_order,
    model_rules=models.rules_of,
    reply_field="choices",
    map_reply=_map_reply,
    stream=stream.ChatBuffer,
    usage=openai_usage,
    error=openai_error,
    script=scripted.SCRIPT,
)
