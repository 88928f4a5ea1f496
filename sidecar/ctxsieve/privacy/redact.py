"""Replaces what must not leave, in a text, in JSON or in a message. It changes nothing else."""

import base64
import binascii
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from ctxsieve.privacy.access import private_shown
from ctxsieve.privacy.exposed import exposed
from ctxsieve.privacy.finder import Finder
from ctxsieve.privacy.index.known import Known, Label
from ctxsieve.privacy.literals import rewrite_strings, strings_in
from ctxsieve.privacy.placeholders import (
    LOCAL_PATH,
    PRIVATE_FILE,
    Edits,
    Finding,
    Span,
    Vault,
    excerpt_notice,
    file_notice,
    has_placeholder,
    kind_of,
    placeholder,
    splice,
)
from ctxsieve.privacy.rarity import is_rare
from ctxsieve.privacy.reads import Withheld, judge_result
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.privacy.secrets import looks_secret
from ctxsieve.text import jsontext
from ctxsieve.text.encoding import decode, is_binary
from ctxsieve.transcript import Kind, Message, Part

__all__ = ["Finding", "Redacted", "Redactor"]

_LEARNT_AT_ONCE = 500  # a dump of thousands would only push out all that was learnt before
_COUNTED = 20  # with more new secrets, it is quicker to redact again than to count each
_MOST_PASSES = 8


