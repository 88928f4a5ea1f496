"""Keeps a redactor in step with the workspace's rules, files and variables."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ctxsieve.core.privacy.placeholders import Finding, Vault
from ctxsieve.core.privacy.redactor import Redactor
from ctxsieve_protocol import privacy as wire

if TYPE_CHECKING:
    from ctxsieve.service import Service


class Guard:
    def __init__(self, service: "Service") -> None:
        self._redactor = Redactor(Vault(service.store.key))

    def redactor(self) -> Redactor:
        return self._redactor

    @staticmethod
    def findings(findings: Iterable[Finding]) -> list[wire.Finding]:
        counts = Counter((f.kind, f.placeholder, f.source) for f in findings)
        return [
            wire.Finding(kind=kind, placeholder=placeholder, source=source, count=count)
            for (kind, placeholder, source), count in counts.items()
        ]
