"""Applies the shorteners to the results in one message."""

from collections.abc import Callable, Iterable, Mapping

from ctxsieve.actions import Action, action_of
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.compaction.shorten import Shortened, shorten
from ctxsieve.errors import CancelledError, log_internal
from ctxsieve.session.view import Cut, SentView
from ctxsieve.text.size import estimate_tokens, tokens_by_length
from ctxsieve.transcript import Kind, Message, Part


class CutTexts:
    """Collects the texts that a request cuts, to be stored with it in one transaction."""

    def __init__(self, handle_of: Callable[[str], str]) -> None:
        self.can_recall = True  # an agent that cannot is given no handle, and so loses nothing
        self.handle_of = handle_of
        self._unsaved: dict[str, tuple[str, Part | None]] = {}
        self._saved: set[str] = set()

    def handle(self, text: str) -> str | None:
        return self.handle_of(text) if self.can_recall else None

    def __call__(self, text: str, call: Part | None) -> str | None:
        """Keep `text`, the result of `call`, under its handle."""
        return self.always(text, call) if self.can_recall else None

    def always(self, text: str, call: Part | None) -> str:
        handle = self.handle_of(text)
        if handle not in self._saved:
            self._unsaved[handle] = text, call
        return handle

    def take_unsaved(self) -> Iterable[tuple[str, Part | None]]:
        unsaved, self._unsaved = self._unsaved, {}
        self._saved.update(unsaved)
        return unsaved.values()


def first_view(
    message: Message, calls: Mapping[str, Part], goal: str, seen: DedupIndex | None, keep: CutTexts
) -> tuple[SentView, int]:
    """Also returns how many results go out whole because shortening them failed."""
    texts = [part.text for part in message.parts]
    cuts: list[Cut] = []
    sources: set[int] = set()
    failures = 0
    for position, part in enumerate(message.parts):
        if part.kind is not Kind.RESULT:
            continue
        call = calls.get(part.call_id)
        try:
            handle = keep.handle(part.text)
            short = shorten(part.text, action_of(call), handle=handle, goal=goal, seen=seen)
        except CancelledError:
            raise
        except Exception as error:
            log_internal(error)
            failures += 1
            continue
        if short is not None:
            texts[position] = short.text
            sources |= short.sources
            saved = estimate_tokens(part.text) - estimate_tokens(short.text)
            cuts.append(Cut(short.reason, saved, keep(part.text, call) if short.lossy else None))
    return SentView(tuple(texts), cuts=tuple(cuts), sources=frozenset(sources)), failures


def fitted(
    text: str, action: Action, handle: str, goal: str, room: int, exit_code: int | None = None
) -> Shortened | None:
    """`text` within `room` estimated tokens, or as near as it gets."""
    short, result = None, text
    budget = room * tokens_by_length(text) // max(estimate_tokens(text), 1)
    for _ in range(4):
        limit = max(budget, 1)
        short = shorten(text, action, handle=handle, goal=goal, exit_code=exit_code, budget=limit)
        result = short.text if short else text
        if estimate_tokens(result) <= room:
            break
        budget = min(budget, tokens_by_length(result)) * room * 19 // (estimate_tokens(result) * 20)
    return short
