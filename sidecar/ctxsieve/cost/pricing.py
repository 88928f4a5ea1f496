"""Prices by model: the user's own, else the list price."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from ctxsieve.cost.listed import listing
from ctxsieve.cost.names import at_tier, bare, split_tier
from ctxsieve.cost.prices import CacheTerms, Price

if TYPE_CHECKING:
    from ctxsieve.workspace.settings import PriceOverride, Settings


class Pricing:
    def __init__(self, settings: Callable[[], "Settings"]) -> None:
        self._settings = settings

    def price(
        self, model: str | None, prompt_tokens: int = 0, day: date | None = None
    ) -> Price | None:
        """None when it is unpriced. A long prompt may cost more, and so may `MODEL:TIER`."""
        if not model:
            return None
        prices, today = self._settings().prices, day or datetime.now(UTC).date()
        name, tier = split_tier(model)

        def listed(tier: str | None) -> Price | None:
            found = listing(name, tier, today)
            return found.price(prompt_tokens) if found else None

        at_list = listed(tier)
        if own := prices.get(model) or prices.get(at_tier(bare(name), tier)):
            return _own(own, at_list)
        if tier and (own := prices.get(name) or prices.get(bare(name))):
            standard = listed(None)
            if not (at_list and standard and standard.input):
                return None
            return _own(own, at_list).times(at_list.input / standard.input)
        return at_list

    def cache_terms(self, model: str | None, stated: CacheTerms) -> CacheTerms:
        """The model's own prices take the place of those that hold for its family."""
        price = self.price(model)
        if price is None or not price.input:
            return stated
        write = price.cache_write_hour if stated.long_lived else price.cache_write
        if stated.long_lived and write == price.cache_write > price.input:  # none is listed
            write = stated.write * price.input
        return replace(stated, read=price.cache_read / price.input, write=write / price.input)


def _own(own: "PriceOverride", listed: Price | None) -> Price:
    """The user sets the tokens' prices. Searches keep their list price."""
    read = own.input if own.cache_read is None else own.cache_read
    write = own.input if own.cache_write is None else own.cache_write
    hour = write if own.cache_write_hour is None else own.cache_write_hour
    searches = (listed.web_searches, listed.file_searches) if listed else (0, 0)
    return Price(own.input, own.output, read, write, hour, *searches)
