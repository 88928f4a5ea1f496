"""What goes out for a message, as against what it holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Message, Part, Role

MEDIA_TOKENS = 1000  # providers bill an image by its pixels, which are not read here
MESSAGE_TOKENS = 4
FILE_QUOTE, IN_PART = "file ", ", in part"  # around an attached file's name in `quoted`


class Cut(NamedTuple):
    reason: str
    tokens: int
    handle: str | None = None


@dataclass(frozen=True, slots=True)
class SentView:
    """Its field names are part of the store's format."""

    texts: tuple[str | None, ...]  # one for each part; None drops the part
    before: str = ""  # a user message ahead of it: a note on folded steps, or memory
    after: str = ""  # a user message behind it: files, or fragments brought back
    quoted: tuple[tuple[str, str], ...] = ()  # the name and handle of each text in `after`
    cuts: tuple[Cut, ...] = ()
    sources: frozenset[int] = frozenset()  # the messages that its pointers rely on
    folded: bool = False

    def outgoing(self, whole: Message, original: Message) -> list[Message]:
        """What is sent for `whole`, spelled like `original`, which also fills the opaque parts."""
        message = self.applied(whole, original)
        kept = [message] if message.parts or not self.folded else []
        return [*_from_the_user(self.before), *kept, *_from_the_user(self.after)]

    def applied(self, whole: Message, original: Message) -> Message:
        parts: list[Part] = []
        for old, redacted, text in zip(original.parts, whole.parts, self.texts, strict=True):
            if text is None:
                continue
            if _is_blanked(redacted):
                parts.append(old)
            elif redacted.kind is old.kind:
                parts.append(old.with_text(text))
            else:
                parts.append(Part(redacted.kind, text, old.call_id, place=old.place))
        return original.with_parts(parts)

    def without_signed(self, whole: Message) -> "SentView":
        pairs = zip(whole.parts, self.texts, strict=True)
        texts = tuple(None if p.signed and p.kind is Kind.REASONING else text for p, text in pairs)
        return self if texts == self.texts else replace(self, texts=texts)


def uncut(message: Message) -> SentView:
    return SentView(tuple(part.text for part in message.parts))


def blanked(redacted: Message, original: Message) -> Message:
    """Signed text cannot be redacted and media is bulky, so neither is kept: both are resent."""
    pairs = zip(redacted.parts, original.parts, strict=True)
    parts = (
        new.with_text("") if new.signed or (new.kind is Kind.MEDIA and new == old) else new
        for new, old in pairs
    )
    return Message(redacted.role, tuple(parts))


def filled(whole: Message, original: Message) -> Message:
    pairs = zip(whole.parts, original.parts, strict=True)
    return whole.with_parts(old if _is_blanked(part) else part for part, old in pairs)


def tokens_in(message: Message, count: Callable[[str], int] = estimate_tokens) -> int:
    """Signed reasoning is left out: its bytes say little about what it is billed as."""
    sizes = (
        MEDIA_TOKENS if part.kind is Kind.MEDIA else count(part.text)
        for part in message.parts
        if not (part.signed or part.is_implied)
    )
    return sum(sizes) + MESSAGE_TOKENS if message.parts else 0


def _is_blanked(part: Part) -> bool:
    return part.signed or (part.kind is Kind.MEDIA and not part.text)


def _from_the_user(text: str) -> list[Message]:
    return [Message(Role.USER, (Part(Kind.TEXT, text),))] if text else []
