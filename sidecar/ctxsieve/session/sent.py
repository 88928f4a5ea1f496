"""What a request sent, for a person to read."""

from collections.abc import Iterable
from typing import Any

from ctxsieve.session.repository import Sessions
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Kind, Message, Part


def sent_texts(
    sessions: Sessions, keys: SessionKeys, sent: dict[str, Any]
) -> list[tuple[str, str]]:
    """The role and text of each message that a ledger record points at, under today's rules."""
    redactor = sessions.redactor()
    if "texts" in sent:
        current = sent.get("rules") == redactor.version
        return [(role, redactor.plain.text(text).text) for role, text in sent["texts"] if current]
    state = sessions.load(keys, SessionSummary(name="", head=sent["head"]), scratch=True)
    state.apply_rules(redactor)
    listed = [state.messages[i] for i in sent["messages"] if i < len(state.messages)]
    messages = [outgoing for message in listed for outgoing in message.outgoing()]
    if sent["preamble"] and (preamble := sessions.archive(keys).preamble(sent["preamble"])):
        messages.insert(0, redactor.message(preamble.whole, {})[0])
    return shown(messages)


def shown(messages: Iterable[Message]) -> list[tuple[str, str]]:
    return [(m.role.value, "\n\n".join(map(_shown, m.sent_parts))) for m in messages if m.parts]


def _shown(part: Part) -> str:
    if part.signed:
        return "(signed reasoning)"
    if part.kind is Kind.MEDIA:
        return "(an image or document)"
    return f"{part.tool} {part.text}" if part.tool else part.text
