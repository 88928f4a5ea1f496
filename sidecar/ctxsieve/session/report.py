"""Says what a bundle did and cost. It changes nothing."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from ctxsieve.cost.counting import LONGEST_COUNTED
from ctxsieve.cost.counting import Counter as TokenCounter
from ctxsieve.cost.names import at_tier
from ctxsieve.cost.prices import MILLION
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import Tokenizers, fixed_factor
from ctxsieve.progress.watch import Watch
from ctxsieve.session.budget import needs
from ctxsieve.session.forgone import shares_with_recall
from ctxsieve.session.message import FindingCounts, TokenCounts
from ctxsieve.session.plan import Plan
from ctxsieve.session.preamble import billed_size
from ctxsieve.session.state import SessionState
from ctxsieve.transcript import Kind
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.context import (
    BudgetReport,
    BundleParams,
    Cost,
    Cut,
    Forgone,
    Need,
    Report,
    Tokens,
)
from ctxsieve_protocol.ledger import LedgerEntry, Tier
from ctxsieve_protocol.privacy import Finding

_WARNINGS = 20  # of a long history seen for the first time, only the latest are raised


class Reporter:
    """Sizes are counted in o200k tokens, and scaled to the model's as they are reported."""

    def __init__(self, counter: TokenCounter, tokenizers: Tokenizers, pricing: Pricing) -> None:
        self.counter, self.tokenizers, self.pricing = counter, tokenizers, pricing
        self._schema_tokens = lru_cache(maxsize=2048)(counter.count)

    def entry(
        self, state: SessionState, plan: Plan, params: BundleParams, *, cacheable: bool
    ) -> LedgerEntry:
        """What is new in this request. Its alerts are raised when it is committed."""
        summary, sent, counts = state.summary, plan.prefix.sent, self._counts(state)
        preamble, factor = self._preamble(state, plan), self.tokenizers.factor(plan.model)
        cost = self._cost(state, plan, preamble, counts, factor, cacheable=cacheable)
        cuts = [cut for index in newly_sent(state, plan) for cut in counts[index].cuts]
        findings = sum((message.findings for message in state.messages[sent:]), FindingCounts())
        findings += plan.files.findings
        if summary.preamble != state.preamble.chain_hash:
            findings += plan.preamble_findings
        rewritten = summary.invalidated_from is not None or any(i < sent for i in plan.changed)
        return LedgerEntry(
            session=summary.name,
            sequence=summary.totals.requests + 1,
            time=time.time(),
            model=plan.model and plan.redactor.text(plan.model).text,
            purpose=params.purpose,
            messages=len(state.messages),
            rewritten=rewritten and not state.scratch,
            tokens=Tokens(
                before=round(factor * sum(each.before for each in (preamble, *counts))),
                after=round(factor * sum(each.after for each in (preamble, *counts))),
                factor=factor,
                estimated=self.counter.estimated(plan.model) or not _is_countable(state),
            ),
            cost=cost,
            tier=cast(Tier | None, plan.tier),
            metered=params.metered,
            estimated_from=cost.estimated_from if cost else None,
            cuts=_scaled(cuts, factor),
            findings=_listed(findings),
            alerts=[],
        )

    def report(self, state: SessionState, plan: Plan, entry: LedgerEntry) -> Report:
        """All that holds for the request, new or not."""
        counts = self._counts(state)
        counted = sum(each.after for each in (self._preamble(state, plan), *counts))
        return Report(
            sequence=entry.sequence,
            model=entry.model,
            history="rewrite" if plan.policy.editable.rewrite_before else "frozen",
            rewritten=entry.rewritten,
            tokens=entry.tokens,
            cost=entry.cost,
            budget=_budget(state, plan, round(counted * fixed_factor(plan.model))),
            cuts=_scaled([cut for each in counts for cut in each.cuts], entry.tokens.factor),
            findings=_listed(plan.preamble_findings + state.findings + plan.files.findings),
            alerts=entry.alerts,
            files=plan.files.report,
        )

    def forgone(
        self, state: SessionState, plan: Plan, entry: LedgerEntry, *, cacheable: bool
    ) -> Forgone | None:
        if state.keep.can_recall or state.scratch:
            return None
        counts, held, fresh = self._counts(state), 0.0, 0.0
        for index, share in shares_with_recall(state).items():
            extra = max(counts[index].after - share * counts[index].original, 0)
            if plan.prefix.warm and index < plan.prefix.cached:
                held += extra * entry.tokens.factor
            else:
                fresh += extra * entry.tokens.factor
        if not (tokens := round(held + fresh)):
            return None
        price = self.pricing.price(
            plan.model and at_tier(plan.model, plan.tier), entry.tokens.after
        )
        billed = plan.policy.terms.bill(round(held), round(fresh)) if cacheable else tokens
        return Forgone(tokens=tokens, cost=price.input * billed / MILLION if price else None)

    def _preamble(self, state: SessionState, plan: Plan) -> TokenCounts:
        counts = state.preamble.token_counts(0, self.counter.count)
        unbilled = sum(map(self._schema_tokens, plan.deferred))
        return counts._replace(
            before=max(counts.before - unbilled, 0) + plan.left_out,
            after=max(counts.after - unbilled, 0),
        )

    def _counts(self, state: SessionState) -> list[TokenCounts]:
        count = self.counter.count
        return [message.token_counts(i, count) for i, message in enumerate(state.messages)]

    def _cost(
        self,
        state: SessionState,
        plan: Plan,
        preamble: TokenCounts,
        counts: Sequence[TokenCounts],
        factor: float,
        *,
        cacheable: bool,
    ) -> Cost | None:
        model = plan.model and at_tier(plan.model, plan.tier)

        def dollars(first: int, sizes: Sequence[int], cached: int) -> float | None:
            total = first + sum(sizes)
            held = first + sum(sizes[:cached]) if plan.prefix.warm else 0
            price = self.pricing.price(model, round(total * factor))
            billed = plan.policy.terms.bill(held, total - held) if cacheable else total
            return price.input * billed * factor / MILLION if price else None

        before = [each.before for each in counts]
        recalls = [step for step in state.steps if step.only_recalls]
        for step in recalls:
            before[step.start : step.end] = [0] * (step.end - step.start)
        plain = dollars(preamble.before, before, plan.prefix.shared)
        sieved = dollars(preamble.after, [each.after for each in counts], plan.prefix.cached)
        if plain is None or sieved is None or not (price := self.pricing.price(model)):
            return None
        only_to_recall = bool(recalls) and recalls[-1].end == len(before)
        plain = 0 if only_to_recall else plain
        return Cost(before=plain, after=sieved, estimated_from=price.estimated_from)


