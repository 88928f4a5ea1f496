"""What follows from the usage that a provider reports for a request."""

from ctxsieve.cost.names import at_tier
from ctxsieve.cost.prices import Usage
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import Tokenizers
from ctxsieve_protocol import ledger as wire


def with_usage(
    entry: wire.LedgerEntry, report: wire.UsageParams, pricing: Pricing
) -> wire.LedgerEntry:
    """The request, priced by the report."""
    tier, model = report.tier or entry.tier, report.model or entry.model
    entry = entry.model_copy(update={"usage": report.usage, "tier": tier, "metered": True})
    entry.spent = entry.estimated_from = None
    name, usage = model and at_tier(model, tier), _usage(report.usage)
    if (price := pricing.price(name, usage.prompt_tokens)) is None:
        return entry
    entry.spent, entry.estimated_from = price.cost(usage), price.estimated_from
    for iteration in report.iterations:
        usage = _usage(iteration.usage)
        own = pricing.price(iteration.model or name, usage.prompt_tokens)
        entry.spent += (own or price).cost(usage)
        entry.estimated_from = entry.estimated_from or (own.estimated_from if own else entry.model)
    return entry


def learn_tokenizer(
    tokenizers: Tokenizers, previous: wire.LedgerEntry, entry: wire.LedgerEntry
) -> None:
    """Only growth shows the tokenizer, since a provider adds text of its own to every prompt."""
    if not (previous.usage and entry.usage and entry.model) or previous.model != entry.model:
        return
    before, after = _usage(previous.usage), _usage(entry.usage)
    if before.prompt_tokens and not (entry.rewritten or before.web_searches or after.web_searches):
        counted = _counted(entry) - _counted(previous)
        billed = after.prompt_tokens - before.prompt_tokens
        tokenizers.learn(entry.model, counted, billed, before.output_tokens)


def _counted(entry: wire.LedgerEntry) -> float:
    return entry.tokens.after / entry.tokens.factor


def _usage(reported: wire.Usage) -> Usage:
    return Usage(**reported.model_dump(by_alias=False))
