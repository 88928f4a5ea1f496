"""All that may happen to a history between taking in a request and sending it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.session import folding
from ctxsieve.session.budget import fit
from ctxsieve.session.planner import plan_rewrite
from ctxsieve.session.state import Prefix, SessionState

MARGIN = 0.85  # of a budget, since sizes are estimates
_RISKED = 0.015  # of the bill, so that a session that saved nothing can afford a first rewrite
_HEADROOM = 0.8  # a forced rewrite goes this far below, so that the next request needs none


@dataclass(frozen=True, slots=True)
class Policy:
    rewrite: bool
    prefix: Prefix
    goal: str | None = None
    terms: CacheTerms = field(default_factory=CacheTerms)
    credit: float = 0  # what the session has saved so far, in plain input tokens
    threshold: int = 0  # a smaller history is never folded unless the budget says so
    budget: int | None = None  # for the messages alone
    pinned: Collection[int] = ()


def compose(state: SessionState, policy: Policy, reserved: float = 0) -> None:
    """Fold and fit `state` in place, leaving a `reserved` share of the budget free."""
    if not state.keep.can_recall:
        return
    before = state.views()
    if policy.rewrite and state.size > policy.threshold:
        plan_rewrite(state, policy.terms, policy.prefix.cached, policy.credit, policy.pinned)
        folding.mend_pointers(state, before, policy.goal)
    if policy.budget and state.size > (limit := int(policy.budget * MARGIN * (1 - reserved))):
        if policy.rewrite and policy.prefix.cached:
            limit = int(limit * _HEADROOM)
        start = 0 if policy.rewrite else policy.prefix.fixed
        fit(state, limit, policy.goal or state.goal, start, policy.pinned)
    if changed := state.changed_since(before):
        state.drop_signed_reasoning(changed[0])


def reduce_to_note(state: SessionState, policy: Policy, note: str) -> None:
    """Leave out every step but the newest, with `note` in their place."""
    steps = state.steps[:-1] if state.keep.can_recall else []
    old = [s for s in steps if s.foldable and not folding.is_pinned(state, s, policy.pinned)]
    if old:
        before = state.views()
        folding.collapse(state, old, note)
        folding.mend_pointers(state, before, policy.goal)
        state.drop_signed_reasoning(old[0].start)


def credit_earned(state: SessionState, terms: CacheTerms, prefix: Prefix) -> float:
    """What this request saves, in plain input tokens."""
    held = sum(message.whole_size for message in state.messages[: prefix.shared])
    plain = terms.bill(held, state.whole_size - held)
    held = sum(message.size for message in state.messages[: prefix.cached])
    return plain * (1 + _RISKED) - terms.bill(held, state.size - held)


def room_in(state: SessionState, policy: Policy) -> int | None:
    """How many more tokens the budget allows."""
    return policy.budget and max(int(policy.budget * MARGIN) - state.size, 0)
