"""All that may happen to a history between taking in a request and sending it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.providers.models import Binding
from ctxsieve.session import folding
from ctxsieve.session.budget import fit
from ctxsieve.session.editable import Editable, drop_void_reasoning, oldest_reasoning
from ctxsieve.session.planner import Cache, plan_rewrite
from ctxsieve.session.state import Prefix, SessionState

MARGIN = 0.85  # of a budget, since sizes are estimates
_RISKED = 0.015  # of the bill, so that a session that saved nothing can afford a first rewrite
_HEADROOM = 0.8  # a forced rewrite goes this far below, so that the next request needs none


@dataclass(frozen=True, slots=True)
class Policy:
    binding: Binding
    editable: Editable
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
    before, allowed, cached = state.views(), policy.editable, policy.prefix.cached
    if allowed.rewrite_before and state.size > policy.threshold:
        cache = Cache(policy.terms, cached, oldest_reasoning(state, policy.binding))
        plan_rewrite(state, allowed, cache, policy.credit, policy.pinned)
        folding.mend_pointers(state, before, policy.goal)
    if policy.budget and state.size > (limit := int(policy.budget * MARGIN * (1 - reserved))):
        if allowed.rewrite_before and cached:
            limit = int(limit * _HEADROOM)
        fit(state, limit, policy.goal or state.goal, allowed, policy.pinned)
    drop_void_reasoning(state, policy.binding, state.changed_since(before))


def reduce_to_note(state: SessionState, policy: Policy, note: str) -> None:
    """Leave out every step but the newest, with `note` in their place."""
    if not state.keep.can_recall:
        return
    old = [step for step in state.steps if not folding.is_pinned(state, step, policy.pinned)]
    if all(policy.editable.may_fold(step) for step in state.steps[:-1] if step.foldable):
        old = [step for step in old if step is not state.steps[-1]]
    # Else the newest step's reasoning is bound to the others, and goes with them.
    if old := [step for step in old if step.foldable]:
        before = state.views()
        folding.collapse(state, old, note)
        folding.mend_pointers(state, before, policy.goal)
        drop_void_reasoning(state, policy.binding, state.changed_since(before))


def credit_earned(state: SessionState, terms: CacheTerms, prefix: Prefix) -> float:
    """What this request saves, in plain input tokens."""
    held = sum(message.whole_size for message in state.messages[: prefix.shared])
    plain = terms.bill(held, state.whole_size - held)
    held = sum(message.size for message in state.messages[: prefix.cached])
    return plain * (1 + _RISKED) - terms.bill(held, state.size - held)


def room_in(state: SessionState, policy: Policy) -> int | None:
    """How many more tokens the budget allows."""
    return policy.budget and max(int(policy.budget * MARGIN) - state.size, 0)
