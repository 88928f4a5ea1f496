"""Token usage and its price."""

from dataclasses import dataclass

MILLION = 1_000_000


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0  # uncached
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0  # of either lifetime
    cache_write_hour_tokens: int = 0  # the part of the writes that lives for an hour
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_hour: float

    def cost(self, usage: Usage) -> float:
        hour = usage.cache_write_hour_tokens
        return (
            usage.input_tokens * self.input
            + usage.cache_read_tokens * self.cache_read
            + (usage.cache_write_tokens - hour) * self.cache_write
            + hour * self.cache_write_hour
            + usage.output_tokens * self.output
        ) / MILLION


@dataclass(frozen=True, slots=True)
class CacheTerms:
    """A prompt cache's prices as multiples of plain input, and how long it lives unused."""

    read: float = 0.1
    write: float = 1.25
    lifetime: float = 86_400  # seconds; a provider that states none may keep a prefix for a day
    least: int = 1024  # tokens; nothing shorter is cached
    long_lived: bool = False  # the request asks for the longer lifetime, which costs more to write

    def bill(self, cached: int, fresh: int) -> float:
        """What a request costs, in plain input tokens."""
        return self.read * cached + self.write * fresh


def dollars(amount: float | None, estimated: bool = False) -> str:
    """How money is shown everywhere: `~` marks an estimate, and no price is never zero."""
    if amount is None:
        return "unpriced"
    size = abs(amount)
    figure = f"${size:,.2f}" if size >= 0.1 or size == 0 else f"${size:.4f}"
    if 0 < size < 0.0001:
        figure, estimated = "<$0.0001", False
    return f"{'~' * estimated}{'-' * (amount < 0)}{figure}"
