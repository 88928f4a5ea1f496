"""`reply/…`: what the provider sent back."""

from ctxsieve.privacy.placeholders import Finding
from ctxsieve.privacy.replies import restore_call
from ctxsieve.providers.replies import map_calls
from ctxsieve.service import Service
from ctxsieve.transcript import Part
from ctxsieve_protocol.privacy import Refusal, ReplyParams, ReplyResult


def restore(service: Service, params: ReplyParams) -> ReplyResult:
    findings: list[Finding] = []
    refusals: list[Refusal] = []

    def change(call: Part) -> Part:
        restored = restore_call(service, params.session, call)
        findings.extend(restored.findings)
        if restored.refusal:
            refusals.append(Refusal(call_id=call.call_id, reason=restored.refusal))
        return restored.call

    reply = map_calls(params.format, params.reply, change)
    return ReplyResult(reply=reply, restored=service.guard.findings(findings), refusals=refusals)
