"""What the rest of the package needs to know about one provider format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ctxsieve.providers.wire import Json, Reader
from ctxsieve.transcript import Message, Role


@dataclass(frozen=True)
class Adapter:
    messages_field: str
    system_field: str | None
    read: Callable[[Reader], Role]
    write: Callable[[Sequence[Message]], list[Json]]
