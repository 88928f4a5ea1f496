"""Anthropic Messages."""

from collections.abc import Callable

from ctxsieve.providers.anthropic import (
    billing,
    cache,
    clearing,
    models,
    request,
    scripted,
    stream,
    threads,
)
from ctxsieve.providers.anthropic.deferral import DEFERRAL
from ctxsieve.providers.billing import tier_named
from ctxsieve.providers.content import block_types
from ctxsieve.providers.provider import Endpoint, Provider, error_fields
from ctxsieve.providers.wire import Json
from ctxsieve.transcript import Role

_OWN_BLOCKS = {"tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document"}
# A system message follows a user's, and is the last or is followed by the model's.
_FORBIDDEN_ORDER = frozenset(
    {(Role.SYSTEM, Role.USER), (Role.SYSTEM, Role.SYSTEM), (Role.ASSISTANT, Role.SYSTEM)}
)


def _resumes(body: Json) -> bool:
    resumption = body.get("resumption")
    token = resumption.get("token") if isinstance(resumption, dict) else None
    return bool(token or body.get("fallback_credit_token"))


def _map_reply(blocks: list[Json], change: Callable[[Json], Json]) -> list[Json]:
    return list(change({"role": "assistant", "content": blocks})["content"])


PROVIDER = Provider(
    format="anthropic",
    endpoints=(Endpoint("/messages", generates=True), Endpoint("/messages/count_tokens")),
    header="anthropic-version",
    recognises=lambda body: "system" in body or bool(block_types(body) & _OWN_BLOCKS),
    messages_field="messages",
    system_field="system",
    read=request.read,
    write=request.write,
    continuation=threads.continuation,
    forbidden_order=lambda model: _FORBIDDEN_ORDER,
    opaque_fields=("fallback_credit_token", "resumption", "thread"),
    resumes=_resumes,
    clearing=clearing.CLEARING,
    model_rules=models.rules_of,
    needs_cache_markers=lambda body: not any(cache.cache_markers(body)),
    with_cache_markers=cache.with_cache_markers,
    deferral=DEFERRAL,
    reply_field="content",
    map_reply=_map_reply,
    as_items=lambda blocks: [{"role": "assistant", "content": blocks}],
    stream=stream.MessagesBuffer,
    usage=billing.anthropic_usage,
    charges=billing.charges,
    tier=lambda body: tier_named(body.get("speed")),
    loaded_tools=billing.loaded_tools,
    error=lambda status, message: {"type": "error", "error": error_fields(status, message)},
    script=scripted.SCRIPT,
)
