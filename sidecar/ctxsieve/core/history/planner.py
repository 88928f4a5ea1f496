"""Decides when folding old steps is worth the cache that it breaks.

A stale token pays rent on every request, at the cache's read price. A rewrite pays once, to write
all that follows it into the cache again. Nobody knows how long a run will last, so the planner
rents until the rent has covered the rewrite, which is never worse than twice the best choice.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate

from ctxsieve.core.actions import Verb
from ctxsieve.core.cost import CacheTerms
from ctxsieve.core.history import folding
from ctxsieve.core.history.history import History
from ctxsieve.core.history.steps import Exchange, Step
from ctxsieve.core.size import measure

RECENT_STEPS = 8  # these are never folded
WORKING_STEPS = 25  # a file named within so many steps keeps its text in context
LEAST_BATCH = 1000  # tokens
PATIENCE = 1.0


@dataclass(frozen=True, slots=True)
class _Candidate:
    step: Step
    exchange: Exchange | None  # None folds the whole step
    index: int  # the first message that changes
    gain: int  # tokens
    idle: int  # requests since it went stale


def plan_rewrite(history: History, terms: CacheTerms, cached: int, pinned: Collection[int]) -> None:
    """Fold what has earned it. The provider's cache holds the first `cached` messages."""
    candidates = _candidates(history, pinned)
    held = [0, *accumulate(entry.size for entry in history.entries[:cached])]
    rent = gain = gain_in_cache = 0.0
    best, chosen = 0.0, 0
    for count, candidate in enumerate(reversed(candidates), 1):
        gain += candidate.gain
        rent += terms.read * candidate.gain * candidate.idle
        gain_in_cache += candidate.gain * (candidate.index < cached)
        rewritten = held[-1] - held[min(candidate.index, cached)] - gain_in_cache
        surplus = rent - PATIENCE * (terms.write - terms.read) * rewritten
        if surplus > best and gain >= LEAST_BATCH:
            best, chosen = surplus, count
    batch = candidates[len(candidates) - chosen :]
    for candidate in batch:
        if candidate.exchange:
            folding.digest(history, candidate.exchange)
    folding.fold(history, (candidate.step for candidate in batch if not candidate.exchange))


def _candidates(history: History, pinned: Collection[int]) -> list[_Candidate]:
    """Oldest first."""
    now = len(history.steps) - 1
    found: list[_Candidate] = []
    leaning: Counter[int] = Counter()  # tokens that pointers to each message save
    for step in reversed(history.steps):
        if folding.is_folded(history, step):
            continue
        span = range(step.start, step.end)
        whole = False
        if step.exchanges and step.complete and not any(index in pinned for index in span):
            idle = [now - _stale_from(history, step, exchange) for exchange in step.exchanges]
            if min(idle) > 0:
                size = sum(history.entries[index].size - leaning[index] for index in span)
                gain = size - folding.note_size(history, step)
                if whole := gain > 0:
                    found.append(_Candidate(step, None, step.start, gain, min(idle)))
            else:
                found += _results(history, step, idle, leaning)
        if not whole:
            for form in (history.entries[index].form for index in span):
                for source in form.sources:
                    leaning[source] += sum(cut.tokens for cut in form.cuts) // len(form.sources)
    return sorted(found, key=lambda candidate: candidate.index)


def _results(
    history: History, step: Step, idle: list[int], leaning: Counter[int]
) -> list[_Candidate]:
    """The stale results of a step that has to stay."""
    found = []
    for exchange, requests in zip(step.exchanges, idle, strict=True):
        index = exchange.answered_in or 0
        if requests > 0 and history.entries[index].size > 200:
            size = measure(folding.sent_result(history, exchange)) - leaning[index]
            gain = size - measure(folding.digest_of(history, exchange)) - 25
            if gain > 100:
                found.append(_Candidate(step, exchange, index, gain, requests))
    return found


def _stale_from(history: History, step: Step, exchange: Exchange) -> int:
    """The last step at which the agent is likely to want this exchange in full."""
    recent = step.number + RECENT_STEPS
    if exchange.superseded is not None:
        return exchange.superseded
    if exchange.action.verb is Verb.PLAN:
        return recent
    named = (history.touched[name] + WORKING_STEPS for name in exchange.files)
    return max([recent, *named])
