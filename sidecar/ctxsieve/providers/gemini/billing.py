"""What Google charges for a reply."""

from ctxsieve.cost.prices import Usage
from ctxsieve.providers.billing import Charges, tier_named
from ctxsieve.providers.gemini.spelling import field_of
from ctxsieve.providers.usage import gross_usage, tokens
from ctxsieve.providers.wire import Json


def gemini_usage(usage: Json) -> Usage:
    """Thoughts are billed as output, and what Google's own tools bring in as input."""
    prompt = tokens(usage, "promptTokenCount") + tokens(usage, "toolUsePromptTokenCount")
    output = tokens(usage, "candidatesTokenCount") + tokens(usage, "thoughtsTokenCount")
    return gross_usage(prompt, tokens(usage, "cachedContentTokenCount"), 0, output)


def charges(request: Json, reply: Json) -> Charges:
    """Vertex names the tier as a kind of traffic, such as `ON_DEMAND_FLEX`."""
    usage = reply["usageMetadata"]
    return Charges(gemini_usage(usage), _tier(usage.get("serviceTier") or usage.get("trafficType")))


def requested_tier(request: Json) -> str | None:
    return _tier(field_of(request, "serviceTier"))


def _tier(name: object) -> str | None:
    word = str(name or "").lower().rpartition("_")[2]
    return None if word == "unspecified" else tier_named(word)
