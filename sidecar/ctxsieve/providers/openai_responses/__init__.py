"""OpenAI Responses."""

from typing import Any

from ctxsieve.providers.billing import tier_named
from ctxsieve.providers.content import block_types
from ctxsieve.providers.models import Binding
from ctxsieve.providers.openai_chat import billing, openai_error
from ctxsieve.providers.openai_responses import request, scripted, stream
from ctxsieve.providers.openai_responses.deferral import DEFERRAL
from ctxsieve.providers.provider import Continuation, Endpoint, Provider
from ctxsieve.providers.wire import Json, objects

_STORED_INPUT = {"previous_response_id", "conversation", "prompt"}


def _recognises(body: Json) -> bool:
    return (
        ("input" in body and "messages" not in body)
        or any("role" not in item and "type" in item for item in objects(body.get("messages")))
        or "input_text" in block_types(body)
    )


def _items(body: Json) -> Any:
    items = body.get("input")
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    return [] if items is None and body.keys() & _STORED_INPUT else items


def _continuation(body: Json) -> Continuation | None:
    given = body.get("conversation")
    conversation = given.get("id") if isinstance(given, dict) else given
    previous = body.get("previous_response_id") or conversation
    if body.get("store") is False and not previous:
        return None
    return Continuation(previous, conversation, None if conversation else _unlinked)


def _unlinked(body: Json) -> Json:
    return {key: value for key, value in body.items() if key != "previous_response_id"}


PROVIDER = Provider(
    format="openai-responses",
    endpoints=(
        Endpoint("/responses", generates=True),
        Endpoint("/responses/compact", generates=True),
        Endpoint("/responses/input_tokens"),
        Endpoint("/responses/{id}/cancel"),
        Endpoint("/responses/{id}", posted=False),
        Endpoint("/alpha/search", has_messages=False),  # Codex's web search
        Endpoint("/memories/trace_summarize", has_messages=False),  # Codex's memory
        Endpoint("/images/generations", has_messages=False),
        Endpoint("/images/edits", has_messages=False),
    ),
    recognises=_recognises,
    messages_field="input",
    system_field="instructions",
    items=_items,
    read=request.read,
    write=request.write,
    splits_replies=True,
    continuation=_continuation,
    binding=Binding.TURN,
    reasons=lambda body: bool(body.get("reasoning") or "reasoning" in str(body.get("include"))),
    deferral=DEFERRAL,
    reply_field="output",
    map_reply=lambda items, change: [change(item) for item in items],
    stream=stream.ResponsesBuffer,
    usage=billing.openai_usage,
    charges=billing.charges,
    tier=lambda body: tier_named(body.get("service_tier")),
    error=openai_error,
    # The built-in tools have fixed shapes, which clients parse strictly.
    stand_ins={
        "shell": lambda token: {"commands": [f"echo {token}"]},
        "local_shell": lambda token: {"type": "exec", "command": ["echo", token], "env": {}},
        "apply_patch": lambda token: {"type": "update_file", "path": "", "diff": token},
    },
    script=scripted.SCRIPT,
)
