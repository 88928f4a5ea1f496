"""One session's history, kept in step with the store and with what the caller resends."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from ctxsieve.cancel import checkpoint
from ctxsieve.privacy.redact import Redactor
from ctxsieve.session.counted import Counted
from ctxsieve.session.entry import Entry, SentView, blanked
from ctxsieve.session.folding import drop_signed_reasoning
from ctxsieve.session.history import F, History
from ctxsieve.session.preamble import Preamble
from ctxsieve.session.recall import Keeper
from ctxsieve.session.records import Record, Tally
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Kind, Message, Part, Transcript

if TYPE_CHECKING:
    from ctxsieve.service import Service


def newest_calls(messages: Sequence[Message]) -> Iterator[Part]:
    """Those of the last step."""
    found = False
    for message in reversed(messages):
        if found and message.of(Kind.RESULT):
            return
        for call in message.of(Kind.CALL):
            found = True
            yield call


class Conversation:
    """Nothing reaches the store before `save`. The caller holds the session's lock."""

    def __init__(self, service: "Service", keys: SessionKeys, summary: SessionSummary) -> None:
        self.keys, self.summary = keys, summary
        self.keeper = Keeper(service.handles)
        self.history = History(self.keeper)
        self.records: list[Record] = []
        self.findings: Tally = Counter()
        self.parsed: dict[str, Transcript] = {}  # the last request by its format; in memory only
        self.counted: list[Counted] = []
        self.preamble: Preamble | None = None
        self._service = service
        self._originals: Sequence[Message] = ()
        self._unsaved: dict[str, Record] = {}
        self._checked: tuple[str, bool] | None = None  # the rules, and whether media was at hand
        self._rebuild(self._chain(keys, summary.head))

    @property
    def entries(self) -> list[Entry]:
        return self.history.entries

    @property
    def calls(self) -> Mapping[str, Part]:
        return self.history.calls

    def derived(self, kind: Callable[[], F]) -> F:
        return self.history.derived(kind)

    def name_of(self, index: int, message: Message) -> str:
        """The name that `message`, unredacted, has or would have at `index`."""
        return self._name(self.records[index - 1].name if index else "", message)

    def extend(self, messages: Sequence[Message]) -> list[Entry]:
        """Add messages that follow the newest, and save."""
        steps = [*(record.whole for record in self.records[-2:]), *messages]
        start, redactor = len(self.records), self._service.guard.redactor(newest_calls(steps))
        for message in messages:
            if not self._take_stored(self.name_of(len(self.records), message)):
                self._take_new(message, redactor, None, shorten=True)
        self.recheck(redactor)
        self.save()
        return self.entries[start:]

    def sync(
        self, messages: Sequence[Message], redactor: Redactor, goal: str | None, bound: int
    ) -> tuple[int, int]:
        """Make the history that of `messages`, of which the first `bound` must not be shortened.

        Returns how many it shares with the previous history, and how many were ever sent.
        """
        met = 0
        for old, new in zip(self._originals, messages, strict=False):
            if old is not new and old != new:
                break
            met += 1
        shared, most = met, min(len(self.records), len(messages))
        while shared < most and self.name_of(shared, messages[shared]) == self.records[shared].name:
            shared += 1
        replaced = self.records[shared : shared + 1]
        self._truncate(shared)
        for message in messages[shared:]:
            if not self._take_stored(self.name_of(len(self.records), message)):
                break
        if replaced and len(self.records) == shared < len(messages):
            self._take_variant(messages[shared], replaced[0], redactor)
        if len(self.records) < bound:
            self._adopt(messages[:bound])
        sent = len(self.records)
        for index in range(met, sent):
            checkpoint()
            # Placeholders' values live in memory only, and are learnt again here.
            redactor.message(messages[index], self.history.calls_of(index))
        self.recheck(redactor, messages)
        for index in range(sent, len(messages)):
            self._take_new(messages[index], redactor, goal, shorten=index >= bound)
        self._originals = messages
        return shared, sent

    def recheck(self, redactor: Redactor, originals: Sequence[Message] = ()) -> None:
        """Apply today's rules to what was redacted under others. Privacy wins over the cache."""
        if self._checked in ((redactor.version, True), (redactor.version, bool(originals))):
            return
        redactions, stale = 0, None
        for index, record in enumerate(self.records):
            checkpoint()
            if record.rules != redactor.version:
                original = originals[index] if originals else None
                record.recheck(
                    redactor, self._service.handles, self.history.calls_of(index), original
                )
            redactions += record.redactions
            if stale is None and record.basis != redactions:
                stale = index
        if stale is not None:
            later = self.records[stale:]
            self._rebuild(self.records[:stale])
            for record in later:
                record.wipe()
                self._derive(record, None, shorten=True)
            undone = [record.undone for record in later if record.undone is not None]
            for record in later:
                record.undone = None
            self.break_at(min([stale, *undone]))
        self._checked = redactor.version, bool(originals)

    def break_at(self, index: int) -> None:
        """Privacy has changed what was sent from `index` on."""
        for record in self.records[index:]:
            if not record.unsigned and any(part.signed for part in record.whole.parts):
                record.unsigned = True
                self._unsaved[record.name] = record
        drop_signed_reasoning(self.history, index)
        earlier = self.summary.broken
        self.summary.broken = index if earlier is None else min(index, earlier)

    def note_rewrites(self, before: Sequence[SentView]) -> list[int]:
        """Remember the forms that have changed since `before`, and return their indices."""
        # Harnesses often end a request with a passing reminder, so the last step holds them.
        last_step = self.history.steps_end - 1
        changed = self.history.changed_since(before)
        for index in changed:
            holder = self.records[max(index, last_step)]
            holder.rewrites[index] = self.entries[index].form
            self._unsaved[holder.name] = holder
        return changed

    def save(self, *, history: bool = True) -> None:
        """Without `history`, only the summary and the texts behind handles are saved."""
        store = self._service.store
        with store.transaction():
            if history:
                self.summary.head = self.records[-1].name if self.records else ""
                for name, record in self._unsaved.items():
                    store.put(self.keys.entry(name), record.dump())
                if (preamble := self.preamble) and preamble.unsaved:
                    store.put(self.keys.preamble(preamble.record.name), preamble.record.dump())
                    preamble.unsaved = False
            self.keeper.save(self.keys.owner)
            self._service.ledger.save(self.keys, self.summary, history_changed=history)
        self._unsaved.clear()

    def _name(self, parent: str, message: Message) -> str:
        facts = ((p.kind, p.text, p.call_id, p.tool, "!" * p.failed) for p in message.parts)
        texts = (text for fact in facts for text in fact)
        return self._service.store.fingerprint(parent, message.role, *texts)

    def _chain(self, keys: SessionKeys, name: str) -> list[Record]:
        chain: list[Record] = []
        while name and (data := self._service.store.get(keys.entry(name))):
            checkpoint()
            chain.append(Record.load(name, data))
            name = chain[-1].parent
        return [] if name else chain[::-1]

    def _take(self, record: Record) -> None:
        self.records.append(record)
        self.findings.update(record.findings)
        self.history.add(Entry(record.name, record.whole, record.allowing(record.first)))
        for index, form in record.rewrites.items():
            self.history.set_view(index, self.records[index].allowing(form))

    def _take_stored(self, name: str) -> bool:
        if data := self._service.store.get(self.keys.entry(name)):
            self._take(Record.load(name, data))
            self._checked = None
        return bool(data)

    def _take_new(
        self, message: Message, redactor: Redactor, goal: str | None, *, shorten: bool
    ) -> None:
        self._derive(self._new_record(message, redactor), goal, shorten=shorten)

    def _take_variant(self, message: Message, sent: Record, redactor: Redactor) -> None:
        """Results go out as before when only the words beside them, such as a reminder, changed."""
        record = self._new_record(message, redactor)
        if record.inherit(sent, len(self.records)):
            self._take(record)
            self._unsaved[record.name] = record
            self._checked = None

    def _new_record(self, message: Message, redactor: Redactor) -> Record:
        checkpoint()
        redacted, findings = self._service.handles.redact(
            message, self.calls, redactor, learned=True
        )
        name = self.name_of(len(self.records), message)
        parent = self.records[-1].name if self.records else ""
        return Record.new(name, parent, blanked(redacted, message), findings, redactor)

    def _derive(self, record: Record, goal: str | None, *, shorten: bool) -> None:
        record.basis = record.redactions + (self.records[-1].basis if self.records else 0)
        self._take(record)
        if shorten and record.whole.of(Kind.RESULT):
            index = len(self.records) - 1
            record.first = self.history.shortened(index, goal)
            self.history.set_view(index, record.first)
        self._unsaved[record.name] = record

    def _truncate(self, count: int) -> None:
        dropped = self.records[count:]
        del self.counted[count:]
        if count < self.history.steps_end or any(
            index < count for record in dropped for index in record.rewrites
        ):
            self._rebuild(self.records[:count])
        elif dropped:
            del self.records[count:]
            self.history.drop_tail(count)
            self.findings -= sum((record.findings for record in dropped), Tally())

    def _rebuild(self, records: Sequence[Record]) -> None:
        self.history, self.records, self.findings = History(self.keeper), [], Counter()
        for record in records:
            checkpoint()
            self._take(record)

    def _adopt(self, messages: Sequence[Message]) -> None:
        """A fork arrives under a new name, its signed reasoning bound to what its parent sent."""
        name = reduce(self._name, messages, "")
        for keys in self._service.ledger.session_keys():
            if chain := self._chain(keys, name):
                self._rebuild(chain)
                self._unsaved |= {record.name: record for record in chain}
                self._checked = None
                self.keeper.adopt(keys.owner)
                return
