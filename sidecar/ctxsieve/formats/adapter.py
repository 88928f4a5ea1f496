"""What the rest of the package needs to know about one provider format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ctxsieve.core.transcript import Message, Role
from ctxsieve.formats.wire import Json, Reader


@dataclass(frozen=True)
class Adapter:
    messages_field: str
    system_field: str | None
    read: Callable[[Reader], Role]
    write: Callable[[Sequence[Message]], list[Json]]
