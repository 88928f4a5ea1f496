"""Decides when folding old steps is worth the cache that it breaks.

A stale token pays rent on every request, at the cache's read price. A rewrite pays once, to write
all that follows it into the cache again. Nobody knows how long a run will last, so the planner
rents until the rent has covered the rewrite. It also spends only what the session has saved, so
that a run which ends right after a rewrite still costs no more than it would have.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.session import folding
from ctxsieve.session.editable import Editable
from ctxsieve.session.state import SessionState
from ctxsieve.session.steps import Step, ToolUse
from ctxsieve.session.superseded import mark_superseded
from ctxsieve.text.size import estimate_tokens


@dataclass(frozen=True, slots=True)
class Stay:
    """How many steps each kind of text stays in context after it was last used."""

    any_result: int
    file_read: int
    answer: int  # what the model told the user, or a side agent the model
    central_file: int  # agents come back to a file that they changed, without reading it again
    note: int


WARM = Stay(any_result=4, file_read=25, answer=25, central_file=90, note=200)
# All that stays when the cache has expired is written into it again, at many times its rent.
# So what was only looked at stays half as long; what the agent is working on stays as ever.
COLD = replace(WARM, file_read=12, answer=12)

_HORIZON = 0.5  # a rewrite must repay itself within this share of the run so far
_LEAST_BATCH, _LEAST_DIGESTED = 1000, 120  # tokens


class _Candidate(NamedTuple):
    subject: Step | ToolUse | list[Step]  # to fold, to cut to a line, or to lose their note
    start: int  # the first message that changes
    gain: int  # tokens
    idle: int  # requests since it was last used


class Cache(NamedTuple):
    terms: CacheTerms
    held: int  # how many messages it holds
    oldest_reasoning: int  # a change behind this message changes it too


def plan_rewrite(
    state: SessionState, allowed: Editable, cache: Cache, credit: float, pinned: Collection[int]
) -> None:
    """Fold what has earned it. `credit` is the most that this may cost, in plain input tokens."""
    terms, cached = cache.terms, cache.held
    mark_superseded(state)
    candidates = _candidates(state, allowed, WARM if cached else COLD, pinned)
    held = [0, *accumulate(message.size for message in state.messages[:cached])]
    rent = gain = gain_in_cache = 0.0
    best, chosen = 0.0, 0
    for count, candidate in enumerate(reversed(candidates), 1):
        gain += candidate.gain
        rent += terms.read * candidate.gain * candidate.idle
        if candidate.start < cached:
            gain_in_cache += candidate.gain
        rewritten = (
            held[-1] - held[min(candidate.start, cached, cache.oldest_reasoning)] - gain_in_cache
        )
        price = (terms.write - terms.read) * rewritten
        affordable = price - terms.read * gain <= max(credit, 0)
        repaid = price <= terms.read * gain * len(state.steps) * _HORIZON
        if rent - price > best and affordable and repaid and gain >= _LEAST_BATCH:
            best, chosen = rent - price, count
    batch = candidates[len(candidates) - chosen :]
    subjects = [candidate.subject for candidate in batch]
    for use in (subject for subject in subjects if isinstance(subject, ToolUse)):
        folding.digest(state, use)
    folding.fold(state, (subject for subject in subjects if isinstance(subject, Step)))
    if ancient := [step for run in subjects if isinstance(run, list) for step in run]:
        folding.collapse(state, ancient)


def _candidates(
    state: SessionState, allowed: Editable, stay: Stay, pinned: Collection[int]
) -> list[_Candidate]:
    """Oldest first."""
    now = len(state.steps) - 1
    found = [
        _Candidate(
            run, run[0].start, state.messages[run[0].start].size, now - run[-1].number - stay.note
        )
        for run in folding.noted_runs(state, now - stay.note)
        if allowed.may_fold(run[-1])
    ]
    leaning: Counter[int] = Counter()  # tokens that pointers to each message save
    for step in reversed(state.steps):
        if folding.is_folded(state, step):
            continue
        span = range(step.start, step.end)
        whole = False
        if (
            step.foldable
            and allowed.allows(step.end - 1)
            and not (pinned and folding.is_pinned(state, step, pinned))
        ):
            stale = [use for use in step.tool_uses if _wanted_until(state, step, use, stay) < now]
            if len(stale) < len(step.tool_uses) or not allowed.may_fold(step):
                found += _results(state, step, stale, leaning)
            elif stale or step.number + stay.answer < now:
                size = sum(state.messages[index].size - leaning[index] for index in span)
                gain = size - folding.note_size(state, step)
                if whole := gain > 0:
                    idle = now - _last_used(state, step, stale)
                    found.append(_Candidate(step, step.start, gain, idle))
        if not whole:
            for view in (state.messages[index].view for index in span):
                for source in view.sources:
                    leaning[source] += sum(cut.tokens for cut in view.cuts) // len(view.sources)
    return sorted(found, key=lambda candidate: candidate.start)


def _results(
    state: SessionState, step: Step, stale: list[ToolUse], leaning: Counter[int]
) -> list[_Candidate]:
    """The stale results of a step that has to stay."""
    found = []
    for use in stale:
        index = use.answered_in or 0
        if state.messages[index].size > _LEAST_DIGESTED:
            gain = _digest_gain(state, use) - leaning[index]
            if gain > _LEAST_DIGESTED:
                idle = len(state.steps) - 1 - _last_used(state, step, [use])
                found.append(_Candidate(use, index, gain, idle))
    return found


def _digest_gain(state: SessionState, use: ToolUse) -> int:
    view = state.messages[use.answered_in or 0].view
    if use.gain is None or use.gain[0] is not view:
        size = estimate_tokens(folding.sent_result(state, use))
        use.gain = view, size - estimate_tokens(folding.digest_of(state, use))
    return use.gain[1]


def _last_used(state: SessionState, step: Step, tool_uses: list[ToolUse]) -> int:
    uses = (use.superseded or state.files.touched[name] for use in tool_uses for name in use.files)
    return max([step.number, *uses])


def _wanted_until(state: SessionState, step: Step, use: ToolUse, stay: Stay) -> int:
    """The last step at which the agent is likely to want this tool use in full."""
    if use is state.files.plan:
        return len(state.steps)
    if use.is_report:
        return step.number + stay.answer
    files = use.files if use.superseded is None else ()
    stays = (
        state.files.touched[name]
        + (stay.central_file if name in state.files.central else stay.file_read)
        for name in files
    )
    return max([step.number + stay.any_result, *stays])
