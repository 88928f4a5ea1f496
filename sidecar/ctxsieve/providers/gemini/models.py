"""Gemini's models, by name, since gateways serve them in other formats too."""

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.providers.models import Binding, ModelRules
from ctxsieve.providers.wire import Json


def rules_of(model: str, request: Json) -> ModelRules | None:
    """Google caches prefixes unasked, with no charge for a write, and states no lifetime."""
    if "gemini" not in model:
        return None
    least = 1024 if "flash" in model else 4096
    return ModelRules(Binding.TOOL_ROUND, CacheTerms(write=1, least=least))
