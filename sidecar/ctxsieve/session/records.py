"""A message of a session as it is stored. The field names here are part of the store's format.

Records form a tree by `parent`, so the branches of one session never mix. A rewrite is stored with
the message that was newest when it was made, so an older branch does not see it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ctxsieve.privacy.redact import Finding, Redactor
from ctxsieve.session.entry import Cut, SentView, as_it_is, blanked, filled, without_signed
from ctxsieve.transcript import Kind, Message, Part, Role

if TYPE_CHECKING:
    from ctxsieve.session.recall import Handles

Tally = Counter[tuple[str, str, str | None]]  # findings by kind, placeholder and source


@dataclass(slots=True)
class Record:
    name: str
    parent: str
    whole: Message
    first: SentView
    findings: Tally
    rules: str  # the version of the rules that it was last checked against
    redactions: int = 0  # how often it was redacted again
    basis: int = 0  # `redactions` summed over its ancestors and itself when `first` was made
    rewrites: dict[int, SentView] = field(default_factory=dict)
    undone: int | None = None  # the first message whose rewrite `wipe` took back
    unsigned: bool = False  # privacy changed something before it, so its signed reasoning is void

    @staticmethod
    def new(
        name: str, parent: str, whole: Message, findings: Iterable[Finding], redactor: Redactor
    ) -> "Record":
        return Record(name, parent, whole, as_it_is(whole), tally(findings), redactor.version)

    def recheck(
        self,
        redactor: Redactor,
        handles: "Handles",
        calls: Mapping[str, Part],
        original: Message | None = None,
    ) -> bool:
        """Redact it again under other rules. True when that changed it."""
        before = filled(self.whole, original) if original else self.whole
        after, findings = handles.redact(before, calls, redactor, learned=False)
        forms = (self.first, *self.rewrites.values())
        added = (text for form in forms for text in (form.before, form.after) if text)
        quoted = (handle for form in forms if form.after for _, handle in form.quoted)
        # Media can only be judged when it is resent.
        if original or not self.whole.of(Kind.MEDIA):
            self.rules = redactor.version
        if (
            after == before
            and all(redactor.text(text, learned=False).text == text for text in added)
            and not any(handles.has_changed(handle, redactor) for handle in quoted)
        ):
            return False
        self.whole = blanked(after, original) if original else after
        self.findings += tally(findings)
        self.redactions += 1
        self.wipe()
        return True

    def inherit(self, sibling: "Record", index: int) -> bool:
        """Go out as `sibling` did, which stood at `index`, if its results are the same."""
        results = self.whole.of(Kind.RESULT)
        if not results or results != sibling.whole.of(Kind.RESULT):
            return False
        form = sibling.rewrites.get(index, sibling.first)
        pairs = zip(sibling.whole.parts, form.texts, strict=True)
        sent = (text for part, text in pairs if part.kind is Kind.RESULT)
        texts = (next(sent) if part.kind is Kind.RESULT else part.text for part in self.whole.parts)
        self.first = replace(form, texts=tuple(texts))
        self.rewrites = {i: earlier for i, earlier in sibling.rewrites.items() if i < index}
        self.rules, self.basis = sibling.rules, sibling.basis - sibling.redactions
        return True

    def allowing(self, form: SentView) -> SentView:
        return without_signed(form, self.whole) if self.unsigned else form

    def wipe(self) -> None:
        """Drop all text that was derived from it or from earlier messages."""
        self.undone = min(self.rewrites, default=self.undone)
        self.first, self.rewrites = as_it_is(self.whole), {}

    def dump(self) -> dict[str, Any]:
        parts = self.whole.parts
        return {
            "parent": self.parent,
            "role": self.whole.role.value,
            "parts": [[p.kind.value, p.text, p.call_id, p.tool, p.failed, p.signed] for p in parts],
            "first": None if self.first == as_it_is(self.whole) else _dump_form(self.first),
            "rewrites": {str(index): _dump_form(form) for index, form in self.rewrites.items()},
            "findings": [[*finding, count] for finding, count in self.findings.items()],
            "rules": self.rules,
            "redactions": self.redactions,
            "basis": self.basis,
            "undone": self.undone,
            "unsigned": self.unsigned,
        }

    @staticmethod
    def load(name: str, data: dict[str, Any]) -> "Record":
        parts = tuple(Part(Kind(kind), *rest) for kind, *rest in data["parts"])
        whole = Message(Role(data["role"]), parts)
        return Record(
            name,
            data["parent"],
            whole,
            _load_form(data["first"]) if data["first"] else as_it_is(whole),
            Counter({(kind, shown, source): n for kind, shown, source, n in data["findings"]}),
            data["rules"],
            data["redactions"],
            data["basis"],
            {int(index): _load_form(form) for index, form in data["rewrites"].items()},
            data["undone"],
            data["unsigned"],
        )


def tally(findings: Iterable[Finding]) -> Tally:
    return Counter((finding.kind, finding.placeholder, finding.source) for finding in findings)


def _dump_form(form: SentView) -> dict[str, Any]:
    return {
        "texts": form.texts,
        "before": form.before,
        "after": form.after,
        "quoted": form.quoted,
        "cuts": [list(cut) for cut in form.cuts],
        "sources": sorted(form.sources),
        "folded": form.folded,
    }


def _load_form(data: dict[str, Any]) -> SentView:
    return SentView(
        tuple(data["texts"]),
        data["before"],
        data["after"],
        tuple((name, handle) for name, handle in data["quoted"]),
        tuple(Cut(*cut) for cut in data["cuts"]),
        frozenset(data["sources"]),
        data["folded"],
    )
