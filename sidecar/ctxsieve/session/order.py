"""Keeps messages in an order that the provider accepts, where ctxsieve has cut or added some.

A note is a user message, and not every role may stand before one. A short turn then bridges the
gap. It depends on its two neighbours alone, so it goes out the same way in every later request.
"""

from collections.abc import Iterator, Sequence

from ctxsieve.providers.models import Neighbours
from ctxsieve.session.message import SessionMessage
from ctxsieve.text.markers import marker
from ctxsieve.transcript import Kind, Message, Part, Role

_REPLY = Message(Role.ASSISTANT, (Part(Kind.TEXT, "Understood."),))
_PROMPT = Message(Role.USER, (Part(Kind.TEXT, marker("earlier steps left out", None)),))


def outgoing(messages: Sequence[SessionMessage], forbidden: Neighbours) -> tuple[Message, ...]:
    """An order that the caller chose is left alone, right or wrong."""
    if not forbidden:
        return tuple(each for message in messages for each in message.outgoing())
    sent: list[Message] = []
    follows_a_seam = False
    for message in messages:
        kept = [each for each in message.outgoing() if each.parts or not message.whole.parts]
        view = message.view
        is_seam = bool(view.folded or view.before or view.after or not kept)
        for each in kept:
            if sent and (is_seam or follows_a_seam):
                sent += _bridge(sent[-1].role, each.role, forbidden)
            sent.append(each)
        follows_a_seam = is_seam
    return tuple(sent)


def _bridge(before: Role, after: Role, forbidden: Neighbours) -> Iterator[Message]:
    if (before, after) in forbidden:
        if before is not Role.ASSISTANT:
            yield _REPLY
        if (Role.ASSISTANT, after) in forbidden:
            yield _PROMPT
