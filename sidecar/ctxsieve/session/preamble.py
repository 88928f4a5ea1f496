"""Redacts what stands outside the messages. System text and tools, too, stay as they were sent."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ctxsieve.privacy.redact import Redactor
from ctxsieve.session.entry import tokens_in
from ctxsieve.session.records import Record, Tally, tally
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Kind, Message, Part, Role

if TYPE_CHECKING:
    from ctxsieve.service import Service

_BILLED = (Kind.TEXT, Kind.TOOL)  # the rest is metadata, which may differ in every request


@dataclass(slots=True)
class Preamble:
    """The system text and tools of a request."""

    original: Message
    record: Record
    rules: str
    size: int  # estimated
    before: int  # counted
    after: int
    unsaved: bool = False
    redacted_again: bool = False
    findings: Tally = field(default_factory=Counter)  # with those in the metadata
    outgoing: Message = field(init=False)


def redact_preamble(
    preamble: Message,
    earlier: Preamble | None,
    redactor: Redactor,
    service: "Service",
    keys: SessionKeys,
) -> Preamble:
    billed = Message(Role.SYSTEM, tuple(part for part in preamble.parts if part.kind in _BILLED))
    if earlier and earlier.original == billed and earlier.rules == redactor.version:
        result = earlier
        result.redacted_again = False
    else:
        result = _load(billed, redactor, service, keys)
    metadata = Message(Role.SYSTEM, tuple(p for p in preamble.parts if p.kind not in _BILLED))
    metadata, findings = redactor.message(metadata, {})
    stable, passing = iter(result.record.whole.parts), iter(metadata.parts)

    def outgoing(part: Part) -> Part:
        return part.with_text(next(stable).text) if part.kind in _BILLED else next(passing)

    result.outgoing = preamble.with_parts(map(outgoing, preamble.parts))
    result.findings = result.record.findings + tally(findings)
    return result


def _load(billed: Message, redactor: Redactor, service: "Service", keys: SessionKeys) -> Preamble:
    store, counter = service.store, service.counter
    name = store.fingerprint("preamble", *(part.text for part in billed.parts))
    whole, findings = redactor.message(billed, {})  # even when stored, to learn its values
    data = store.get(keys.preamble(name))
    if data is None:
        record = Record.new(name, "", whole, findings, redactor)
        changed = False
    else:
        record = Record.load(name, data)
        changed = record.rules != redactor.version and record.recheck(redactor, service.handles, {})
        changed, record.basis = changed or record.basis != record.redactions, record.redactions
    before = tokens_in(billed, counter.count)
    after = before if record.whole == billed else tokens_in(record.whole, counter.count)
    size = tokens_in(record.whole)
    return Preamble(
        billed, record, redactor.version, size, before, after, not data or changed, changed
    )