class Redacted(NamedTuple):
    text: str
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Redactor:
    """The rules, files and secrets at one moment. Redacting twice gives the same as once."""

    finder: Finder
    version: str
    alerts: tuple[tuple[str, str], ...]  # (code, message): what is not fully protected
    written: Callable[[str], Edits | None]  # from a restored argument back to the model's own
    # For a result whose call only the provider still has.
    earlier_call: Callable[[str], Part | None] = lambda call_id: None
    rules: str = ""  # stands for all that the user has stated
    # The `rules` at the time when the provider wrote these arguments, if it did.
    rules_at: Callable[[str], str | None] = lambda arguments: None
    # What learning has redacted already, by part and the call that it answers.
    ready: Mapping[tuple[Part, Part | None], Redacted] = field(default_factory=dict, repr=False)

    @property
    def paths(self) -> Paths:
        return self.finder.paths

    @property
    def vault(self) -> Vault:
        return self.finder.vault

    @cached_property
    def unlearnt(self) -> "Redactor":
        """Leaves in the values that are only known from other texts."""
        return self.knowing()

    def knowing(self, *learnt: Known) -> "Redactor":
        return replace(self, finder=replace(self.finder, learnt=learnt), ready={})

    def sparing(self, made_up: Collection[str]) -> "Redactor":
        return replace(self, finder=replace(self.finder, made_up=made_up), ready={})

    def find(self, text: str) -> tuple[Finding, ...]:
        """What `text` would lose, in one quick pass."""
        return self._findings(text, self.finder.spans(text))

    def file(self, path: str, text: str) -> Redacted:
        """What an agent gets for reading this file."""
        if self.paths.rule(path):
            return _withheld(self.paths.name(self.paths.absolute(path)), text)
        return _applied(text, self.find(text))

    def text(self, text: str) -> Redacted:
        return self.part(Part(Kind.TEXT, text))

    def json(self, value: Any) -> tuple[Any, tuple[Finding, ...]]:
        redacted = self.part(Part(Kind.OTHER, jsontext.dumps(value)))
        return (jsontext.loads(redacted.text) if redacted.findings else value), redacted.findings

    def message(
        self, message: Message, calls: Mapping[str, Part]
    ) -> tuple[Message, tuple[Finding, ...]]:
        parts: list[Part] = []
        findings: list[Finding] = []
        for part in message.parts:
            redacted = self.part(part, answered(part, calls))
            if part.kind is Kind.MEDIA and redacted.findings:
                part = replace(part, kind=Kind.RESULT if part.call_id else Kind.TEXT)
            parts.append(part.with_text(redacted.text))
            findings += redacted.findings
        return message.with_parts(parts), tuple(findings)

    def part(self, part: Part, call: Part | None = None) -> Redacted:
        if part.signed or not part.text:
            return Redacted(part.text)
        if self.ready and (redacted := self.ready.get((part, call))):
            return redacted
        redacted = self._by_kind(part, call)
        new = self.new_secrets(redacted.findings) if self.finder.learnt else {}
        if new and may_stand_bare(new, part, redacted):
            return self.knowing(*self.finder.learnt, Known(new))._by_kind(part, call)
        return redacted

    def new_secrets(self, findings: Iterable[Finding]) -> dict[str, Label]:
        """Those of one text that are worth knowing when they turn up with no name beside them."""
        detected = [finding for finding in findings if finding.detected][:_LEARNT_AT_ONCE]
        return {
            finding.value: (finding.kind, None)
            for finding in detected
            if not any(finding.value in known.values for known in self.finder.learnt)
            and is_rare(finding.value, named=True)
        }

    def _by_kind(self, part: Part, call: Part | None) -> Redacted:
        if part.source and (name := self.finder.private_name(part.source)):
            return _withheld(name, part.text)
        if call is None and part.call_id and part.kind in (Kind.RESULT, Kind.MEDIA):
            call = self.earlier_call(part.call_id)
        if part.kind is Kind.MEDIA:
            return self._media(part.text, call)
        if part.kind is Kind.RESULT:
            return self._result(part.text, call)
        if part.kind is Kind.TEXT:
            return self._text(part.text)
        if part.kind is Kind.CALL:
            return self._call(part.text)
        return self._structured(part.text, is_call=False)

    def unrestored(self, arguments: str) -> Redacted:
        """A call's arguments with the placeholders and aliases that the model wrote."""
        findings: list[Finding] = []

        def undone(_: str, value: str) -> str:
            redacted = self._undone(value)
            findings.extend(redacted.findings)
            return redacted.text

        return Redacted(rewrite_strings(arguments, undone), tuple(findings))

    def _call(self, arguments: str) -> Redacted:
        redacted = self._structured(arguments, is_call=True)
        if redacted.findings:
            original = self.unrestored(arguments)
            if original.text != redacted.text and self.rules_at(original.text) == self.rules:
                return original
        return redacted

    def _undone(self, value: str) -> Redacted:
        edits = self.written(value) or ()
        findings = (Finding(kind_of(it), it, None, a, b, value[a:b]) for a, b, it in edits)
        return _applied(value, tuple(findings))

    def _text(self, text: str, more: Iterable[Span] = (), notices: bool = True) -> Redacted:
        spans = self.finder.spans(text, more)
        if not spans:
            return Redacted(text)
        for _ in range(_MOST_PASSES):
            redacted = _applied(text, self._findings(text, spans, notices))
            if not (more := exposed(redacted.text, redacted.findings, self.finder.spans)):
                break
            spans = self.finder.spans(text, [*spans, *more])
        return redacted

    def _findings(self, text: str, spans: list[Span], notices: bool = True) -> tuple[Finding, ...]:
        findings = []
        for start, end, kind, source in spans:
            value, detected = text[start:end], source is None
            if kind == LOCAL_PATH:
                stand_in, source, value = str(source), None, ""
            elif kind == PRIVATE_FILE and notices:
                lines = 1 + (value.count("\n") or value.count("\\n"))
                stand_in = excerpt_notice(str(source), lines, self.vault.digest(value))
            else:
                stand_in = placeholder(kind, self.vault.digest(value))
            findings.append(Finding(kind, stand_in, source, start, end, value, detected))
        return tuple(findings)

    def _structured(self, text: str, is_call: bool) -> Redacted:
        """Never leaves a notice in a call: models imitate their earlier calls."""
        strings = strings_in(text)
        if strings is None:
            return self._argument("", text, is_call) if is_call else self._text(text)
        if not is_call and not any(it.key and looks_secret(it.key, it.value) for it in strings):
            together = "\n".join([string.value for string in strings])
            if not self.finder.spans(together):
                return Redacted(text)
        edits = []
        findings: list[Finding] = []
        for key, value, start, end in strings:
            redacted = self._argument(key, value, is_call)
            if redacted.findings:
                edits.append((start, end, jsontext.dumps(redacted.text)))
                findings += redacted.findings
        return Redacted(splice(text, edits), tuple(findings))

    def _argument(self, key: str, value: str, is_call: bool) -> Redacted:
        if len(value) < 3:
            return Redacted(value)
        value, restored = self._undone(value) if is_call else Redacted(value)
        named = key and "\n" not in value and looks_secret(key, value)
        if named and not self.finder.spans(value) and not has_placeholder(value):
            whole = Span(0, len(value), "secret")
            redacted = self._text(value, self.finder.not_allowed(value, [whole]))
        else:
            redacted = self._text(value, notices=not is_call)
        return Redacted(redacted.text, (*restored, *redacted.findings))

    def _result(self, text: str, call: Part | None) -> Redacted:
        verdict = judge_result(self.finder, text, call)
        if isinstance(verdict, Withheld):
            name, notice = verdict.name, file_notice(verdict.name)
            findings = (Finding(PRIVATE_FILE, notice, name, *place) for place in verdict.places)
            return _applied(text, tuple(findings))
        return self._text(text, verdict)

    def _media(self, data: str, call: Part | None) -> Redacted:
        if call and (private := private_shown(call, self.paths)):
            return _withheld(private[0], data)
        if "://" in data[:20]:
            secret = any(span.kind != LOCAL_PATH for span in self.finder.spans(data))
            return _withheld("this link", data) if secret else Redacted(data)
        try:
            raw = base64.b64decode(data.partition(",")[2] if data[:5] == "data:" else data)
        except (binascii.Error, ValueError):
            return Redacted(data)
        if name := self.finder.index.name_of(raw):
            return _withheld(name, data)
        # An attached text file goes as its redacted text, if it holds anything private.
        if not is_binary(raw):
            text = self._text(decode(raw))
            if any(finding.kind != LOCAL_PATH for finding in text.findings):
                return text
        return Redacted(data)


def answered(part: Part, calls: Mapping[str, Part]) -> Part | None:
    return calls.get(part.call_id) if part.kind in (Kind.RESULT, Kind.MEDIA) else None


def may_stand_bare(secrets: Mapping[str, Label], part: Part, redacted: Redacted) -> bool:
    """Whether the part may hold one of the secrets in more places than it was found in."""
    is_plain = part.kind in (Kind.TEXT, Kind.RESULT) and "\x1b" not in part.text
    if not is_plain or len(secrets) > _COUNTED:
        return True
    found = [finding for finding in redacted.findings if finding.value in secrets]
    return sum(map(part.text.count, secrets)) > len(found)


def _applied(text: str, findings: tuple[Finding, ...]) -> Redacted:
    if not findings:
        return Redacted(text)
    return Redacted(splice(text, ((f.start, f.end, f.placeholder) for f in findings)), findings)


def _withheld(name: str, text: str) -> Redacted:
    return _applied(text, (Finding(PRIVATE_FILE, file_notice(name), name, 0, len(text)),))
