"""The size estimate behind every decision, so that no bundle depends on a vocabulary."""

from ctxsieve.core.encoding import to_bytes

BYTES_PER_TOKEN = 4


def estimate(text: str) -> int:
    """About how many tokens `text` is."""
    size = len(text) if text.isascii() else len(to_bytes(text))
    return -(-size // BYTES_PER_TOKEN)
