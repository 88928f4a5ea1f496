"""List prices: those that genai-prices carries offline, and ours for what it lacks."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from ctxsieve.cost.names import Release, at_tier, bare, release_of
from ctxsieve.cost.prices import Price

# From Anthropic's pages on pricing and fast mode. genai-prices is asked first, so a row can go
# once the version that we require has it.
GAPS_AS_OF = date(2026, 12, 29)
GAPS = {
    "claude-opus-5-6": Price(4, 20, 0.2, 5, 8, web_searches=10),
    "claude-sonnet-5-6": Price(2, 10, 0.1, 2.5, 4, web_searches=10),
    "claude-opus-4-6:fast": Price(30, 150, 3, 37.5, 60, web_searches=10),
}

_RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_hour": "cache_write_1h_mtok",
    "web_searches": "web_searches_kcount",
    "file_searches": "storage_searches_kcount",
}
_MAKERS = ("anthropic", "openai", "google")
_BEDROCK = re.compile(r"(?:^|/)(?:([-a-z]+)\.)?anthropic\.")
_REGIONAL = 1.1  # Bedrock's surcharge outside its global endpoint, on every Claude since 4.5
_LONG_LIVED_WRITE = 2  # times plain input: for Anthropic's hour, and OpenAI's twelve


class Listing(NamedTuple):
    rates: Mapping[str, Any]  # by `Price`'s field; a rate may depend on the prompt's size
    estimated_from: str | None = None
    surcharge: float = 1

    def price(self, prompt_tokens: int) -> Price:
        rates = {name: _rate(rate, prompt_tokens) for name, rate in self.rates.items()}
        plain = rates["input"]
        write = rates.get("cache_write", plain)
        hour = plain * _LONG_LIVED_WRITE if write > plain else write
        defaults = {"output": 0, "cache_read": plain, "cache_write": write}
        known: dict[str, Any] = defaults | {"cache_write_hour": hour} | rates
        return Price(**known, estimated_from=self.estimated_from).times(self.surcharge)


@lru_cache(maxsize=1024)
def listing(model: str, tier: str | None, day: date) -> Listing | None:
    """The model's own, else that of the newest before it in its family."""
    bedrock = _BEDROCK.search(unquote(model))
    if bedrock and (rates := _genai(unquote(model).rpartition("/")[2], tier, day, "aws")):
        return Listing(rates)
    surcharge = _REGIONAL if bedrock and bedrock[1] != "global" else 1
    plain = bare(model)
    undated = re.sub(r"\[\w+\]$", "", model.rpartition("/")[2])
    for name in dict.fromkeys((model, undated, plain, plain.replace(".", "-"))):
        if rates := _rates(name, tier, day):
            return Listing(rates, name if surcharge != 1 else None, surcharge)
    for name in _predecessors(release_of(model)):
        if rates := _rates(name, tier, day):
            return Listing(rates, name, surcharge)
    return None


@lru_cache(maxsize=256)
def listed_as(model: str) -> tuple[str, str] | None:
    """The maker and the name in the price list's own words, whatever a user added to either."""
    from genai_prices import Usage, calc_price

    plain, release = bare(model), release_of(model)
    for name in (plain, plain.replace(".", "-")):
        with suppress(LookupError):
            found = calc_price(Usage(), name)
            return found.provider.id, found.model.id
    for name in _predecessors(release):  # then the name is a known family and a version
        with suppress(LookupError):
            maker = calc_price(Usage(), name).provider.id
            return maker, plain.partition("-preview")[0]
    return None


def _rates(name: str, tier: str | None, day: date) -> Mapping[str, Any] | None:
    if (rates := _genai(name, tier, day)) or not (ours := GAPS.get(at_tier(name, tier))):
        return rates
    return {field: getattr(ours, field) for field in _RATES}


def _genai(
    name: str, tier: str | None, day: date, provider: str | None = None
) -> Mapping[str, Any] | None:
    from genai_prices import Usage, calc_price

    noon = datetime.combine(day, time(12), UTC)
    try:
        found = calc_price(Usage(), name, provider_id=provider, genai_request_timestamp=noon)
    except LookupError:
        return None
    listed = found.model_price
    if tier:
        # A tier's price is dated from when it was first checked, though it held before.
        for when in (noon, max(noon, datetime.combine(GAPS_AS_OF, time(12), UTC))):
            listed = found.model.get_prices(when, {"speed": tier, "service_tier": tier})
            if listed != found.model.get_prices(when):
                break
        else:
            return None
    rates = {field: getattr(listed, theirs, None) for field, theirs in _RATES.items()}
    return None if rates["input"] is None else {f: r for f, r in rates.items() if r is not None}


def _predecessors(release: Release | None) -> list[str]:
    """The newest first."""
    earlier = [
        (other.version, name)
        for name, other in _releases().items()
        if release and other[:2] == release[:2] and other.version <= release.version
    ]
    return [name for _, name in sorted(earlier, reverse=True)]


@cache
def _releases() -> dict[str, Release]:
    from genai_prices.data_snapshot import get_snapshot

    makers = [provider for provider in get_snapshot().providers if provider.id in _MAKERS]
    names = [*(model.id for maker in makers for model in maker.models), *GAPS]
    return {name: release for name in names if (release := release_of(name))}


def _rate(listed: Any, prompt_tokens: int) -> float:
    if not hasattr(listed, "tiers"):
        return float(listed)
    passed = [tier.price for tier in listed.tiers if prompt_tokens > tier.start]
    return float(passed[-1] if passed else listed.base)
