"""What a request sent, for a person to read. The store keeps no text that has become private."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ctxsieve.privacy.placeholders import LOCAL_PATH, PRIVATE_FILE, file_notice
from ctxsieve.session.exposures import described
from ctxsieve.session.message import LateFinding, SessionMessage, late_findings
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.session.repository import Sessions
from ctxsieve.session.state import SessionState
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys
from ctxsieve.text.markers import marker
from ctxsieve.transcript import Kind, Message, Part, Role

Sent = dict[str, Any]  # how a ledger record says where its text is; part of the store's format

_GONE = marker("the text of this request is no longer stored, as the rules have changed", None)
_PATH = re.compile(r"[^\s,;:'\"`()\[\]<>]*[./][^\s,;:'\"`()\[\]<>]*\w")


def sent_texts(
    sessions: Sessions, keys: SessionKeys, sent: Sent, at: float
) -> list[tuple[str, str]]:
    """The role and text of each message that a ledger record, made at that time, points at."""
    redactor = sessions.redactor()
    if "texts" in sent:  # flat text, as release 1.0 kept a one-off view
        texts = [(role, redactor.plain.text(text).text) for role, text in sent["texts"]]
        return texts or [(Role.SYSTEM.value, _GONE)]
    if "view" in sent:
        sent = rechecked_view(sent, redactor)
        return list(_shown(_view_of(sent), [LateFinding(*it) for it in sent["late"]]))
    state = sessions.load(keys, SessionSummary(name="", head=sent["head"]), scratch=True)
    state.apply_rules(redactor)
    listed = [state.messages[i] for i in sent["messages"] if i < len(state.messages)]
    if sent["preamble"] and (preamble := sessions.archive(keys).preamble(sent["preamble"])):
        preamble.recheck(redactor, {})
        preamble.set_view(preamble.first_view)
        listed.insert(0, preamble)
    return [pair for each in listed for pair in as_left(each.outgoing(), each, at)]


def copied_view(state: SessionState, outgoing: Sequence[Message], rules: str) -> Sent:
    """A one-off view is in no history, so its record holds it, with each result's call."""
    ours = {text for each in state.messages for text in (each.view.before, each.view.after) if text}
    view = [
        [m.role.value, [_stored(part, part.text in ours) for part in m.parts]] for m in outgoing
    ]
    return {"view": view, "rules": rules, "late": []}


def rechecked_view(sent: Sent, redactor: SessionRedactor) -> Sent:
    if sent["rules"] == redactor.version:
        return sent
    view, late, calls = [], list(sent["late"]), dict[str, Part]()
    for message, (_, stored) in zip(_view_of(sent), sent["view"], strict=True):
        calls.update(message.calls())
        message, findings = redactor.unlearnt.message(message, calls)
        late += map(list, late_findings(findings))
        parts = []
        for part, (*_, ours) in zip(message.parts, stored, strict=True):
            names = _private_names(part.text, redactor) if ours else []
            late += ([time.time(), PRIVATE_FILE, file_notice(name), name] for name in names)
            text = "\n".join(map(file_notice, names)) or part.text
            parts.append(_stored(part.with_text(text), ours))
        view.append([message.role.value, parts])
    return {"view": view, "rules": redactor.version, "late": late}


def rechecked_texts(sent: Sent, redactor: SessionRedactor) -> Sent:
    """Nothing in flat text says what came from which file, so a private name voids it."""
    if _private_names("\n".join(text for _, text in sent["texts"]), redactor):
        return {"texts": []}
    return {"texts": [[role, redactor.plain.text(text).text] for role, text in sent["texts"]]}


def _private_names(note: str, redactor: SessionRedactor) -> list[str]:
    """A note or an attachment names its files, but nothing in it says which words are whose."""
    names = (name for name in dict.fromkeys(_PATH.findall(note)) if redactor.plain.paths.rule(name))
    withheld = " ".join(line for line in note.split("\n") if "withheld" in line)
    return [name for name in names if name.rpartition("/")[2] not in withheld]


def _stored(part: Part, ours: bool) -> list[Any]:
    if part.signed or part.kind is Kind.MEDIA:
        return [Kind.TEXT.value, _text_of(part), "", "", False]
    return [part.kind.value, part.text, part.call_id, part.tool, ours]


def _view_of(sent: Sent) -> list[Message]:
    return [
        Message(Role(role), tuple(Part(Kind(kind), *fields) for kind, *fields, _ in parts))
        for role, parts in sent["view"]
    ]


def as_left(texts: Iterable[Message], of: SessionMessage, at: float) -> Iterator[tuple[str, str]]:
    """The role and text of each, where they stand for a message that was sent at that time."""
    return _shown(texts, [finding for finding in of.late if finding.time > at])


def _shown(messages: Iterable[Message], late: list[LateFinding]) -> Iterator[tuple[str, str]]:
    """Where a later rule has taken something out, the text says that it had left by then."""
    for message in (message for message in messages if message.parts):
        text = "\n\n".join(map(_text_of, message.sent_parts))
        for finding in (finding for finding in late if finding.kind != LOCAL_PATH):
            said = (
                f"{described(finding)} left here, before it became private. It is no longer stored"
            )
            text = text.replace(finding.placeholder, marker(said, None))
        yield message.role.value, text


def _text_of(part: Part) -> str:
    if part.signed:
        return "(signed reasoning)"
    if part.kind is Kind.MEDIA:
        return "(an image or document)"
    return f"{part.tool} {part.text}" if part.tool else part.text
