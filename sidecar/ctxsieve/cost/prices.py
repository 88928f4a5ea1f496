"""Token usage and its price."""

from dataclasses import dataclass, replace

MILLION = 1_000_000


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0  # uncached
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0  # of either lifetime
    cache_write_hour_tokens: int = 0  # the part of the writes with the longer lifetime
    output_tokens: int = 0
    web_searches: int = 0  # by the provider's own tools
    file_searches: int = 0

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
    web_searches: float = 0  # these two are for a thousand calls
    file_searches: float = 0
    estimated_from: str | None = None  # the model whose price stands in for an unlisted one

    def times(self, factor: float) -> "Price":
        if factor == 1:
            return self
        return replace(
            self,
            input=self.input * factor,
            output=self.output * factor,
            cache_read=self.cache_read * factor,
            cache_write=self.cache_write * factor,
            cache_write_hour=self.cache_write_hour * factor,
        )

    def cost(self, usage: Usage) -> float:
        hour = usage.cache_write_hour_tokens
        searches = usage.web_searches * self.web_searches + usage.file_searches * self.file_searches
        return (
            usage.input_tokens * self.input
            + usage.cache_read_tokens * self.cache_read
            + (usage.cache_write_tokens - hour) * self.cache_write
            + hour * self.cache_write_hour
            + usage.output_tokens * self.output
        ) / MILLION + searches / 1000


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
        return "<$0.0001" if amount > 0 else "next to nothing"
    return f"{'~' * estimated}{'-' * (amount < 0)}{figure}"