def newly_sent(state: SessionState, plan: Plan) -> list[int]:
    return sorted({*plan.changed, *range(plan.prefix.sent, len(state.messages))})


def events(state: SessionState, plan: Plan) -> list[Alert]:
    """Alerts about this very request."""
    found: list[Alert] = []
    if (index := state.summary.invalidated_from) is not None:
        message = (
            "Something that was already sent has become private. The history was redacted again, "
            "and signed reasoning behind the change was dropped."
        )
        found.append(Alert(code="history-redacted", message=message, index=index))
    if any(unseen.findings for unseen in state.messages[plan.prefix.sent : plan.prefix.fixed]):
        message = (
            "This history was not sent through ctxsieve before, and redaction has changed it. "
            "The provider may refuse its signed reasoning; a new conversation cures that."
        )
        found.append(Alert(code="unseen-history", message=message, index=plan.prefix.sent))
    if state.failures:
        message = f"Shortening failed for {state.failures} results, which go out whole, redacted."
        found.append(Alert(code="compaction-failed", message=message))
    return found


def conditions(state: SessionState, plan: Plan) -> list[Alert]:
    """Alerts that hold over many requests."""
    warnings = state.derived(Watch, steps_only=True).warnings[-_WARNINGS:]
    return [
        *(Alert(code=code, message=message) for code, message in plan.redactor.alerts),
        *(Alert(code=each.code, message=each.message, index=each.index) for each in warnings),
    ]


def _is_countable(state: SessionState) -> bool:
    parts = (part for each in state.messages for part in (each.original or each.whole).parts)
    return not any(p.signed or p.kind is Kind.MEDIA or len(p.text) > LONGEST_COUNTED for p in parts)


def _scaled(cuts: list[Cut], factor: float) -> list[Cut]:
    if factor == 1:
        return cuts
    return [cut.model_copy(update={"tokens": round(cut.tokens * factor)}) for cut in cuts]


def _budget(state: SessionState, plan: Plan, tokens: int) -> BudgetReport | None:
    if (limit := plan.budget) is None:
        return None
    met = tokens <= limit
    taken = needs(state) + Counter(
        {"system text and tools": billed_size(state.preamble.size, plan.deferred)}
    )
    scale = tokens / (taken.total() or 1)  # from estimated to counted tokens
    largest = [Need(what=what, tokens=round(size * scale)) for what, size in taken.most_common()]
    return BudgetReport(limit=limit, met=met, needs=[] if met else largest)


def _listed(findings: FindingCounts) -> list[Finding]:
    return [
        Finding(kind=kind, placeholder=placeholder, source=source, count=count)
        for (kind, placeholder, source), count in findings.items()
    ]
