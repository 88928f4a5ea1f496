"""The one interface to a provider. Each provider's folder fills it in, in its `__init__.py`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from ctxsieve.cost.prices import Usage
from ctxsieve.providers.billing import Charges
from ctxsieve.providers.models import Binding, ModelRules, Neighbours
from ctxsieve.providers.script import Script
from ctxsieve.providers.stream import ToolCallBuffer
from ctxsieve.providers.tools import Deferral
from ctxsieve.providers.wire import Headers, ItemReader, Json
from ctxsieve.transcript import Message, Role
from ctxsieve_protocol.base import Format


class Packing(NamedTuple):
    """For a body that holds the request in encoded form."""

    unpack: Callable[[Json], Json]
    pack: Callable[[Json], Json]


@dataclass(frozen=True)
class Endpoint:
    path: str  # its end, as gateways add prefixes. `{model}` or `{id}` stands for one name
    generates: bool = False  # a step of a conversation, which gets a history and a ledger entry
    has_messages: bool = True  # else every string in the body is redacted
    packing: Packing | None = None
    streams: bool = False  # whatever the body says
    posted: bool = True  # else it takes every method but POST
    envelope: str | None = None  # a field that may hold the request
    # Fields outside the request that say who pays. A `.env` may have made their values private.
    addressing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Continuation:
    """How a request uses history that the provider keeps, so that only new messages travel."""

    previous: str | None  # the reply or conversation that it goes on from
    conversation: str | None  # its own name for the history; else each reply's id is one
    unlink: Callable[[Json], Json] | None  # for a request that brings the whole history instead
    kept_fields: tuple[str, ...] = ()  # only the first request brings these


@dataclass(frozen=True)
class Clearing:
    """How a request asks the provider to clear old tool results."""

    asked: Callable[[Json], bool]
    add: Callable[[Headers, Json, Sequence[str]], tuple[Headers, Json]]  # sparing these tools
    remove: Callable[[Json], Json]
    blamed: Callable[[bytes], bool]  # by an error


@dataclass(frozen=True, kw_only=True)
class Provider:
    format: Format
    endpoints: Sequence[Endpoint]
    header: str = ""  # one that only this provider's clients send
    own_paths: str = ""  # for a cloud that hosts a format: a pattern that only its paths match

    # Requests.
    recognises: Callable[[Json], bool]
    messages_field: str
    system_field: str | None = None
    system_value: Callable[[str], Any] = str
    # Reads the tools and the system text, where they have a form of their own. Gives their fields.
    read_preamble: Callable[[ItemReader], Sequence[str]] | None = None
    items: Callable[[Json], Any] = lambda request: request.get("messages")
    read: Callable[[ItemReader], Role]
    paired: Callable[[Sequence[Message]], Iterable[Message]] = iter  # where ids do not suffice
    write: Callable[[Sequence[Message]], list[Json]]
    splits_replies: bool = False  # each call of one reply is a message of its own
    continuation: Callable[[Json], Continuation | None] = lambda request: None
    deferral: Deferral | None = None
    forbidden_order: Callable[[str], Neighbours] = lambda model: frozenset()
    opaque_fields: tuple[str, ...] = ()  # the provider's own tokens, which go back unchanged
    resumes: Callable[[Json], bool] = lambda request: False  # it must repeat an earlier request
    clearing: Clearing | None = None

    # Reasoning and the prompt cache.
    model_rules: Callable[[str, Json], ModelRules | None] = lambda model, request: None
    binding: Binding = Binding.PREFIX  # for a model that no provider knows
    reasons: Callable[[Json], bool] = lambda request: False  # even before any reasoning is there
    needs_cache_markers: Callable[[Json], bool] = lambda request: False
    with_cache_markers: Callable[[Json, int], Json] = lambda request, fresh_messages: request

    # Billing. `charges` takes a request and its reply, where `usage` does not say it all.
    charges: Callable[[Json, Json], Charges] | None = None
    tier: Callable[[Json], str | None] = lambda request: None
    loaded_tools: Callable[[Json], Collection[str]] = lambda request: ()

    # Replies. `map_reply` changes each of a reply's items, in the form that a request gives them.
    reply_field: str
    reply_envelope: str = ""  # a field that may hold the reply
    is_blocked: Callable[[Json], bool] = lambda reply: False  # so that it may have no items
    map_reply: Callable[[list[Json], Callable[[Json], Json]], list[Json]]
    as_items: Callable[[list[Json]], list[Json]] = lambda output: output  # for the next request
    stream: type[ToolCallBuffer]
    usage_field: str = "usage"
    usage: Callable[[Json], Usage]
    error: Callable[[int, str], Json]  # from an HTTP status and a message
    error_headers: Callable[[int], Mapping[str, str]] = lambda status: {}
    stand_ins: Mapping[str, Callable[[str], Json]] = field(default_factory=dict)  # see `refusals`
    script: Script

    def unwrapped(self, reply: Json) -> Json:
        inner = reply.get(self.reply_envelope)
        return inner if isinstance(inner, dict) else reply


@dataclass(frozen=True)
class Route:
    """What a request's method and path say."""

    provider: Provider | None = None  # without one, every string in the body is redacted
    _: KW_ONLY
    known: bool = True  # else the body has to show that this is enough
    packing: Packing | None = None
    generates: bool = False
    streams: bool = False
    model: str | None = None
    envelope: str | None = None
    addressing: tuple[str, ...] = ()


def error_fields(status: int, message: str) -> Json:
    types = {403: "permission_error", 413: "request_too_large", 502: "api_error"}
    return {"type": types.get(status, "invalid_request_error"), "message": message}
