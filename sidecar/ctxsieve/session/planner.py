"""Decides when folding old steps is worth the cache that it breaks.

A stale token pays rent on every request, at the cache's read price. A rewrite pays once, to write
all that follows it into the cache again. Nobody knows how long a run will last, so the planner
rents until the rent has covered the rewrite. It also spends only what the session has saved, so
that a run which ends right after a rewrite still costs no more than it would have.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.session import folding
from ctxsieve.session.history import History
from ctxsieve.session.steps import Step, ToolUse
from ctxsieve.session.superseded import mark_superseded
from ctxsieve.text.size import estimate_tokens

# How many steps each kind of text stays in context after it was last used.
ANY_RESULT = 4
FILE_READ = 25
ANSWER = 25  # what the model told the user
CENTRAL_FILE = 90  # agents come back to a file that they changed, without reading it again
NOTE = 200

_HORIZON = 0.5  # a rewrite must repay itself within this share of the run so far
_LEAST_BATCH, _LEAST_DIGESTED = 1000, 120  # tokens


@dataclass(frozen=True, slots=True)
class _Candidate:
    subject: Step | ToolUse | list[Step]  # to fold, to cut to a line, or to lose their note
    index: int  # the first message that changes
    gain: int  # tokens
    idle: int  # requests since it was last used


def plan_rewrite(
    history: History, terms: CacheTerms, cached: int, credit: float, pinned: Collection[int]
) -> None:
    """Fold what has earned it. The provider's cache holds the first `cached` messages.

    `credit` is the most that the rewrite may cost, in plain input tokens.
    """
    mark_superseded(history)
    candidates = _candidates(history, pinned)
    held = [0, *accumulate(entry.size for entry in history.entries[:cached])]
    rent = gain = gain_in_cache = 0.0
    best, chosen = 0.0, 0
    for count, candidate in enumerate(reversed(candidates), 1):
        gain += candidate.gain
        rent += terms.read * candidate.gain * candidate.idle
        gain_in_cache += candidate.gain * (candidate.index < cached)
        rewritten = held[-1] - held[min(candidate.index, cached)] - gain_in_cache
        price = (terms.write - terms.read) * rewritten
        affordable = price - terms.read * gain <= max(credit, 0)
        repaid = price <= terms.read * gain * len(history.steps) * _HORIZON
        if rent - price > best and affordable and repaid and gain >= _LEAST_BATCH:
            best, chosen = rent - price, count
    batch = candidates[len(candidates) - chosen :]
    subjects = [candidate.subject for candidate in batch]
    for use in (subject for subject in subjects if isinstance(subject, ToolUse)):
        folding.digest(history, use)
    folding.fold(history, (subject for subject in subjects if isinstance(subject, Step)))
    if ancient := [step for run in subjects if isinstance(run, list) for step in run]:
        folding.collapse(history, ancient)


def _candidates(history: History, pinned: Collection[int]) -> list[_Candidate]:
    """Oldest first."""
    now = len(history.steps) - 1
    found = [
        _Candidate(
            run, run[0].start, history.entries[run[0].start].size, now - run[-1].number - NOTE
        )
        for run in folding.noted_runs(history, now - NOTE)
    ]
    leaning: Counter[int] = Counter()  # tokens that pointers to each message save
    for step in reversed(history.steps):
        if folding.is_folded(history, step):
            continue
        span = range(step.start, step.end)
        whole = False
        if step.foldable and not (pinned and folding.is_pinned(history, step, pinned)):
            stale = [e for e in step.tool_uses if _wanted_until(history, step, e) < now]
            if len(stale) < len(step.tool_uses):
                found += _results(history, step, stale, leaning)
            elif stale or step.number + ANSWER < now:
                size = sum(history.entries[index].size - leaning[index] for index in span)
                gain = size - folding.note_size(history, step)
                if whole := gain > 0:
                    idle = now - _last_used(history, step, stale)
                    found.append(_Candidate(step, step.start, gain, idle))
        if not whole:
            for form in (history.entries[index].form for index in span):
                for source in form.sources:
                    leaning[source] += sum(cut.tokens for cut in form.cuts) // len(form.sources)
    return sorted(found, key=lambda candidate: candidate.index)


def _results(
    history: History, step: Step, stale: list[ToolUse], leaning: Counter[int]
) -> list[_Candidate]:
    """The stale results of a step that has to stay."""
    found = []
    for use in stale:
        index = use.answered_in or 0
        if history.entries[index].size > _LEAST_DIGESTED:
            gain = _digest_gain(history, use) - leaning[index]
            if gain > _LEAST_DIGESTED:
                idle = len(history.steps) - 1 - _last_used(history, step, [use])
                found.append(_Candidate(use, index, gain, idle))
    return found


def _digest_gain(history: History, use: ToolUse) -> int:
    form = history.entries[use.answered_in or 0].form
    if use.gain is None or use.gain[0] is not form:
        size = estimate_tokens(folding.sent_result(history, use))
        use.gain = form, size - estimate_tokens(folding.digest_of(history, use))
    return use.gain[1]


def _last_used(history: History, step: Step, tool_uses: list[ToolUse]) -> int:
    uses = (e.superseded or history.touched[name] for e in tool_uses for name in e.files)
    return max([step.number, *uses])


def _wanted_until(history: History, step: Step, use: ToolUse) -> int:
    """The last step at which the agent is likely to want this exchange in full."""
    files = use.files if use.superseded is None else ()
    stays = (
        history.touched[name] + (CENTRAL_FILE if name in history.central else FILE_READ)
        for name in files
    )
    return max([step.number + ANY_RESULT, *stays])
