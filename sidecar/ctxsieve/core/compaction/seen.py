"""What is in the model's context now, exactly as it was sent."""

from collections.abc import Mapping

from ctxsieve.core.actions import action_of
from ctxsieve.core.transcript import Kind, Message, Part


class Seen:
    def __init__(self) -> None:
        self._results: dict[str, tuple[int, str]] = {}

    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None:
        """Called once for each sent message, in order. `calls` maps a call's id to the call."""
        for part in message.of(Kind.RESULT):
            action = action_of(calls.get(part.call_id))
            if label := action.command or ", ".join(action.reads):
                self._results[part.text] = index, label[:80]

    def find(self, text: str) -> tuple[int, str] | None:
        return self._results.get(text)
