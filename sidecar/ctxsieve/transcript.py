"""The one transcript model. Every piece of text in a request is exactly one `Part`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


class Kind(StrEnum):
    TEXT = "text"  # instructions or prose
    CALL = "call"  # a tool call's arguments: JSON text, or free-form input
    RESULT = "result"  # one text block of a tool's result
    REASONING = "reasoning"
    MEDIA = "media"  # an image or document: base64, a data URL or a link
    TOOL = "tool"  # a tool's schema, as JSON text
    OTHER = "other"  # an unknown field or block, as JSON text


IMPLIED = "in-text-"  # opens the id of a call that the model made in its text


@dataclass(frozen=True, slots=True)
class Part:
    kind: Kind
    text: str
    call_id: str = ""  # on a call, and on every part of its result
    tool: str = ""  # the tool's name, on a call or schema
    failed: bool = False  # the harness flagged this result as an error
    signed: bool = False  # signed or encrypted by the provider: byte-exact or dropped
    place: Any = field(default=None, compare=False, repr=False)  # only `providers` reads it
    role: str = field(default="", compare=False)  # a call's role, if declared or from a schema
    source: str = ""  # the file that the request says this text or medium comes from

    @property
    def is_implied(self) -> bool:
        """It only repeats what its message's text says, and is not sent."""
        return self.kind is Kind.CALL and self.call_id.startswith(IMPLIED)

    def with_text(self, text: str) -> "Part":
        if text == self.text:
            return self
        return Part(
            self.kind,
            text,
            self.call_id,
            self.tool,
            self.failed,
            self.signed,
            self.place,
            self.role,
            self.source,
        )


@dataclass(frozen=True, slots=True)
class Message:
    """Equality is by content: it ignores cache markers and string or block spelling.

    Results may stand in a user message, as they do for Anthropic, so select by `Kind`.
    """

    role: Role
    parts: tuple[Part, ...]
    wire: Any = field(default=None, compare=False, repr=False)  # only `providers` reads it

    def of(self, kind: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind is kind]

    @property
    def text(self) -> str:
        """The instructions or prose, without calls and results."""
        return "\n".join(part.text for part in self.of(Kind.TEXT))

    @property
    def sent_parts(self) -> list[Part]:
        return [part for part in self.parts if not part.is_implied]

    def calls(self) -> dict[str, Part]:
        return {call.call_id: call for call in self.of(Kind.CALL)}

    def results(self) -> dict[str, str]:
        """The text of each result, by its call's id."""
        texts: dict[str, list[str]] = {}
        for part in self.of(Kind.RESULT):
            texts.setdefault(part.call_id, []).append(part.text)
        return {call_id: "\n".join(blocks) for call_id, blocks in texts.items()}

    def with_parts(self, parts: Iterable[Part]) -> "Message":
        changed = tuple(parts)
        return self if changed == self.parts else Message(self.role, changed, self.wire)


NO_PREAMBLE = Message(Role.SYSTEM, ())


@dataclass(frozen=True, slots=True)
class Transcript:
    messages: tuple[Message, ...]
    preamble: Message = NO_PREAMBLE  # all outside the messages: system text, tools, metadata
    model: str | None = None
