"""OpenAI Chat Completions, which most gateways and local servers speak too."""

from collections.abc import Callable

from ctxsieve.providers.billing import tier_named
from ctxsieve.providers.openai_chat import billing, models, request, scripted, stream
from ctxsieve.providers.provider import Endpoint, Provider, error_fields
from ctxsieve.providers.wire import Json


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
    usage=billing.openai_usage,
    charges=billing.charges,
    tier=lambda body: tier_named(body.get("service_tier")),
    error=openai_error,
    script=scripted.SCRIPT,
)
