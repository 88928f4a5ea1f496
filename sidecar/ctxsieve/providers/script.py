"""What the scripted provider says, before each provider's folder puts it in its own form."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count

from ctxsieve.providers.wire import Json

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 200, 1000, 50  # the usage that each reply reports
IDS = count(1)


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple[tuple[str, Json | str], ...] = ()  # tool and arguments, or free-form input
    signature: str = ""  # adds a reasoning block with this signature


@dataclass(frozen=True)
class Script:
    reply: Callable[[Turn], Json]
    events: Callable[[Json], Iterable[bytes]]  # that reply as a stream
    account: Callable[[Json], Json] = lambda body: {}  # answers a question about the login


def pieces_of(text: str) -> list[str]:
    """Short enough to split every placeholder."""
    return [text[start : start + 7] for start in range(0, len(text), 7)]
