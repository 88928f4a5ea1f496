"""Makes the model's tool calls ready to run."""

from dataclasses import dataclass

from ctxsieve.core.privacy.placeholders import Finding
from ctxsieve.core.transcript import Part
from ctxsieve.service import Service


@dataclass(frozen=True, slots=True)
class Restored:
    call: Part
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None


def restore_call(service: Service, session: str | None, call: Part) -> Restored:
    return Restored(call)
