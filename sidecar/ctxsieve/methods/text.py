"""`text/…`: a single text, outside any session."""

from ctxsieve.cost.counting import Counter
from ctxsieve.cost.prices import Usage
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import Tokenizers
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.replies import Replies
from ctxsieve.privacy.restore import restore_text
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.context import CountParams, CountResult
from ctxsieve_protocol.privacy import RedactParams, RedactResult, RestoreParams, RestoreResult


def redact(guard: Guard, params: RedactParams) -> RedactResult:
    redacted = guard.redact(params.text)
    return RedactResult(text=redacted.text, findings=guard.findings(redacted.findings))


def restore(guard: Guard, replies: Replies, params: RestoreParams) -> RestoreResult:
    redactor = guard.snapshot()
    text, unknown = restore_text(redactor, params.text)
    if unknown:
        replies.relearn(redactor)
        text, unknown = restore_text(redactor, params.text)
    guard.memory.provenance.note_restored(params.text)
    return RestoreResult(text=text, unknown=unknown)


def count(
    guard: Guard,
    workspace: Workspace,
    pricing: Pricing,
    counter: Counter,
    tokenizers: Tokenizers,
    params: CountParams,
) -> CountResult:
    model = params.model or workspace.settings().model
    tokens = round(counter.count(params.text) * tokenizers.factor(model))
    price = pricing.price(model, tokens)
    if model and (not price or price.estimated_from):  # then it could be any text
        model = guard.snapshot().text(model).text
    return CountResult(
        tokens=tokens,
        estimated=counter.estimated(model, len(params.text)),
        model=model,
        cost=price.cost(Usage(input_tokens=tokens)) if price else None,
        estimated_from=price.estimated_from if price else None,
    )
