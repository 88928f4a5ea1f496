"""Indexes over a session's messages, each of which is shown every message just once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeVar, cast

from ctxsieve.cancel import checkpoint
from ctxsieve.session.message import SessionMessage
from ctxsieve.transcript import Message, Part


class Follower(Protocol):
    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None: ...


F = TypeVar("F", bound=Follower)


class Followers:
    def __init__(self) -> None:
        self._held: dict[Callable[[], Follower], tuple[Follower, int]] = {}

    def shown(
        self,
        kind: Callable[[], F],
        messages: Sequence[SessionMessage],
        count: int,
        text_of: Callable[[SessionMessage], Message | None],
    ) -> F:
        """A `kind()` that has been shown the first `count` messages."""
        follower, shown = self._held.pop(kind, (None, 0))
        if follower is None or shown > count:
            follower, shown = kind(), 0
        for index in range(shown, count):
            checkpoint()
            if message := text_of(messages[index]):
                follower.add(index, message, messages[index].calls)
        self._held[kind] = follower, count
        return cast(F, follower)

    def forget(self, index: int, kind: Callable[[], Follower] | None = None) -> None:
        """Drop those that have been shown message `index`: all, or those of one kind."""
        for each, (_, shown) in list(self._held.items()):
            if shown > index and kind in (None, each):
                del self._held[each]
