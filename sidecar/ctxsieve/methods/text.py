"""`text/…`: a single text, outside any session."""

from ctxsieve.cost.prices import Usage
from ctxsieve.privacy.replies import relearn
from ctxsieve.privacy.restore import restore_text
from ctxsieve.service import Service
from ctxsieve_protocol.context import CountParams, CountResult
from ctxsieve_protocol.privacy import RedactParams, RedactResult, RestoreParams, RestoreResult


def redact(service: Service, params: RedactParams) -> RedactResult:
    redacted = service.guard.redactor().text(params.text)
    return RedactResult(text=redacted.text, findings=service.guard.findings(redacted.findings))


def restore(service: Service, params: RestoreParams) -> RestoreResult:
    redactor = service.guard.redactor()
    text, unknown = restore_text(redactor, params.text)
    if unknown:
        relearn(service, redactor)
        text, unknown = restore_text(redactor, params.text)
    return RestoreResult(text=text, unknown=unknown)


def count(service: Service, params: CountParams) -> CountResult:
    model = params.model or service.workspace.settings().model
    tokens = service.counter.count(params.text)
    price = service.pricing.price(model, tokens)
    if model and not price:  # then it could be any text
        model = service.guard.redactor().text(model).text
    return CountResult(
        tokens=tokens,
        estimated=service.counter.estimated(model, len(params.text)),
        model=model,
        cost=price.cost(Usage(input_tokens=tokens)) if price else None,
    )
