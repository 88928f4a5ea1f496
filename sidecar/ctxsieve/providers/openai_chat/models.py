"""The models that are served in this format, by name."""

import re

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.providers.models import Binding, ModelRules, Neighbours
from ctxsieve.providers.wire import Json
from ctxsieve.transcript import Role

_NAME = re.compile(r"\b(?:gpt-(\d+)(?:\.(\d+))?|o\d\b|codex)")
_MISTRAL = re.compile(r"(?:mis|mix|codes|devs|magis|minis|pix|vox)tral")
_MINUTE, _HOUR = 60, 3600


def asks_for_twelve_hours(request: Json) -> bool:
    options = request.get("prompt_cache_options")
    return isinstance(options, dict) and options.get("ttl") == "12h"


def rules_of(model: str, request: Json) -> ModelRules | None:
    if not (found := _NAME.search(model)):
        return None
    if (int(found[1] or 0), int(found[2] or 0)) >= (5, 6):
        cache = CacheTerms(lifetime=30 * _MINUTE)
        if asks_for_twelve_hours(request):
            cache = CacheTerms(write=2, lifetime=12 * _HOUR, long_lived=True)
    else:
        # Without the request for a day, most prefixes are gone after five to ten minutes.
        long_lived = request.get("prompt_cache_retention") == "24h"
        cache = CacheTerms(write=1, lifetime=24 * _HOUR if long_lived else 10 * _MINUTE)
    return ModelRules(Binding.TURN, cache)


def forbidden_order(model: str) -> Neighbours:
    return frozenset({(Role.TOOL, Role.USER)} if _MISTRAL.search(model.lower()) else ())
