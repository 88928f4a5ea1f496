"""`reply/…`: what the provider sent back."""

from ctxsieve.actions.in_text.style import Style
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.placeholders import Finding
from ctxsieve.privacy.replies import Replies
from ctxsieve.privacy.reply_text import ReplyText, TextRules
from ctxsieve.providers import map_calls
from ctxsieve.text import jsontext
from ctxsieve.transcript import Part
from ctxsieve_protocol.privacy import Refusal, ReplyParams, ReplyResult


def restore(replies: Replies, params: ReplyParams) -> ReplyResult:
    findings: list[Finding] = []
    refusals: list[Refusal] = []
    schemas = [jsontext.dumps(tool) for tool in params.tools]
    roles = replies.tools.of(params.session, schemas, params.roles)

    def judge(call: Part) -> tuple[Part, str | None]:
        restored = replies.restore(params.session, call, roles)
        findings.extend(restored.findings)
        if restored.refusal:
            refusals.append(Refusal(call_id=call.call_id, reason=restored.refusal))
        return restored.call, restored.refusal

    calls: list[Part] = []

    def change(call: Part) -> Part:
        calls.append(call)
        return judge(call)[0]

    reply = map_calls(params.format, params.reply, change)
    style = Style.TOOLS if calls or params.tools else replies.tools.style(params.session)
    rules = TextRules(style, replies.guard.snapshot().finder.aliases, judge)
    reply = map_calls(
        params.format, reply, lambda call: call, lambda text: ReplyText(rules).feed(text, True)
    )
    return ReplyResult(reply=reply, restored=Guard.findings(findings), refusals=refusals)
