"""What OpenAI charges for a reply, in either of its formats."""

from dataclasses import replace

from ctxsieve.cost.prices import Usage
from ctxsieve.providers.billing import Charges, tier_named
from ctxsieve.providers.openai_chat.models import asks_for_twelve_hours
from ctxsieve.providers.usage import gross_usage, tokens
from ctxsieve.providers.wire import Json, objects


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


def charges(request: Json, reply: Json) -> Charges:
    """Usage shows neither the hosted tools' calls nor the cache's lifetime."""
    usage, items = openai_usage(reply.get("usage") or {}), objects(reply.get("output"))
    if asks_for_twelve_hours(request):
        usage = replace(usage, cache_write_hour_tokens=usage.cache_write_tokens)
    usage = replace(
        usage,
        web_searches=sum(map(_is_web_search, items)),
        file_searches=sum(item.get("type") == "file_search_call" for item in items),
    )
    return Charges(usage, tier_named(reply.get("service_tier")))


def _is_web_search(item: Json) -> bool:
    """Opening a page that a search has found is free."""
    action = item["action"].get("type") if isinstance(item.get("action"), dict) else "search"
    return item.get("type") == "web_search_call" and action == "search"
