"""What stands outside the messages: system text and tools, which are billed, and metadata."""

from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Message, Role

_BILLED = (Kind.TEXT, Kind.TOOL)  # the rest may differ in every request


def split(preamble: Message) -> tuple[Message, Message]:
    """The billed parts, and the metadata."""
    billed = tuple(part for part in preamble.parts if part.kind in _BILLED)
    metadata = tuple(part for part in preamble.parts if part.kind not in _BILLED)
    return Message(Role.SYSTEM, billed), Message(Role.SYSTEM, metadata)


def billed_size(size: int, deferred: list[str]) -> int:
    """A preamble's estimated size without its deferred tools."""
    return max(size - sum(map(estimate_tokens, deferred)), 0)


def joined(preamble: Message, billed: Message, metadata: Message) -> Message:
    """`preamble` with the texts of its two halves, once they are redacted."""
    stable, passing = iter(billed.parts), iter(metadata.parts)
    return preamble.with_parts(
        part.with_text(next(stable).text) if part.kind in _BILLED else next(passing)
        for part in preamble.parts
    )
