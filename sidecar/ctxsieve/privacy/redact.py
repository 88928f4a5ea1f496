"""Replaces what must not leave, in a text, in JSON or in a message."""

import base64
import binascii
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ctxsieve.privacy.exposed import exposed
from ctxsieve.privacy.finder import Finder
from ctxsieve.privacy.literals import Literal, strings_in
from ctxsieve.privacy.placeholders import (
    LOCAL_PATH,
    PRIVATE_FILE,
    Finding,
    Span,
    excerpt_notice,
    file_notice,
    has_placeholder,
    kind_of,
    placeholder,
    splice,
)
from ctxsieve.privacy.rarity import is_rare
from ctxsieve.privacy.reads import judge_result, private_reads
from ctxsieve.privacy.secrets import looks_secret
from ctxsieve.text import jsontext
from ctxsieve.text.encoding import decode
from ctxsieve.transcript import Kind, Message, Part

__all__ = ["Finding", "Redacted", "Redactor"]

_LEARNT_AT_ONCE = 500  # a dump of thousands would only push out all that was learnt before

Edits = Sequence[tuple[int, int, str]]

_MOST_PASSES = 8


class Redacted(NamedTuple):
    text: str
    findings: tuple[Finding, ...] = ()


class Redactor:
    """The rules at one moment. Redacting twice gives the same as once."""

    def __init__(
        self,
        finder: Finder,
        version: str,
        alerts: tuple[tuple[str, str], ...],
        written: Callable[[str], Edits | None],
    ) -> None:
        """`written` gives the edits that turn a restored argument back into the model's own."""
        self.finder, self.paths, self.vault = finder, finder.paths, finder.vault
        self.version = version
        self.alerts = alerts  # (code, message): what is not fully protected
        self._written = written

    def find(self, text: str) -> tuple[Finding, ...]:
        """What `text` would lose. Nothing is learnt from it, so it suits an editor's buffer."""
        return self._findings(text, self.finder.spans(text), self.vault.digest)

    def file(self, path: str, text: str) -> Redacted:
        """What an agent gets for reading this file. Nothing is learnt from it."""
        if self.paths.rule(path):
            return _withheld(self.paths.name(self.paths.absolute(path)), text)
        return _applied(text, self.find(text))

    def text(self, text: str, *, learned: bool = True) -> Redacted:
        """`learned=False` leaves out values that are only known from earlier texts."""
        return self._text(text, learned)

    def json(self, value: Any) -> tuple[Any, tuple[Finding, ...]]:
        redacted = self._structured(jsontext.dumps(value), True, False)
        return (jsontext.loads(redacted.text) if redacted.findings else value), redacted.findings

    def message(
        self, message: Message, calls: Mapping[str, Part], *, learned: bool = True
    ) -> tuple[Message, tuple[Finding, ...]]:
        parts: list[Part] = []
        findings: list[Finding] = []
        for part in message.parts:
            if part.signed or not part.text:
                redacted = Redacted(part.text)
            elif part.kind is Kind.MEDIA:
                redacted = self._media(part.text, calls.get(part.call_id), learned)
                if redacted.findings:
                    part = replace(part, kind=Kind.RESULT if part.call_id else Kind.TEXT)
            elif part.kind is Kind.RESULT:
                redacted = self._result(part.text, calls.get(part.call_id), learned)
            elif part.kind is Kind.TEXT:
                redacted = self._text(part.text, learned)
            else:
                redacted = self._structured(part.text, learned, part.kind is Kind.CALL)
            parts.append(part.with_text(redacted.text))
            findings += redacted.findings
        return message.with_parts(parts), tuple(findings)

    def remember(self, text: str) -> None:
        """Makes the placeholders that `text` would get restorable."""
        self._findings(text, self.finder.spans(text), self.vault.keep)

    def _text(
        self, text: str, learned: bool, more: Iterable[Span] = (), notices: bool = True
    ) -> Redacted:
        spans = self.finder.spans(text, learned, more)
        if not spans:
            return Redacted(text)
        for _ in range(_MOST_PASSES):
            if self._learn(text, spans) and learned:
                spans = self.finder.spans(text, learned, spans)  # it may stand bare here as well
            redacted = _applied(text, self._findings(text, spans, self.vault.keep, notices))
            more = exposed(
                redacted.text, redacted.findings, lambda t: self.finder.spans(t, learned)
            )
            if not more:
                break
            spans = self.finder.spans(text, learned, [*spans, *more])
        return redacted

    def _learn(self, text: str, spans: list[Span]) -> bool:
        """Whether a secret that is new stands in the text more often than it was found."""
        found = [(text[s.start : s.end], s.kind) for s in spans if s.source is None]
        del found[_LEARNT_AT_ONCE:]
        learnt = self.finder.learnt
        new = {
            v: (kind, None)
            for v, kind in found
            if v not in learnt.values and is_rare(v, named=True)
        }
        if not new:
            return False
        learnt.add(new)
        return len(new) > 20 or sum(map(text.count, new)) > sum(v in new for v, _ in found)

    def _findings(
        self, text: str, spans: list[Span], name: Callable[[str], str], notices: bool = True
    ) -> tuple[Finding, ...]:
        findings = []
        for start, end, kind, source in spans:
            value = text[start:end]
            if kind == LOCAL_PATH:
                stand_in, source = str(source), None
            elif kind == PRIVATE_FILE and notices:
                lines = 1 + (value.count("\n") or value.count("\\n"))
                stand_in = excerpt_notice(str(source), lines, name(value))
            else:
                stand_in = placeholder(kind, name(value))
            findings.append(Finding(kind, stand_in, source, start, end))
        return tuple(findings)

    def _structured(self, text: str, learned: bool, is_call: bool) -> Redacted:
        """Never leaves a notice in a call: models imitate their earlier calls."""
        literals = strings_in(text)
        if literals is None:
            return self._argument("", text, learned) if is_call else self._text(text, learned)
        if not is_call and not any(key and looks_secret(key, value) for key, value, *_ in literals):
            together = "\n".join([literal.value for literal in literals])
            if not self.finder.spans(together, learned):
                return Redacted(text)
        known = len(self.finder.learnt.values)
        redacted = self._strings(text, literals, learned, is_call)
        if learned and redacted.findings and len(self.finder.learnt.values) != known:
            return self._strings(text, literals, learned, is_call)  # it may stand in an earlier one
        return redacted

    def _strings(
        self, text: str, literals: list[Literal], learned: bool, is_call: bool
    ) -> Redacted:
        edits = []
        findings: list[Finding] = []
        for key, value, start, end in literals:
            redacted = self._argument(key, value, learned, is_call)
            if redacted.findings:
                edits.append((start, end, jsontext.dumps(redacted.text)))
                findings += redacted.findings
        return Redacted(splice(text, edits), tuple(findings))

    def _argument(self, key: str, value: str, learned: bool, is_call: bool = True) -> Redacted:
        if len(value) < 3:
            return Redacted(value)
        restored: list[Finding] = []
        if is_call and (edits := self._written(value)):
            for start, end, token in edits:
                restored.append(Finding(kind_of(token), token, None, start, end))
                self.vault.keep(value[start:end])
            value = splice(value, edits)
        named = key and "\n" not in value and looks_secret(key, value)
        if named and not self.finder.spans(value, learned) and not has_placeholder(value):
            allowed = self.vault.digest(value) in self.finder.allowed
            redacted = self._text(
                value, learned, [] if allowed else [Span(0, len(value), "secret")]
            )
        else:
            redacted = self._text(value, learned, notices=not is_call)
        return Redacted(redacted.text, (*restored, *redacted.findings))

    def _result(self, text: str, call: Part | None, learned: bool) -> Redacted:
        verdict = judge_result(self.finder, text, call)
        if isinstance(verdict, str):
            return _withheld(verdict, text)
        return self._text(text, learned, verdict)

    def _media(self, data: str, call: Part | None, learned: bool) -> Redacted:
        if private := private_reads(self.finder, call)[0]:
            return _withheld(private[0], data)
        if "://" in data[:20]:
            secret = any(span.kind != LOCAL_PATH for span in self.finder.spans(data))
            return _withheld("this link", data) if secret else Redacted(data)
        try:
            raw = base64.b64decode(data.partition(",")[2] if data[:5] == "data:" else data)
        except (binascii.Error, ValueError):
            return Redacted(data)
        digests = self.finder.holdings.digests
        if digests and (name := digests.get(hashlib.sha256(raw).hexdigest())):
            return _withheld(name, data)
        # An attached text file goes as its redacted text, if it holds anything private.
        if not raw.startswith(b"%PDF") and "\0" not in decode(raw[:8192]):
            text = self._text(decode(raw), learned)
            if any(finding.kind != LOCAL_PATH for finding in text.findings):
                return text
        return Redacted(data)


def _applied(text: str, findings: tuple[Finding, ...]) -> Redacted:
    if not findings:
        return Redacted(text)
    return Redacted(splice(text, ((f.start, f.end, f.placeholder) for f in findings)), findings)


def _withheld(name: str, text: str) -> Redacted:
    return _applied(text, (Finding(PRIVATE_FILE, file_notice(name), name, 0, len(text)),))
