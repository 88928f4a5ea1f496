"""How a front end asks for the engine's work, without knowing its parts."""

from typing import Protocol

from ctxsieve_protocol.base import Method, P, R


class Call(Protocol):
    def __call__(self, method: Method[P, R], params: P) -> R: ...
