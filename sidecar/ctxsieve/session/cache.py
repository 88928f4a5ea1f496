"""What the usage that a provider reports shows of its cache, where that differs from its word."""

from pydantic import BaseModel

from ctxsieve_protocol.ledger import LedgerEntry, Usage

_PAUSE = 300  # seconds; a miss after a shorter pause says nothing about the cache's lifetime
_MISSES = 3
_CACHEABLE = 5000  # tokens, which is above every model's least


class ObservedCache(BaseModel):
    """Its field names are part of the store's format."""

    held_for: float = 0  # the longest pause after which the history was still cached
    lost_after: float | None = None  # the shortest after which it was not
    misses: int = 0  # requests in a row that read nothing from the cache

    def holds(self, pause: float, lifetime: float) -> bool:
        if self.misses >= _MISSES:  # as behind a gateway that drops the cache markers
            return False
        return pause <= self.held_for or pause < min(lifetime, self.lost_after or lifetime)

    def note(self, previous: LedgerEntry, entry: LedgerEntry) -> None:
        if not (previous.usage and entry.usage) or previous.model != entry.model:
            return
        read, offered = entry.usage.cache_read_tokens, _prompt_tokens(previous.usage)
        if min(offered, _prompt_tokens(entry.usage)) < _CACHEABLE:
            return
        # A local server has no price, and may well have a cache that it does not report.
        self.misses = self.misses + 1 if not read and entry.spent else 0
        pause = entry.time - previous.time
        if entry.rewritten or pause < _PAUSE:
            return
        if read > offered / 2:
            self.held_for = max(self.held_for, pause)
        elif entry.spent and pause > self.held_for:
            self.lost_after = min(self.lost_after or pause, pause)


def _prompt_tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
