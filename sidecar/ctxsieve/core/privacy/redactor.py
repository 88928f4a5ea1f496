"""Replaces what must not leave, in a text, in JSON or in a message."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctxsieve.core import jsontext
from ctxsieve.core.privacy.literals import rewrite_strings
from ctxsieve.core.privacy.placeholders import Finding, Vault, placeholder, splice
from ctxsieve.core.privacy.secrets import Detector
from ctxsieve.core.transcript import Kind, Message, Part

__all__ = ["Finding", "Redacted", "Redactor"]


@dataclass(frozen=True, slots=True)
class Redacted:
    text: str
    findings: tuple[Finding, ...] = ()


class Redactor:
    def __init__(self, vault: Vault) -> None:
        self.version = "1"
        self.alerts: tuple[tuple[str, str], ...] = ()  # (code, message)
        self.vault = vault
        self._detector = Detector()

    def find(self, text: str) -> tuple[Finding, ...]:
        """What `text` would lose. Nothing is learnt from it, so it suits an editor's buffer."""
        return tuple(
            Finding(s.kind, placeholder(s.kind, self.vault.digest(value)), None, s.start, s.end)
            for s in self._detector.find(text)
            if "__SIEVE_" not in (value := text[s.start : s.end])
        )

    def text(self, text: str, *, learned: bool = True) -> Redacted:
        findings = self.find(text)
        for finding in findings:
            self.vault.keep(text[finding.start : finding.end])
        return Redacted(splice(text, ((f.start, f.end, f.placeholder) for f in findings)), findings)

    def json(self, value: Any) -> tuple[Any, tuple[Finding, ...]]:
        redacted = self._structured(jsontext.dumps(value))
        return (jsontext.loads(redacted.text) if redacted.findings else value), redacted.findings

    def message(
        self, message: Message, calls: Mapping[str, Part], *, learned: bool = True
    ) -> tuple[Message, tuple[Finding, ...]]:
        parts: list[Part] = []
        findings: list[Finding] = []
        for part in message.parts:
            if part.signed or part.kind is Kind.MEDIA:
                redacted = Redacted(part.text)
            elif part.kind in (Kind.CALL, Kind.TOOL, Kind.OTHER):
                redacted = self._structured(part.text)
            else:
                redacted = self.text(part.text)
            parts.append(part.with_text(redacted.text))
            findings += redacted.findings
        return message.with_parts(parts), tuple(findings)

    def _structured(self, text: str) -> Redacted:
        findings: list[Finding] = []

        def change(key: str, value: str) -> str:
            redacted = self.text(value)
            findings.extend(redacted.findings)
            return redacted.text

        return Redacted(rewrite_strings(text, change), tuple(findings))
