"""What a guarded agent is about to do or send, whichever hook reported it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxsieve.transcript import Part


@dataclass(frozen=True)
class Attempt:
    folders: Sequence[str]  # where it works, the current folder first
    prompt: str = ""
    files: Sequence[str] = ()  # that it reads, or that the user attached
    content: str = ""  # of a file or a tool's result
    call: Part | None = None
