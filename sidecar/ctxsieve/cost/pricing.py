"""Prices by model: the user's own, else those that genai-prices carries offline."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import Any

from ctxsieve.cost.prices import CacheTerms, Price
from ctxsieve.workspace.settings import Settings


class Pricing:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings

    def price(
        self, model: str | None, prompt_tokens: int = 0, day: date | None = None
    ) -> Price | None:
        """None when the model is unpriced. Some models charge more for a long prompt."""
        if not model:
            return None
        if own := self._settings().prices.get(model):
            return _price(
                own.input, own.output, own.cache_read, own.cache_write, own.cache_write_hour
            )
        listed = _listed(model, day or datetime.now(UTC).date())
        rates = [_rate(getattr(listed, name, None), prompt_tokens) for name in _RATES]
        plain, output, *cached = rates
        return None if plain is None else _price(plain, output or 0, *cached)

    def cache_terms(self, model: str | None, stated: CacheTerms) -> CacheTerms:
        """The model's own prices take the place of those that hold for its family."""
        price = self.price(model)
        if price is None or not price.input:
            return stated
        write = price.cache_write_hour if stated.long_lived else price.cache_write
        if stated.long_lived and write == price.cache_write > price.input:  # none is listed
            write = stated.write * price.input
        return replace(stated, read=price.cache_read / price.input, write=write / price.input)


_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")


def _price(
    plain: float, output: float, read: float | None, write: float | None, hour: float | None
) -> Price:
    write = plain if write is None else write
    return Price(
        plain, output, plain if read is None else read, write, write if hour is None else hour
    )


def _rate(listed: Any, prompt_tokens: int) -> float | None:
    if not hasattr(listed, "tiers"):
        return None if listed is None else float(listed)
    passed = [tier.price for tier in listed.tiers if prompt_tokens > tier.start]
    return float(passed[-1] if passed else listed.base)


@lru_cache(maxsize=1024)
def _listed(model: str, day: date) -> Any:
    from genai_prices import Usage, calc_price

    bare = re.sub(r"\[\w+\]$", "", model.rpartition("/")[2])
    noon = datetime.combine(day, time(12), UTC)
    for name in (model, bare, bare.replace(".", "-")):
        try:
            return calc_price(Usage(), name, genai_request_timestamp=noon).model_price
        except LookupError:
            continue
    return None
