"""The state of one session, and every way in which it can change.

Theory of operation
-------------------
An agent resends its whole history with each request. A session is one list of messages that mirrors
that history. Each holds its redacted text whole, and a *view*: what goes out for it. The provider's
cache only pays while old views stay as they are, so a view changes only in a transition below.

A message is named by its chain hash, which covers it and all before it. Stored messages therefore
form a tree, and the list is one path through that tree.

new message  It is redacted, its results are shortened, and that first view is stored with it.
branch       The request leaves the list: a retry, an edit or a rewind. The list is cut back and
             follows the stored tree as far as that goes. If only the words beside some results
             differ, the results go out as their sibling's did.
fork         A new session begins with signed reasoning, which is bound to what another session
             sent. It adopts that session's path.
restart      The list is loaded from the head that the summary names. Views come from the store, so
             the prefix holds. The values behind placeholders are learnt again from the request.
catch-up     Another process has committed. If it only added messages, the list follows it to the
             new head. Anything else is a restart.
new rule     Each message is checked against rules that it has not met. From the first that changes,
             all views are made anew, since they may quote it, and signed reasoning is dropped.
fold         The planner or a budget sets new views on old messages. They are stored with the newest
             step, so a branch that leaves before that step never sees them.
rejection    The provider refused a request. Its folds are taken back, and no more are made.
commit       All that changed is written in one transaction. Until then the store knows of none of
             it, and after an error the state is thrown away.

The caller holds the session's lock. All I/O goes through `Archive`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Protocol

from ctxsieve.cancel import checkpoint
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.progress import Progress
from ctxsieve.providers.anchors import is_summary
from ctxsieve.providers.models import Binding
from ctxsieve.session.first_sight import CutTexts, first_view
from ctxsieve.session.followers import F, Followers
from ctxsieve.session.message import FindingCounts, SessionMessage
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.session.steps import FileUse, Step, add_to_steps, bound_by_reasoning
from ctxsieve.session.summary import SessionSummary
from ctxsieve.session.view import SentView, blanked
from ctxsieve.transcript import NO_PREAMBLE, Kind, Message, Part, Transcript
from ctxsieve_protocol.ledger import LedgerEntry

_GOAL_CHARACTERS = 3000  # from each end of what the user asked for

LedgerRecord = tuple[LedgerEntry, dict[str, Any]]  # a request, and where to find its text
Parent = tuple[SessionSummary, list[SessionMessage]]  # of a fork


@dataclass(frozen=True, slots=True)
class Prefix:
    """How far a request agrees with what went before it, in messages from its start."""

    sent: int  # went out in an earlier request
    fixed: int  # may change only in a rewrite
    shared: int  # would be in the provider's cache without ctxsieve
    cached: int  # are in that cache as they go out now
    warm: bool  # whether the cache holds the preamble, without which it holds nothing

    def changed_at(self, indices: Iterable[int]) -> "Prefix":
        return replace(self, cached=min([self.cached, *indices]))


class Archive(Protocol):
    """One session's part of the store."""

    def fingerprint(self, *texts: str) -> str: ...
    def message(self, chain_hash: str) -> SessionMessage | None: ...
    def preamble(self, name: str) -> SessionMessage | None: ...
    def chain(self, head: str) -> list[SessionMessage]: ...
    def chain_of_another(self, head: str, keep: CutTexts) -> Parent | None: ...
    def write(
        self,
        summary: SessionSummary,
        messages: Iterable[SessionMessage],
        preambles: Iterable[SessionMessage],
        keep: CutTexts,
        record: LedgerRecord | None,
    ) -> None: ...


