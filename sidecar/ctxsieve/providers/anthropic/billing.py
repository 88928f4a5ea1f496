"""What Anthropic charges for a reply."""

from ctxsieve.cost.prices import Usage
from ctxsieve.providers.billing import Charges, tier_named
from ctxsieve.providers.usage import tokens
from ctxsieve.providers.wire import Json, objects

_TURNS = ("message", "fallback_message")  # the iterations that top-level usage sums


def anthropic_usage(usage: Json) -> Usage:
    lifetimes = usage.get("cache_creation") or {}
    hour = tokens(lifetimes, "ephemeral_1h_input_tokens")
    written = tokens(usage, "cache_creation_input_tokens")
    written = written or hour + tokens(lifetimes, "ephemeral_5m_input_tokens")
    return Usage(
        tokens(usage, "input_tokens"),
        tokens(usage, "cache_read_input_tokens"),
        written,
        min(hour, written),
        tokens(usage, "output_tokens"),
        web_searches=tokens(usage.get("server_tool_use") or {}, "web_search_requests"),
    )


def charges(request: Json, reply: Json) -> Charges:
    """Compaction and an advisor are billed beside top-level usage, the advisor at its own price."""
    usage = reply.get("usage") or {}
    iterations = objects(usage.get("iterations"))
    further = [(_model(i), anthropic_usage(i)) for i in iterations if i.get("type") not in _TURNS]
    fallback = next((_model(i) for i in iterations if i.get("type") == "fallback_message"), None)
    return Charges(anthropic_usage(usage), tier_named(usage.get("speed")), further, fallback)


def loaded_tools(request: Json) -> set[str]:
    """Those that a tool search has found, which the model sees from then on."""
    blocks = (
        b for message in objects(request["messages"]) for b in objects(message.get("content"))
    )
    contents = (block.get("content") for block in blocks)
    found = (c.get("tool_references") if isinstance(c, dict) else c for c in contents)
    return {
        str(item["tool_name"]) for each in found for item in objects(each) if "tool_name" in item
    }


def _model(iteration: Json) -> str | None:
    return model if isinstance(model := iteration.get("model"), str) else None
