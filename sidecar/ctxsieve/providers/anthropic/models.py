"""Claude's models, by name, since gateways serve them in other formats too."""

import re

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.providers.anthropic.cache import asks_for_an_hour
from ctxsieve.providers.models import Binding, ModelRules
from ctxsieve.providers.wire import Json

# As in claude-opus-4-6, claude-sonnet-4.5, claude-opus-4-20250514 and claude-3-5-haiku.
_FAMILY = re.compile(r"opus|sonnet|haiku|fable|mythos")
_VERSION = re.compile(r"claude\D*(\d)(?:[-.](\d\d?))?(?!\d)")
_NEWEST = (99, 0)


def rules_of(model: str, request: Json) -> ModelRules | None:
    """A Claude that is not known here is taken to be the newest, which has the strictest rules."""
    if "claude" not in model:
        return None
    family = found[0] if (found := _FAMILY.search(model)) else ""
    version = (int(found[1]), int(found[2] or 0)) if (found := _VERSION.search(model)) else _NEWEST
    unchecked = family in ("opus", "sonnet", "haiku") and version <= (5, 0)
    hour = asks_for_an_hour(request)
    cache = CacheTerms(
        read=_read_price(family, version),
        write=2 if hour else 1.25,
        lifetime=3600 if hour else 300,
        least=_least_cached(family, version),
        long_lived=hour,
    )
    return ModelRules(Binding.TOOL_ROUND if unchecked else Binding.PREFIX, cache)


def _read_price(family: str, version: tuple[int, int]) -> float:
    if family == "fable" and version >= (5, 1):
        return 0.025
    return 0.05 if family in ("opus", "sonnet") and version >= (5, 5) else 0.1


def _least_cached(family: str, version: tuple[int, int]) -> int:
    """Too low a figure only wastes a cache marker, so later models get the lowest there is."""
    if version >= (5, 0):
        return 512
    if family == "haiku":
        return 4096 if version >= (4, 5) else 2048
    return 4096 if family == "opus" and version in ((4, 5), (4, 6)) else 1024
