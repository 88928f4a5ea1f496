"""Gemini's `generateContent`: with an API key, on Vertex, and under a Google login."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ctxsieve.providers.gemini import billing, models, pairing, reading, scripted, stream, writing
from ctxsieve.providers.gemini.spelling import as_list, field_of
from ctxsieve.providers.models import Binding
from ctxsieve.providers.provider import Endpoint, Provider
from ctxsieve.providers.wire import Json, objects
from ctxsieve.transcript import Role

_LOGIN = "/v1internal"
# What a Google login asks about its account. None of these holds a conversation.
_ACCOUNT = (
    *("loadCodeAssist", "onboardUser", "retrieveUserQuota", "listExperiments"),
    *("fetchAdminControls", "setCodeAssistGlobalUserSetting", "recordCodeAssistMetrics"),
)
_wrapped = partial(Endpoint, envelope="request", addressing=("model", "project"))
_unread = partial(
    Endpoint, has_messages=False, addressing=("project", "cloudaicompanionProject", "metadata")
)
_ENDPOINTS = (
    _wrapped(f"{_LOGIN}:generateContent", generates=True),
    _wrapped(f"{_LOGIN}:streamGenerateContent", generates=True, streams=True),
    _wrapped(f"{_LOGIN}:countTokens"),
    *(_unread(f"{_LOGIN}:{method}") for method in _ACCOUNT),
    Endpoint("/{model}:generateContent", generates=True),
    Endpoint("/{model}:streamGenerateContent", generates=True, streams=True),
    Endpoint("/{model}:countTokens", envelope="generateContentRequest"),
    Endpoint("/{model}:computeTokens"),
    Endpoint("/cachedContents"),
)
_STATUSES = {403: "PERMISSION_DENIED", 502: "UNAVAILABLE"}


def _recognises(body: Json) -> bool:
    items = objects(body.get("messages"))
    return "contents" in body or any("parts" in it and "content" not in it for it in items)


def _items(body: Json) -> Any:
    """A cache may hold instructions alone."""
    return as_list(body.get("contents", [] if field_of(body, "systemInstruction") else None))


def _map_reply(candidates: list[Json], change: Callable[[Json], Json]) -> list[Json]:
    return [c | {"content": change(c["content"])} if c.get("content") else c for c in candidates]


def _error(status: int, message: str) -> Json:
    name = _STATUSES.get(status, "INVALID_ARGUMENT")
    return {"error": {"code": status, "message": message, "status": name}}


PROVIDER = Provider(
    format="gemini",
    endpoints=_ENDPOINTS,
    header="x-goog-api-key",
    recognises=_recognises,
    messages_field="contents",
    system_field="systemInstruction",
    system_value=lambda text: {"parts": [writing.text_part(text)]},
    read_preamble=reading.read_preamble,
    items=_items,
    read=reading.read,
    paired=pairing.paired,
    write=writing.write,
    # A call must follow the user's words or a result.
    forbidden_order=lambda model: frozenset({(Role.ASSISTANT, Role.ASSISTANT)}),
    opaque_fields=("cachedContent", "cached_content", "continuationToken"),
    resumes=lambda body: bool(body.get("continuationToken")),
    model_rules=models.rules_of,
    binding=Binding.TOOL_ROUND,
    charges=billing.charges,
    tier=billing.requested_tier,
    reply_field="candidates",
    reply_envelope=stream.ENVELOPE,
    is_blocked=lambda reply: "promptFeedback" in reply,
    map_reply=_map_reply,
    stream=stream.ChunkBuffer,
    usage_field="usageMetadata",
    usage=billing.gemini_usage,
    error=_error,
    script=scripted.SCRIPT,
)
