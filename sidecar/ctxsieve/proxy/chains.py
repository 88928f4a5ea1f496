"""Conversations whose history the provider keeps, so that only new items travel.

A result is redacted and shortened in the light of its call and of what came before. The proxy
therefore keeps recent chains, in memory only, and bundles each as if it had come whole.
"""

from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from ctxsieve.proxy.engine import Engine

MAX_BYTES = 64 * 2**20  # over all chains; the newest is kept whatever its size


@dataclass(frozen=True)
class Chain:
    engine: Engine  # that of its project, which only the first request names
    session: str
    items: list[Any]
    complete: bool  # false when it began before the proxy did
    size: int = 0  # of the requests that made it
    kept: dict[str, Any] = field(default_factory=dict)  # the fields that only the first one had


class Chains:
    def __init__(self) -> None:
        self._chains: dict[str, Chain] = {}
        self._size = 0
        self._lock = Lock()

    def get(self, name: str) -> Chain | None:
        return self._chains.get(name)

    def remember(self, name: str, chain: Chain) -> None:
        with self._lock:
            if replaced := self._chains.pop(name, None):
                self._size -= replaced.size
            self._chains[name] = chain
            self._size += chain.size
            while self._size > MAX_BYTES and len(self._chains) > 1:
                self._size -= self._chains.pop(next(iter(self._chains))).size
