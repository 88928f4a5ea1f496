"""Streamed replies: prose passes at once, and each tool call waits until it is complete."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable
from typing import Protocol

from ctxsieve.errors import InputError, LimitError
from ctxsieve.providers.sse import MAX_HELD_BYTES, Event, Parser, frame
from ctxsieve.providers.wire import Json, patched
from ctxsieve.transcript import Kind, Message, Part

Read = Callable[[Json], Message]
Restore = Callable[[Part], Awaitable[Part]]  # gives the call that the agent is to run


class Texts(Protocol):
    """Restores a reply's texts, which may hold paths, or calls of an agent that has no tools."""

    @property
    def holding(self) -> bool: ...

    async def feed(self, name: Hashable, piece: str, last: bool) -> str: ...


class ToolCallBuffer(ABC):
    """A call that never completes is never passed on. Other framings replace `parser`."""

    content_type = "text/event-stream"
    keep_alive: bytes

    def __init__(self, read: Read, restore: Restore) -> None:
        self.parser = Parser()
        self.read, self.restore = read, restore
        self.reply: Json = {}  # what is known of the whole reply: at least its usage
        self.texts: Texts | None = None
        self._held_bytes = 0

    async def feed(self, event: Event) -> bytes:
        """What the agent may have now."""
        self._held_bytes = self._held_bytes + len(event.raw) if self.holding else 0
        if self._held_bytes > MAX_HELD_BYTES:
            raise LimitError(f"the provider sent a tool call of more than {MAX_HELD_BYTES} bytes")
        try:
            return await self._take(event)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError("the provider sent an event of an unknown shape") from None

    async def restored(self, item: Json) -> Json:
        """`item` is in the form that a request gives it."""
        message = self.read(item)
        parts = [await self._restored_part(part) for part in message.parts]
        return patched(message.with_parts(parts)) or item

    async def said(self, name: Hashable, piece: str, last: bool = False) -> str:
        """What the agent may have now of the text of this name, which `piece` continues."""
        return await self.texts.feed(name, piece, last) if self.texts else piece

    async def _restored_part(self, part: Part) -> Part:
        if part.kind is Kind.TEXT:
            return part.with_text(await self.said(None, part.text, last=True))
        return await self.restore(part) if part.kind is Kind.CALL else part

    def failure(self, error: Json) -> bytes:
        return frame(error)

    @property
    @abstractmethod
    def holding(self) -> bool: ...

    @abstractmethod
    async def _take(self, event: Event) -> bytes: ...


class IndexedBuffer(ToolCallBuffer):
    """For streams of numbered blocks, which clients expect to open in order.

    Whatever comes between a call's first and last events waits behind it.
    """

    def __init__(self, read: Read, restore: Restore) -> None:
        super().__init__(read, restore)
        self.open: dict[int, list[Event]] = {}
        self._queue: list[bytes | int] = []  # a number stands for that call's next event
        self._closed: dict[int, list[bytes]] = {}

    @property
    def holding(self) -> bool:
        return bool(self.open)

    def hold(self, index: int, event: Event) -> None:
        self.open.setdefault(index, []).append(event)
        self._queue.append(index)

    def close(self, index: int, frames: list[bytes]) -> None:
        """`frames` take the places of the call's first events. The rest are left out."""
        del self.open[index]
        self._closed[index] = frames[::-1]

    def release(self, after: bytes = b"") -> bytes:
        self._queue.append(after)
        if self.open:
            return b""
        queue, self._queue = self._queue, []
        return b"".join(item if isinstance(item, bytes) else self._next(item) for item in queue)

    def _next(self, index: int) -> bytes:
        frames = self._closed[index]
        return frames.pop() if frames else b""
