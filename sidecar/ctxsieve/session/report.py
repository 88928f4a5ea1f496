"""Says what a bundle did and cost, and writes it to the store with its ledger entry."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ctxsieve.cost.prices import MILLION
from ctxsieve.privacy.redact import Redactor
from ctxsieve.progress.watch import Watch
from ctxsieve.service import Service
from ctxsieve.session import alerts
from ctxsieve.session.budget import needs
from ctxsieve.session.compose import Policy
from ctxsieve.session.counted import recount
from ctxsieve.session.history import History
from ctxsieve.session.preamble import Preamble
from ctxsieve.session.records import Tally
from ctxsieve.session.sent import shown
from ctxsieve.session.state import Conversation
from ctxsieve.transcript import Transcript
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.context import BudgetReport, BundleParams, Cost, Need, Report, Tokens
from ctxsieve_protocol.ledger import LedgerEntry
from ctxsieve_protocol.privacy import Finding

_WARNINGS = 20  # of a long history seen for the first time, only the latest are raised


@dataclass(slots=True)
class Outcome:
    """What preparing a bundle found out."""

    incoming: Transcript
    redactor: Redactor
    preamble: Preamble
    policy: Policy
    model: str | None
    budget: int | None
    shared: int  # messages that the cache would hold without ctxsieve
    sent: int  # messages that the session had sent before
    warm: bool  # whether the cache holds the preamble
    changed: list[int] = field(default_factory=list)  # messages whose form was changed
    added_findings: Tally = field(default_factory=Counter)
    cacheable: bool = True  # whether the provider caches this request at all
    outgoing: Transcript = field(init=False)

    @property
    def cached(self) -> int:
        """Messages that the cache holds as they now go out."""
        return min([self.policy.cached, *self.changed[:1]])


def record(
    service: Service, conversation: Conversation, params: BundleParams, outcome: Outcome
) -> Report:
    history, summary, preamble = conversation.history, conversation.summary, outcome.preamble
    counted = conversation.counted
    recount(counted, history.entries, outcome.incoming.messages, service.counter)
    tokens, cost = _account(service, conversation, outcome)
    main = params.purpose == "main"
    rewritten = main and (
        summary.broken is not None or any(i < outcome.sent for i in outcome.changed)
    )
    fresh = sorted({*outcome.changed, *range(outcome.sent, len(history.entries))})
    new_findings = sum((r.findings for r in conversation.records[outcome.sent :]), Tally())
    new_preamble = summary.preamble != preamble.record.name
    new_findings += outcome.added_findings + (preamble.findings if new_preamble else Tally())
    entry = LedgerEntry(
        session=summary.name,
        sequence=summary.totals.requests + 1,
        time=time.time(),
        model=outcome.model and outcome.redactor.text(outcome.model).text,
        purpose=params.purpose,
        messages=len(history.entries),
        rewritten=rewritten,
        tokens=tokens,
        cost=cost,
        cuts=[cut for index in fresh for cut in counted[index].cuts],
        findings=_findings(new_findings),
        alerts=_alerts(conversation, outcome) if main else [],
    )
    sent: dict[str, Any]
    if main:
        head = history.entries[-1].name if history.entries else ""
        sent = {"head": head, "messages": fresh, "preamble": new_preamble and preamble.record.name}
        summary.requested, summary.preamble, summary.broken = entry.time, preamble.record.name, None
        summary.goal = service.store.fingerprint("goal", params.goal) if params.goal else ""
        summary.model = entry.model
    else:
        summary = conversation.summary = service.ledger.summary(conversation.keys) or summary
        sent = {
            "texts": shown([outcome.outgoing.preamble, *outcome.outgoing.messages]),
            "rules": outcome.redactor.version,
        }
    service.ledger.count(summary, entry)
    entry.alerts += alerts.on_spend(summary, service.workspace.settings().alerts.spend_limit)
    with service.store.transaction():
        service.ledger.put(conversation.keys, entry, sent)
        conversation.save(history=main)
    return Report(
        sequence=entry.sequence,
        model=entry.model,
        history="rewrite" if outcome.policy.rewrite else "frozen",
        rewritten=rewritten,
        tokens=tokens,
        cost=cost,
        budget=_budget(history, outcome, tokens.after),
        cuts=[cut for each in counted for cut in each.cuts],
        findings=_findings(preamble.findings + conversation.findings + outcome.added_findings),
        alerts=entry.alerts,
    )


def _account(
    service: Service, conversation: Conversation, outcome: Outcome
) -> tuple[Tokens, Cost | None]:
    counted = conversation.counted
    before, after = [each.before for each in counted], [each.after for each in counted]
    preamble, terms, history = outcome.preamble, outcome.policy.terms, conversation.history
    tokens = Tokens(
        before=preamble.before + sum(before),
        after=preamble.after + sum(after),
        estimated=service.counter.estimated(outcome.model) or not all(c.exact for c in counted),
    )

    def cost(sizes: Sequence[int], cached: int, first: int) -> float | None:
        total, held = first + sum(sizes), first * outcome.warm + sum(sizes[:cached])
        price = service.pricing.price(outcome.model, total)
        billed = terms.bill(held, total - held) if outcome.cacheable else total
        return price.input * billed / MILLION if price else None

    recalls = [step for step in history.steps if step.only_recalls]
    for step in recalls:
        before[step.start : step.end] = [0] * (step.end - step.start)
    plain = cost(before, outcome.shared, preamble.before)
    sieved = cost(after, outcome.cached, preamble.after)
    if plain is None or sieved is None:
        return tokens, None
    only_to_recall = bool(recalls) and recalls[-1].end == len(before)
    return tokens, Cost(before=0 if only_to_recall else plain, after=sieved)


def _alerts(conversation: Conversation, outcome: Outcome) -> list[Alert]:
    history, summary = conversation.history, conversation.summary
    news: list[Alert] = []
    if summary.broken is not None:
        message = (
            "Something that was already sent has become private. The history was redacted again, "
            "and signed reasoning behind the change was dropped."
        )
        news.append(Alert(code="history-redacted", message=message, index=summary.broken))
    unseen = conversation.records[outcome.sent : max(outcome.policy.sent, outcome.sent)]
    if any(record.findings for record in unseen):
        message = (
            "This history was not sent through ctxsieve before, and redaction has changed it. "
            "The provider may refuse its signed reasoning; a new conversation cures that."
        )
        news.append(Alert(code="unseen-history", message=message, index=outcome.sent))
    if history.failures:
        message = f"Shortening failed for {history.failures} results, which go out whole, redacted."
        news.append(Alert(code="compaction-failed", message=message))
        history.failures = 0
    standing = [Alert(code=c, message=m) for c, m in outcome.redactor.alerts]
    warnings = history.derived(Watch, steps_only=True).warnings[-_WARNINGS:]
    standing += (Alert(code=w.code, message=w.message, index=w.index) for w in warnings)
    return alerts.always(summary, news) + alerts.once(summary, standing)


def _budget(history: History, outcome: Outcome, tokens: int) -> BudgetReport | None:
    if outcome.budget is None:
        return None
    met = tokens <= outcome.budget
    taken = needs(history) + Counter({"system text and tools": outcome.preamble.size})
    scale = tokens / (taken.total() or 1)  # from estimated to counted tokens
    largest = [Need(what=what, tokens=round(size * scale)) for what, size in taken.most_common()]
    return BudgetReport(limit=outcome.budget, met=met, needs=[] if met else largest)


def _findings(findings: Tally) -> list[Finding]:
    return [
        Finding(kind=kind, placeholder=placeholder, source=source, count=count)
        for (kind, placeholder, source), count in findings.items()
    ]
