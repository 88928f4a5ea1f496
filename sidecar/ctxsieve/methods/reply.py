"""`reply/…`: what the provider sent back."""

from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.placeholders import Finding
from ctxsieve.privacy.replies import Replies
from ctxsieve.providers import map_calls
from ctxsieve.text import jsontext
from ctxsieve.transcript import Part
from ctxsieve_protocol.privacy import Refusal, ReplyParams, ReplyResult


def restore(replies: Replies, params: ReplyParams) -> ReplyResult:
    findings: list[Finding] = []
    refusals: list[Refusal] = []
    schemas = [jsontext.dumps(tool) for tool in params.tools]
    roles = replies.tools.of(params.session, schemas, params.roles)

    def change(call: Part) -> Part:
        restored = replies.restore(params.session, call, roles)
        findings.extend(restored.findings)
        if restored.refusal:
            refusals.append(Refusal(call_id=call.call_id, reason=restored.refusal))
        return restored.call

    reply = map_calls(params.format, params.reply, change)
    return ReplyResult(reply=reply, restored=Guard.findings(findings), refusals=refusals)
