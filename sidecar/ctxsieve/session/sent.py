"""What a request sent, for a person to read."""

from collections.abc import Iterable
from typing import Any

from ctxsieve.service import Service
from ctxsieve.session.records import Record
from ctxsieve.session.state import Conversation
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Kind, Message, Part


def sent_texts(service: Service, keys: SessionKeys, sent: dict[str, Any]) -> list[tuple[str, str]]:
    """The role and text of each message that a ledger record points at, under today's rules."""
    redactor = service.guard.redactor()
    if "texts" in sent:
        current = sent.get("rules") == redactor.version
        return [(role, redactor.text(text).text) for role, text in sent["texts"] if current]
    conversation = Conversation(service, keys, SessionSummary(name="", head=sent["head"]))
    conversation.recheck(redactor)
    entries = [conversation.entries[i] for i in sent["messages"] if i < len(conversation.entries)]
    messages = [message for entry in entries for message in entry.outgoing(entry.whole)]
    if name := sent["preamble"]:
        preamble = Record.load(name, service.store.get(keys.preamble(name)))
        messages.insert(0, redactor.message(preamble.whole, {})[0])
    return shown(messages)


def shown(messages: Iterable[Message]) -> list[tuple[str, str]]:
    return [(m.role.value, "\n\n".join(map(_shown, m.parts))) for m in messages if m.parts]


def _shown(part: Part) -> str:
    if part.signed:
        return "(signed reasoning)"
    if part.kind is Kind.MEDIA:
        return "(an image or document)"
    return f"{part.tool} {part.text}" if part.tool else part.text
