"""Which sessions stay in memory between their requests.

Agents that work side by side take turns. Dropping the least recently used would then drop the very
one that is next, every time. So a session that comes back after it was dropped adds a place. Where
memory allows no more, it pushes out one that has been idle for longer than itself, or else the one
that has just had its turn.
"""

import threading
from collections.abc import Hashable
from itertools import count
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

USUAL_SESSIONS, MOST_SESSIONS = 32, 512
MOST_TOKENS = 2_500_000  # the newest session is held whatever its size
_IDLE_ROUNDS = 10  # after as many requests for each place, an unused place is given up


class _Held(NamedTuple, Generic[T]):
    session: T
    tokens: int
    used: int


class HeldSessions(Generic[T]):
    def __init__(self) -> None:
        self._held: dict[Hashable, _Held[T]] = {}  # least recently used first
        self._dropped: dict[Hashable, int] = {}  # when each was last used
        self._places, self._tokens = USUAL_SESSIONS, 0
        self._clock, self._lock = count(), threading.Lock()

    def take(self, key: Hashable) -> T | None:
        with self._lock:
            return self._remove(key).session if key in self._held else None

    def put(self, key: Hashable, session: T, tokens: int) -> None:
        with self._lock:
            now, last_used = next(self._clock), self._dropped.pop(key, None)
            if key in self._held:
                self._remove(key)
            if last_used is not None:
                self._places = min(self._places + 1, MOST_SESSIONS)
            while self._held:
                oldest, newest = next(iter(self._held)), next(reversed(self._held))
                used = self._held[oldest].used
                if self._places > USUAL_SESSIONS and now - used > _IDLE_ROUNDS * self._places:
                    self._places -= 1
                if len(self._held) < self._places and self._tokens + tokens <= MOST_TOKENS:
                    break
                self._drop(oldest if last_used is None or used < last_used else newest)
            self._held[key] = _Held(session, tokens, now)
            self._tokens += tokens

    def _drop(self, key: Hashable) -> None:
        self._dropped[key] = self._remove(key).used
        if len(self._dropped) > MOST_SESSIONS:
            del self._dropped[next(iter(self._dropped))]

    def _remove(self, key: Hashable) -> _Held[T]:
        held = self._held.pop(key)
        self._tokens -= held.tokens
        return held
