"""One message of a session: what it holds, how it goes out, and how it is stored."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from ctxsieve.privacy.placeholders import PRIVATE_FILE, Finding, file_notice
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.session.view import (
    FILE_QUOTE,
    IN_PART,
    Cut,
    SentView,
    blanked,
    filled,
    tokens_in,
    uncut,
)
from ctxsieve.transcript import Kind, Message, Part, Role
from ctxsieve_protocol import context as wire

FindingCounts = Counter[tuple[str, str, str | None]]  # by kind, placeholder and source


class LateFinding(NamedTuple):
    """What a new rule took out of a message that may have been sent already."""

    time: float
    kind: str
    placeholder: str
    source: str | None


class TokenCounts(NamedTuple):
    """A message's share of a report, by the tokenizer."""

    view: SentView
    original: int
    before: int  # with the files that the caller asked for, which are no cost of ours
    after: int
    cuts: list[wire.Cut]


@dataclass(eq=False)
class SessionMessage:
    chain_hash: str  # a keyed hash of this message, unredacted, and of all before it
    parent: str
    whole: Message  # redacted and uncut, but for its opaque parts, which are blank
    first_view: SentView
    findings: FindingCounts
    rules: str  # the version of the rules that it was last checked against
    redactions: int = 0  # how often it was redacted again
    redaction_epoch: int = 0  # `redactions` summed up to here, when `first_view` was made
    rewrites: dict[int, SentView] = field(default_factory=dict)  # made while it was the newest
    undone: int | None = None  # the first message whose rewrite `wipe` took back
    unsigned: bool = False  # privacy changed something before it, so its signed reasoning is void
    late: list[LateFinding] = field(default_factory=list)
    # The rest is not stored. `SessionState` sets it.
    in_store: bool = False
    original: Message | None = None  # as the caller last sent it to this process
    calls: dict[str, Part] = field(default_factory=dict)  # those that it makes or answers
    view: SentView = field(init=False)
    size: int = 0  # of the view, in estimated tokens
    _outgoing: tuple[Message, list[Message]] | None = None
    _counts: TokenCounts | None = None

    @staticmethod
    def new(
        chain_hash: str, parent: str, whole: Message, findings: Iterable[Finding], rules: str
    ) -> "SessionMessage":
        return SessionMessage(chain_hash, parent, whole, uncut(whole), counts_of(findings), rules)

    @cached_property
    def whole_size(self) -> int:
        return tokens_in(self.whole)

    @property
    def sent(self) -> Message | None:
        """None once it is folded."""
        message = self.view.applied(self.whole, self.whole)
        return message if message.parts or not self.whole.parts else None

    def set_view(self, view: SentView) -> None:
        self.view, self._outgoing = view, None
        if view == uncut(self.whole):
            self.size = self.whole_size
        else:
            self.size = sum(map(tokens_in, view.outgoing(self.whole, self.whole)))

    def outgoing(self) -> list[Message]:
        original = self.original or self.whole
        if self._outgoing is None or self._outgoing[0] is not original:
            self._outgoing = original, self.view.outgoing(self.whole, original)
        return self._outgoing[1]

    def token_counts(self, index: int, count: Callable[[str], int]) -> TokenCounts:
        """They are kept, so that a request only counts what has changed."""
        known, original = self._counts, self.original or self.whole
        if known and known.view is self.view:
            return known
        own = known.original if known else tokens_in(original, count)
        sizes = [own if sent is original else tokens_in(sent, count) for sent in self.outgoing()]
        has_files = self.view.after and any(n.startswith(FILE_QUOTE) for n, _ in self.view.quoted)
        before = own + sizes[-1] if has_files else own
        cuts = [wire.Cut(message=index, **cut._asdict()) for cut in self.view.cuts]
        self._counts = TokenCounts(self.view, own, before, sum(sizes), cuts)
        return self._counts

    def recheck(
        self, redactor: SessionRedactor, calls: Mapping[str, Part], original: Message | None = None
    ) -> bool:
        """Redact it again if the rules are not those it knows. True when that changed it."""
        if self.rules == redactor.version:
            return False
        before = filled(self.whole, original) if original else self.whole
        after, findings = redactor.unlearnt.message(before, calls)
        views = (self.first_view, *self.rewrites.values())
        added = (text for view in views for text in (view.before, view.after) if text)
        quoted = (quote for view in views if view.after for quote in view.quoted)
        in_added = [it for text in added for it in redactor.unlearnt.plain.text(text).findings]
        changed = [name for name, handle in quoted if redactor.has_changed(handle)]
        # Media can only be judged when it is resent.
        if original or not self.whole.of(Kind.MEDIA):
            self.rules = redactor.version
        if after == before and not (in_added or changed):
            return False
        files = (
            name.removeprefix(FILE_QUOTE).removesuffix(IN_PART)
            for name in changed
            if name.startswith(FILE_QUOTE)
        )
        private = (name for name in files if redactor.plain.paths.rule(name))
        attached = (Finding(PRIVATE_FILE, file_notice(name), name) for name in private)
        self.late += late_findings([*findings, *in_added, *attached])
        self.whole = blanked(after, original) if original else after
        self.whole_size = tokens_in(self.whole)
        self.findings += counts_of(findings)
        self.redactions += 1
        self.wipe()
        return True

    def inherit(self, sibling: "SessionMessage", index: int) -> bool:
        """Go out as `sibling` did, which stood at `index`, if its results are the same."""
        results = self.whole.of(Kind.RESULT)
        if not results or results != sibling.whole.of(Kind.RESULT):
            return False
        view = sibling.rewrites.get(index, sibling.first_view)
        pairs = zip(sibling.whole.parts, view.texts, strict=True)
        sent = (text for part, text in pairs if part.kind is Kind.RESULT)
        texts = (next(sent) if part.kind is Kind.RESULT else part.text for part in self.whole.parts)
        self.first_view = replace(view, texts=tuple(texts))
        self.rewrites = {i: earlier for i, earlier in sibling.rewrites.items() if i < index}
        self.rules = sibling.rules
        self.redaction_epoch = sibling.redaction_epoch - sibling.redactions
        return True

    def without_void_reasoning(self, view: SentView) -> SentView:
        return view.without_signed(self.whole) if self.unsigned else view

    def wipe(self) -> None:
        """Drop all text that was derived from it or from earlier messages."""
        self.undone = min(self.rewrites, default=self.undone)
        self.first_view, self.rewrites = uncut(self.whole), {}

    def dump(self) -> dict[str, Any]:
        """These keys are part of the store's format."""
        parts = self.whole.parts
        return {
            "parent": self.parent,
            "role": self.whole.role.value,
            "parts": [[p.kind.value, p.text, p.call_id, p.tool, p.failed, p.signed] for p in parts],
            "first": None if self.first_view == uncut(self.whole) else _dump_view(self.first_view),
            "rewrites": {str(index): _dump_view(view) for index, view in self.rewrites.items()},
            "findings": [[*finding, count] for finding, count in self.findings.items()],
            "rules": self.rules,
            "redactions": self.redactions,
            "basis": self.redaction_epoch,
            "undone": self.undone,
            "unsigned": self.unsigned,
            "late": [list(finding) for finding in self.late],
        }

    @staticmethod
    def load(chain_hash: str, data: dict[str, Any]) -> "SessionMessage":
        parts = tuple(Part(Kind(kind), *rest) for kind, *rest in data["parts"])
        whole = Message(Role(data["role"]), parts)
        return SessionMessage(
            chain_hash=chain_hash,
            parent=data["parent"],
            whole=whole,
            first_view=_load_view(data["first"]) if data["first"] else uncut(whole),
            findings=Counter({(kind, shown, at): n for kind, shown, at, n in data["findings"]}),
            rules=data["rules"],
            redactions=data["redactions"],
            redaction_epoch=data["basis"],
            rewrites={int(index): _load_view(view) for index, view in data["rewrites"].items()},
            undone=data["undone"],
            unsigned=data["unsigned"],
            late=[LateFinding(*finding) for finding in data.get("late", ())],
            in_store=True,
        )


def counts_of(findings: Iterable[Finding]) -> FindingCounts:
    return Counter((finding.kind, finding.placeholder, finding.source) for finding in findings)


def late_findings(findings: Iterable[Finding]) -> list[LateFinding]:
    now = time.time()
    return [LateFinding(now, *finding) for finding in counts_of(findings)]


def _dump_view(view: SentView) -> dict[str, Any]:
    fields = {name: getattr(view, name) for name in view.__slots__}
    return fields | {"cuts": [list(cut) for cut in view.cuts], "sources": sorted(view.sources)}


def _load_view(data: dict[str, Any]) -> SentView:
    typed: dict[str, Any] = {
        "texts": tuple(data["texts"]),
        "quoted": tuple(map(tuple, data["quoted"])),
        "cuts": tuple(Cut(*cut) for cut in data["cuts"]),
        "sources": frozenset(data["sources"]),
    }
    return SentView(**data | typed)
