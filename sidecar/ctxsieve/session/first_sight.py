"""Applies the shorteners to the results in one message."""

from collections.abc import Mapping
from typing import Protocol

from ctxsieve.actions import Action, action_of
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.compaction.shorten import Shortened, shorten
from ctxsieve.errors import CancelledError
from ctxsieve.session.entry import Cut, SentView
from ctxsieve.text.size import estimate_tokens, tokens_by_length
from ctxsieve.transcript import Kind, Message, Part


class Keep(Protocol):
    """Where cut text goes."""

    def handle(self, text: str) -> str | None:
        """None when the agent has no way to recall."""

    def __call__(self, text: str, call: Part | None) -> str | None:
        """Keep `text`, the result of `call`, under its handle."""

    def always(self, text: str, call: Part | None) -> str:
        """Keep it even when the agent cannot recall."""


def first_form(
    message: Message, calls: Mapping[str, Part], goal: str, seen: DedupIndex, keep: Keep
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
        except Exception:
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
    """`text` within `room` measured tokens, or as near as it gets."""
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
