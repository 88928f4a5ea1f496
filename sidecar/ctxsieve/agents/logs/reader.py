"""What every log format builds on. A format turns its records into calls to `say` and `bill`."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ctxsieve.agents.logs.fields import instant, name
from ctxsieve.agents.logs.run import Request, Run
from ctxsieve.cost.names import at_tier
from ctxsieve.cost.prices import Usage
from ctxsieve.transcript import Kind, Message, Part, Role

Record = dict[str, Any]
NO_USAGE = Usage()
_LEAST_ROOM = 1000  # even an empty message takes about as long to replay as this much text


@dataclass
class Log:
    """One file's runs. With no `room` and a `sink`, a file of any size streams through."""

    room: float = float("inf")  # characters of conversation still to keep
    sink: Callable[[Run, Request], None] | None = None  # takes requests in place of their run
    runs: list[Run] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    whole: bool = True  # without a sink, reading stops when the room is used up


class LogReader:
    """A record of the wrong shape may raise: it is counted as skipped, and reading goes on."""

    agent: ClassVar[str]
    # The keys under which a one-document format may list its records; none for JSON Lines.
    lists: ClassVar[tuple[str, ...]] = ()

    def __init__(self, log: Log, head: Record) -> None:
        self.log = log
        self.line = 0
        self._pending: dict[Run, Request] = {}
        self._replies: dict[Run, tuple[object, int]] = {}
        self.run = self.begin()
        self.open(head)

    @staticmethod
    def fits(head: Record) -> bool:
        """`head` is the whole document, or one of the first records."""
        raise NotImplementedError

    def open(self, head: Record) -> None:
        """Take what the document says outside its records."""

    def add(self, record: Record) -> None:
        raise NotImplementedError

    def close(self) -> None:
        for run in list(self._pending):
            self._settle(run)

    @property
    def keeping(self) -> bool:
        return self.log.room > 0

    def begin(self, session: str = "", side: bool = False) -> Run:
        self.run = Run(self.agent, session, side)
        self.log.runs.append(self.run)
        return self.run

    def restart(self) -> Run:
        """The harness replaced the history with a summary."""
        old = self.run
        new = self.begin(old.session, old.side)
        new.compacted, new.model, new.preamble = True, old.model, old.preamble
        new.side_id = old.side_id
        return new

    def unknown(self, kind: object) -> None:
        self.log.skipped[f"unknown record type {name(kind) or 'without a name'}"] += 1

    def say(
        self, role: Role, parts: Iterable[Part], reply: object = None, wire: Any = None
    ) -> None:
        """Pieces of an assistant message that share a `reply` key become one message."""
        if not self.keeping or not (new := tuple(parts)):
            return
        # An image takes memory, but little time to analyse.
        self.log.room -= _LEAST_ROOM + sum(
            len(p.text) / (8 if p.kind is Kind.MEDIA else 1) for p in new
        )
        run = self.run
        key, index = self._replies.get(run, (None, 0))
        if reply is not None and reply == key:
            run.messages[index] = Message(role, run.messages[index].parts + new)
            return
        if role is Role.ASSISTANT:
            self._replies[run] = reply, len(run.messages)
        run.messages.append(Message(role, new, wire))
        run.lines.append(self.line)

    def bill(
        self,
        id: object,
        usage: Usage,
        model: object = None,
        time: object = None,
        tier: str | None = None,
    ) -> None:
        """Usage of the newest reply. Logs repeat it as a reply streams; the fullest one counts."""
        run = self.run
        run.model = name(model) or run.model
        if usage == NO_USAGE:
            return
        pending = self._pending.get(run)
        if pending and id and pending.id == id:
            if usage.output_tokens >= pending.usage.output_tokens:
                pending.usage, pending.model = usage, pending.model and at_tier(pending.model, tier)
            return
        self._settle(run)
        reply = self._replies[run][1] if self.keeping and run in self._replies else None
        priced_as = run.model and at_tier(run.model, tier)
        self._pending[run] = Request(str(id or ""), usage, priced_as, instant(time), reply)

    def record(self, run: Run, request: Request) -> None:
        if self.log.sink:
            self.log.sink(run, request)
        else:
            run.requests.append(request)

    def _settle(self, run: Run) -> None:
        if request := self._pending.pop(run, None):
            self.record(run, request)
