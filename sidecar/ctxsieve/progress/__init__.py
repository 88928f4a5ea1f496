"""Where a run stands, read from its transcript alone."""

from collections import deque
from collections.abc import Mapping, Sequence

from ctxsieve.progress.note import status_line, write_note
from ctxsieve.progress.requests import words_of
from ctxsieve.progress.work import WorkLog
from ctxsieve.transcript import Message, Part

NOTE_TOKENS = 500


class Progress:
    """`add` only notes what the user asked for. The steps are read when somebody asks."""

    def __init__(self) -> None:
        self._requests: list[str] = []  # the first and the latest two
        self._unread: deque[tuple[int, Message]] = deque()
        self._work = WorkLog()

    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None:
        self._unread.append((index, message))
        if (request := words_of(message)) and request not in self._requests[-1:]:
            self._requests.append(request)
            del self._requests[1:-2]

    @property
    def goal(self) -> str:
        """The user's first request and their latest ones."""
        return "\n".join(self._requests)

    @property
    def work(self) -> WorkLog:
        while self._unread:
            self._work.read(*self._unread.popleft())
        return self._work

    def note(self, limit_tokens: int = NOTE_TOKENS, conclusions: Sequence[str] = ()) -> str:
        return write_note(self._requests, self.work, conclusions, limit_tokens)

    def line(self) -> str:
        return status_line(self._requests, self.work)
