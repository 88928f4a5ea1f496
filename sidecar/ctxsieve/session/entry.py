"""One message of a history, and the form in which it goes out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Message, Part, Role

MEDIA_TOKENS = 1000  # providers bill an image by its pixels, which are not read here
MESSAGE_TOKENS = 4


class Cut(NamedTuple):
    reason: str
    tokens: int
    handle: str | None = None


@dataclass(frozen=True, slots=True)
class SentView:
    texts: tuple[str | None, ...]  # one for each part; None drops the part
    before: str = ""  # a user message ahead of it: a note on folded steps, or memory
    after: str = ""  # a user message behind it: files, or fragments brought back
    quoted: tuple[tuple[str, str], ...] = ()  # the name and handle of each text in `after`
    cuts: tuple[Cut, ...] = ()
    sources: frozenset[int] = frozenset()  # the messages that its pointers rely on
    folded: bool = False


@dataclass(slots=True, eq=False)
class Entry:
    name: str  # a keyed hash of this message and of all before it
    whole: Message  # redacted and uncut, but for its opaque parts, which are blank
    form: SentView
    size: int = field(init=False)  # of the form, in estimated tokens
    whole_size: int = field(init=False)
    _spelled: tuple[Message, list[Message]] | None = None  # the last answer of `outgoing`

    def __post_init__(self) -> None:
        self.size = self.whole_size = tokens_in(self.whole)
        if self.form != as_it_is(self.whole):
            self.set_view(self.form)

    def set_view(self, form: SentView) -> None:
        self.form, self._spelled = form, None
        self.size = sum(tokens_in(message) for message in self.outgoing(self.whole))

    @property
    def sent(self) -> Message | None:
        """None once it is folded."""
        message = self._onto(self.whole)
        return message if message.parts or not self.whole.parts else None

    def outgoing(self, original: Message) -> list[Message]:
        """What is sent for it, spelled like `original`, which also fills the opaque parts."""
        if self._spelled is None or self._spelled[0] is not original:
            form, message = self.form, self._onto(original)
            kept = [message] if message.parts or not form.folded else []
            self._spelled = original, [*spoken(form.before), *kept, *spoken(form.after)]
        return self._spelled[1]

    def _onto(self, original: Message) -> Message:
        parts: list[Part] = []
        for old, whole, text in zip(original.parts, self.whole.parts, self.form.texts, strict=True):
            if text is None:
                continue
            if is_blanked(whole):
                parts.append(old)
            elif whole.kind is old.kind:
                parts.append(old.with_text(text))
            else:
                parts.append(Part(whole.kind, text, old.call_id, place=old.place))
        return original.with_parts(parts)


def as_it_is(message: Message) -> SentView:
    return SentView(tuple(part.text for part in message.parts))


def without_signed(form: SentView, whole: Message) -> SentView:
    """A provider rejects signed reasoning once anything before it has changed."""
    pairs = zip(whole.parts, form.texts, strict=True)
    texts = tuple(None if p.signed and p.kind is Kind.REASONING else text for p, text in pairs)
    return form if texts == form.texts else replace(form, texts=texts)


def spoken(text: str) -> list[Message]:
    return [Message(Role.USER, (Part(Kind.TEXT, text),))] if text else []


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
    return whole.with_parts(old if is_blanked(part) else part for part, old in pairs)


def is_blanked(part: Part) -> bool:
    return part.signed or (part.kind is Kind.MEDIA and not part.text)


def tokens_in(message: Message, count: Callable[[str], int] = estimate_tokens) -> int:
    """Signed reasoning is left out: its bytes say little about what it is billed as."""
    sizes = (
        MEDIA_TOKENS if part.kind is Kind.MEDIA else count(part.text)
        for part in message.parts
        if not part.signed
    )
    return sum(sizes) + MESSAGE_TOKENS if message.parts else 0
