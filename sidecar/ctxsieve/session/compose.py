"""All that may happen to a history between taking in a request and sending it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.session import folding
from ctxsieve.session.budget import fit
from ctxsieve.session.history import History
from ctxsieve.session.planner import plan_rewrite

_MARGIN = 0.85  # of a budget, since sizes are estimates
_RISKED = 0.015  # of the bill, so that a session that saved nothing can afford a first rewrite
_HEADROOM = 0.8  # a forced rewrite goes this far below, so that the next request needs none


@dataclass(frozen=True, slots=True)
class Policy:
    rewrite: bool
    sent: int  # messages that were sent before, and so stay as they are when frozen
    cached: int  # those of them that the provider's cache still holds
    goal: str | None = None
    terms: CacheTerms = field(default_factory=CacheTerms)
    credit: float = 0  # what the session has saved so far, in plain input tokens
    threshold: int = 0  # a smaller history is never folded unless the budget says so
    budget: int | None = None  # for the messages alone
    pinned: Collection[int] = ()


def compose(history: History, policy: Policy, reserved: float = 0) -> None:
    """Fold and fit `history` in place, leaving a `reserved` share of the budget free."""
    if history.keep.handle("") is None:
        return
    before = history.forms()
    if policy.rewrite and history.size > policy.threshold:
        plan_rewrite(history, policy.terms, policy.cached, policy.credit, policy.pinned)
        folding.mend_pointers(history, before, policy.goal)
    if policy.budget and history.size > (limit := int(policy.budget * _MARGIN * (1 - reserved))):
        if policy.rewrite and policy.cached:
            limit = int(limit * _HEADROOM)
        start = 0 if policy.rewrite else policy.sent
        fit(history, limit, policy.goal or history.goal, start, policy.pinned)
    if changed := history.changed_since(before):
        folding.drop_signed_reasoning(history, changed[0])


def reduce_to_note(history: History, policy: Policy, note: str) -> None:
    """Leave out every step but the newest, with `note` in their place."""
    steps = history.steps[:-1] if history.keep.handle("") else []
    old = [s for s in steps if s.foldable and not folding.is_pinned(history, s, policy.pinned)]
    if old:
        before = history.forms()
        folding.collapse(history, old, note)
        folding.mend_pointers(history, before, policy.goal)
        folding.drop_signed_reasoning(history, old[0].start)


def credit_earned(history: History, terms: CacheTerms, shared: int, cached: int) -> float:
    """What this request saves. The cache holds `cached` of its messages, or `shared` uncut."""
    held = sum(entry.whole_size for entry in history.entries[:shared])
    plain = terms.bill(held, history.whole_size - held)
    held = sum(entry.size for entry in history.entries[:cached])
    return plain * (1 + _RISKED) - terms.bill(held, history.size - held)


def room_in(history: History, policy: Policy) -> int | None:
    """How many more tokens the budget allows."""
    return policy.budget and max(int(policy.budget * _MARGIN) - history.size, 0)
