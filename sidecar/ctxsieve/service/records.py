"""A message of a session as it is stored. The field names here are part of the store's format.

Records form a tree by `parent`, so the branches of one session never mix. A rewrite is stored with
the message that was newest when it was made, so an older branch does not see it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ctxsieve.core.history.entry import Cut, Form, as_it_is, blanked, filled
from ctxsieve.core.privacy.redactor import Finding, Redactor
from ctxsieve.core.transcript import Kind, Message, Part, Role

Tally = Counter[tuple[str, str, str | None]]  # findings by kind, placeholder and source


@dataclass(slots=True)
class Record:
    name: str
    parent: str
    whole: Message
    first: Form
    findings: Tally
    rules: str  # the version of the rules that it was last checked against
    redactions: int = 0  # how often it was redacted again
    basis: int = 0  # `redactions` summed over its ancestors and itself when `first` was made
    rewrites: dict[int, Form] = field(default_factory=dict)

    @staticmethod
    def new(
        name: str, parent: str, whole: Message, findings: Iterable[Finding], redactor: Redactor
    ) -> "Record":
        return Record(name, parent, whole, as_it_is(whole), tally(findings), redactor.version)

    def recheck(
        self, redactor: Redactor, calls: Mapping[str, Part], original: Message | None = None
    ) -> bool:
        """Redact it again under other rules. True when that changed it."""
        before = filled(self.whole, original) if original else self.whole
        after, findings = redactor.message(before, calls, learned=False)
        forms = (self.first, *self.rewrites.values())
        added = [text for form in forms for text in (form.before, form.after) if text]
        # Media can only be judged when it is resent.
        if original or not self.whole.of(Kind.MEDIA):
            self.rules = redactor.version
        if after == before and all(redactor.text(t, learned=False).text == t for t in added):
            return False
        self.whole = blanked(after, original) if original else after
        self.findings += tally(findings)
        self.redactions += 1
        self.wipe()
        return True

    def wipe(self) -> None:
        """Drop all text that was derived from it or from earlier messages."""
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
        )


def tally(findings: Iterable[Finding]) -> Tally:
    return Counter((finding.kind, finding.placeholder, finding.source) for finding in findings)


def _dump_form(form: Form) -> dict[str, Any]:
    return {
        "texts": form.texts,
        "before": form.before,
        "after": form.after,
        "cuts": [list(cut) for cut in form.cuts],
        "sources": sorted(form.sources),
        "folded": form.folded,
    }


def _load_form(data: dict[str, Any]) -> Form:
    return Form(
        tuple(data["texts"]),
        data["before"],
        data["after"],
        tuple(Cut(*cut) for cut in data["cuts"]),
        frozenset(data["sources"]),
        data["folded"],
    )
