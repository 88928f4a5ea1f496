"""A recorded run: what an agent's log says, whichever agent wrote it."""

from dataclasses import dataclass, field
from typing import Any

from ctxsieve.cost.prices import Usage
from ctxsieve.transcript import NO_PREAMBLE, Message, Transcript


@dataclass(slots=True)
class Request:
    """One call to the model, as it was billed."""

    id: str  # the same in every copy of the log; empty when the log has none
    usage: Usage
    model: str | None = None
    time: float | None = None  # seconds since 1970
    reply: int | None = None  # the index of the message that it produced
    count: int = 1  # more when the log has only a total
    estimated: bool = False
    # What only ctxsieve's own ledger knows:
    sequence: int = 0
    dollars: float | None = None
    rewritten: bool = False


@dataclass(eq=False)
class Run:
    """One growing context. A session has several when it was compacted or had side agents."""

    agent: str
    session: str = ""
    side: bool = False
    side_id: str = ""  # where a side agent has a session id of its own
    compacted: bool = False  # it begins where the harness summarised the run before it
    midway: bool = False  # the log lacks its beginning
    model: str | None = None
    preamble: Message = NO_PREAMBLE
    messages: list[Message] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each message begins, from 1; else 0
    requests: list[Request] = field(default_factory=list)
    ledger: list[dict[str, Any]] = field(default_factory=list)  # in place of messages

    @property
    def transcript(self) -> Transcript:
        return Transcript(tuple(self.messages), self.preamble, self.model)
