"""Sums of billed requests."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ctxsieve.cost.prices import Price, Usage

_COUNTS = len(Usage.__slots__)


@dataclass(slots=True)
class UsageSum:
    """Requests that share a price. Adding one is cheap, as a large folder holds millions."""

    price: Price | None
    estimated: bool
    requests: int = 0
    counts: list[int] = field(default_factory=lambda: [0] * _COUNTS)

    def add(self, usage: Usage, requests: int) -> None:
        counts = self.counts
        self.requests += requests
        counts[0] += usage.input_tokens
        counts[1] += usage.cache_read_tokens
        counts[2] += usage.cache_write_tokens
        counts[3] += usage.cache_write_hour_tokens
        counts[4] += usage.output_tokens
        counts[5] += usage.web_searches
        counts[6] += usage.file_searches

    @property
    def usage(self) -> Usage:
        return Usage(*self.counts)


def cost_of(tallies: Iterable[UsageSum]) -> float | None:
    """US dollars for those with a price; None when none has one."""
    costs = [tally.price.cost(tally.usage) for tally in tallies if tally.price]
    return sum(costs) if costs else None