class SessionState:
    def __init__(
        self, archive: Archive, summary: SessionSummary, keep: CutTexts, *, scratch: bool = False
    ) -> None:
        """Restart. A `scratch` state is a copy, whose messages are never committed."""
        self.summary, self.keep, self.scratch = summary, keep, scratch
        self.preamble = SessionMessage.new("", "", NO_PREAMBLE, (), "")  # system text and tools
        self.parsed: dict[str, Transcript] = {}  # the last request, by its format
        self.failures = 0  # results sent whole because shortening failed
        self.can_point = True  # not where the provider may clear what a pointer points at
        self._archive = archive
        self._unsaved: dict[str, SessionMessage] = {}
        self._preamble_unsaved = False
        self._invalidated_at_first = summary.invalidated_from
        self._checked: tuple[str, bool] | None = None  # the rules, and whether media was at hand
        self._rebuild(archive.chain(summary.head))

    @property
    def head(self) -> str:
        return self.messages[-1].chain_hash if self.messages else ""

    @property
    def goal(self) -> str:
        asked = self.derived(Progress).goal
        return asked[:_GOAL_CHARACTERS] + asked[_GOAL_CHARACTERS:][-_GOAL_CHARACTERS:]

    @property
    def steps_end(self) -> int:
        return self.steps[-1].end if self.steps else 0

    def derived(self, kind: Callable[[], F], *, steps_only: bool = False) -> F:
        """A `kind()` that has been shown each uncut message once, or those up to the last step."""
        count = self.steps_end if steps_only else len(self.messages)
        return self._followers.shown(kind, self.messages, count, lambda message: message.whole)

    def chain_hash(self, index: int, message: Message) -> str:
        """The hash that `message`, unredacted, has or would have at `index`."""
        return self._hash(self.messages[index - 1].chain_hash if index else "", message)

    def unmet(self, preamble: Message, request: Sequence[Message]) -> Sequence[Message]:
        """What this process has not been sent before, and so has not learnt the secrets of."""
        messages = request[self._count_met(request) :]
        return messages if preamble == self.preamble.original else [preamble, *messages]

    def _count_met(self, request: Sequence[Message]) -> int:
        for index, (own, new) in enumerate(zip(self.messages, request, strict=False)):
            if own.original is not new and own.original != new:
                return index
        return min(len(self.messages), len(request))

    # Catch-up

    def catch_up(self, stored: SessionSummary) -> bool:
        """Make the list that of `stored`. False if that takes a restart."""
        if stored.revision == self.summary.revision:
            return True
        changed_here = self._unsaved or self._preamble_unsaved
        if changed_here or not stored.only_added_since(self.summary.revision):
            return False
        lengths = {"": 0} | {it.chain_hash: n for n, it in enumerate(self.messages, 1)}
        head, added = stored.head, []
        while head not in lengths:
            checkpoint()
            if (message := self._archive.message(head)) is None:
                return False
            added.append(message)
            head = message.parent
        self._truncate(lengths[head])
        for message in reversed(added):
            self._append(message)
        self.summary, self._checked = stored, None
        return True

    # New message, branch and fork

    def reconcile(
        self,
        preamble: Message,
        request: Sequence[Message],
        redactor: SessionRedactor,
        *,
        goal: str | None,
        binding: Binding,
        cache_alive: Callable[[SessionSummary], bool],
    ) -> Prefix:
        """Make the list that of `request`."""
        preamble_changed = self._set_preamble(preamble, redactor)
        shared = self._branch(request, self._count_met(request), redactor)
        cached_by = self.summary
        reasoned = bound_by_reasoning(request)
        if len(self.messages) < reasoned and (parent := self._fork(request[:reasoned])):
            cached_by, shared = parent, reasoned
        # What went out without ctxsieve must stay as it is, where reasoning is bound to it.
        bound = reasoned if binding in (Binding.TURN, Binding.PREFIX) else 0
        sent = len(self.messages)
        self.apply_rules(redactor, request)
        for index in range(sent, len(request)):
            self._add_new(self._redacted(request[index], redactor), goal, shorten=index >= bound)
        for message, original in zip(self.messages, request, strict=True):
            message.original = original
        invalid = 0 if preamble_changed else self.summary.invalidated_from
        if invalid is not None:  # new messages, too, may hold reasoning that is bound to the old
            self._invalidate(invalid)
        warm = cache_alive(cached_by) and cached_by.preamble == self.preamble.chain_hash
        return Prefix(
            sent=sent,
            fixed=max(sent, bound) if invalid is None else invalid,
            shared=shared if warm else 0,
            cached=min(shared, sent if invalid is None else invalid) if warm else 0,
            warm=warm,
        )

    def extend(self, messages: Sequence[Message], redactor: SessionRedactor) -> None:
        """Add messages that follow the newest."""
        for message in messages:
            if not self._add_stored(message):
                self._add_new(self._redacted(message, redactor), None, shorten=True)
        self.apply_rules(redactor)

    def _branch(self, request: Sequence[Message], met: int, redactor: SessionRedactor) -> int:
        """Follow `request` through the stored tree. Returns how much it shared with the list."""
        shared = met
        for own, new in zip(self.messages[met:], request[met:], strict=False):
            if self.chain_hash(shared, new) != own.chain_hash:
                break
            shared += 1
        sibling = self.messages[shared] if shared < len(self.messages) else None
        self._truncate(shared)
        for message in request[shared:]:
            if not self._add_stored(message):
                break
        if sibling and len(self.messages) == shared < len(request):
            variant = self._redacted(request[shared], redactor)
            if variant.inherit(sibling, shared):
                self._append(variant)
                self._unsaved[variant.chain_hash], self._checked = variant, None
        return shared

    def _fork(self, request: Sequence[Message]) -> SessionSummary | None:
        """Returns the summary of the session that sent `request`, if one did."""
        parent = self._archive.chain_of_another(reduce(self._hash, request, ""), self.keep)
        if parent is None:
            return None
        summary, chain = parent
        self._rebuild(chain)
        self._unsaved |= {message.chain_hash: message for message in chain}
        self._checked = None
        return summary

    def _add_stored(self, message: Message) -> bool:
        if stored := self._archive.message(self.chain_hash(len(self.messages), message)):
            self._append(stored)
            self._checked = None
        return stored is not None

    def _add_new(self, message: SessionMessage, goal: str | None, *, shorten: bool) -> None:
        earlier = self.messages[-1].redaction_epoch if self.messages else 0
        message.redaction_epoch = earlier + message.redactions
        self._append(message)
        if shorten and message.whole.of(Kind.RESULT):
            index = len(self.messages) - 1
            message.first_view = self.shortened(index, goal)
            self.set_view(index, message.first_view)
        self._unsaved[message.chain_hash] = message

    def _redacted(self, message: Message, redactor: SessionRedactor) -> SessionMessage:
        checkpoint()
        redacted, findings = redactor.message(message, self.calls)
        name, whole = self._hash(self.head, message), blanked(redacted, message)
        return SessionMessage.new(name, self.head, whole, findings, redactor.version)

    # New rule

    def apply_rules(self, redactor: SessionRedactor, request: Sequence[Message] = ()) -> None:
        """Apply today's rules to what was redacted under others. Privacy wins over the cache."""
        if self._checked in ((redactor.version, True), (redactor.version, bool(request))):
            return
        epoch, stale = 0, None
        for index, message in enumerate(self.messages):
            checkpoint()
            message.recheck(redactor, message.calls, request[index] if request else None)
            epoch += message.redactions
            if stale is None and message.redaction_epoch != epoch:
                stale = index
        if stale is not None:
            later = self.messages[stale:]
            self._rebuild(self.messages[:stale])
            for message in later:
                message.wipe()
                self._add_new(message, None, shorten=True)
                if message.undone is not None:
                    stale, message.undone = min(stale, message.undone), None
            self._invalidate(stale)
        self._checked = redactor.version, bool(request)

    def _set_preamble(self, original: Message, redactor: SessionRedactor) -> bool:
        """System text and tools, too, go out as before. True when a new rule has changed them."""
        if self.preamble.original == original and self.preamble.rules == redactor.version:
            return False
        name = self._archive.fingerprint("preamble", *(part.text for part in original.parts))
        stored = self._archive.preamble(name)
        preamble = stored or SessionMessage.new(
            name, "", *redactor.message(original, {}), redactor.version
        )
        preamble.recheck(redactor, {})
        changed = preamble.redaction_epoch != preamble.redactions
        preamble.redaction_epoch, preamble.original = preamble.redactions, original
        preamble.set_view(preamble.first_view)
        self.preamble, self._preamble_unsaved = preamble, changed or not stored
        return changed

    def _invalidate(self, start: int) -> None:
        """Privacy has changed what was sent from `start` on."""
        for message in self.messages[start:]:
            if not message.unsigned and any(part.signed for part in message.whole.parts):
                message.unsigned = True
                self._unsaved[message.chain_hash] = message
        self.drop_signed_reasoning(start)
        earlier = self.summary.invalidated_from
        self.summary.invalidated_from = start if earlier is None else min(start, earlier)

    # Fold and rejection

    @contextmanager
    def rewriting(self) -> Iterator[list[int]]:
        """Views set in here last. Afterwards the list holds the indices of those that changed."""
        before = self.views()
        changed: list[int] = []
        yield changed
        changed += self.changed_since(before)
        for index in changed:
            # Harnesses often end a request with a passing reminder, so the last step holds them.
            holder = self.messages[max(index, self.steps_end - 1)]
            holder.rewrites[index] = self.messages[index].view
            self._unsaved[holder.chain_hash] = holder

    def take_back_rewrite(self) -> bool:
        """The newest request was rejected. Earlier folds stay: reasoning is bound to them.

        Returns whether it had a rewrite.
        """
        self.summary.frozen = True
        newest = self.messages[self.steps_end - 1 :] if self.steps else []
        holders = [message for message in newest if message.rewrites]
        for message in holders:
            message.rewrites = {}
            self._unsaved[message.chain_hash] = message
        self._rebuild(self.messages)
        return bool(holders)

    def set_view(self, index: int, view: SentView) -> None:
        message = self.messages[index]
        if view.texts != message.view.texts:
            self._followers.forget(index, DedupIndex)
        self.size -= message.size
        message.set_view(view)
        self.size += message.size

    def shortened(self, index: int, goal: str | None) -> SentView:
        """The view that a message would get on first sight, after those before it as they are."""
        checkpoint()
        message = self.messages[index]
        sent = self._followers.shown(DedupIndex, self.messages, index, lambda each: each.sent)
        shorten = partial(first_view, message.whole, message.calls, goal or self.goal)
        view, failed = shorten(sent if self.can_point else None, self.keep)
        since = self.messages[min(view.sources, default=index) : index]
        if any(is_summary(part) for each in since for part in each.whole.parts):
            view, failed = shorten(None, self.keep)
        self.failures += failed
        return view

    def drop_signed_reasoning(self, start: int = 0, end: int | None = None) -> None:
        for index, message in enumerate(self.messages[start:end], start):
            if (view := message.view.without_signed(message.whole)) is not message.view:
                self.set_view(index, view)

    def views(self) -> list[SentView]:
        return [message.view for message in self.messages]

    def changed_since(self, views: Sequence[SentView]) -> list[int]:
        pairs = enumerate(zip(self.messages, views, strict=True))
        return [i for i, (now, old) in pairs if now.view is not old and now.view != old]

    # Commit

    def note_sent(self, time: float, model: str | None, goal: str | None, credit: float) -> None:
        """The list has gone out as it stands, saving `credit` for later rewrites to spend."""
        summary = self.summary
        summary.head, summary.preamble = self.head, self.preamble.chain_hash
        summary.requested, summary.model, summary.goal = time, model, self.goal_hash(goal)
        summary.invalidated_from, self.failures = None, 0
        summary.credit += credit

    def goal_hash(self, goal: str | None) -> str:
        return self._archive.fingerprint("goal", goal) if goal else ""

    def commit(self, record: LedgerRecord | None = None) -> None:
        """Of a scratch state, only the totals, `record` and the texts behind handles are saved."""
        if self.scratch:
            self.summary.invalidated_from = self._invalidated_at_first
            self._archive.write(self.summary, (), (), self.keep, record)
            return
        preambles = [self.preamble] if self._preamble_unsaved else []
        written = [*self._unsaved.values(), *preambles]
        self.summary.head = self.head
        self.summary.revise(only_added=not any(message.in_store for message in written))
        self._archive.write(self.summary, self._unsaved.values(), preambles, self.keep, record)
        for message in written:
            message.in_store = True
        self._unsaved, self._preamble_unsaved = {}, False

    # The list, and what is worked out from it

    def _append(self, message: SessionMessage) -> None:
        index, whole = len(self.messages), message.whole
        previous = self.messages[-1].whole if self.messages else None
        self.messages.append(message)
        self.calls.update(whole.calls())
        named = (part.call_id for part in whole.parts)
        message.calls = {name: self.calls[name] for name in named if name in self.calls}
        message.set_view(message.without_void_reasoning(message.first_view))
        self.size += message.size
        self.whole_size += message.whole_size
        self.findings.update(message.findings)
        add_to_steps(self.steps, self.files, index, whole, previous)
        for earlier, view in message.rewrites.items():
            self.set_view(earlier, self.messages[earlier].without_void_reasoning(view))

    def _truncate(self, count: int) -> None:
        dropped = self.messages[count:]
        if count < self.steps_end or any(i < count for each in dropped for i in each.rewrites):
            self._rebuild(self.messages[:count])
        elif dropped:  # only what follows the last step, such as a reminder: no need to start over
            del self.messages[count:]
            self._followers.forget(count)
            for message in dropped:
                self.size -= message.size
                self.whole_size -= message.whole_size
                self.findings -= message.findings

    def _rebuild(self, messages: Sequence[SessionMessage]) -> None:
        self.messages: list[SessionMessage] = []
        self.calls: dict[str, Part] = {}  # the newest under each id, as harnesses reuse ids
        self.steps: list[Step] = []
        self.files, self._followers = FileUse(), Followers()
        self.findings: FindingCounts = Counter()
        self.size = self.whole_size = 0  # estimated tokens, as sent and uncut
        for message in messages:
            checkpoint()
            self._append(message)

    def _hash(self, parent: str, message: Message) -> str:
        texts: list[str] = []
        for part in message.parts:
            texts += (part.kind, part.text, part.call_id, part.tool, "!" if part.failed else "")
        return self._archive.fingerprint(parent, message.role, *texts)
