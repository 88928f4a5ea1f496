"""Fits a history into a budget: room goes to the newest step, then to what bears on the goal."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from ctxsieve.actions import Action, Verb
from ctxsieve.session import folding
from ctxsieve.session.editable import Editable
from ctxsieve.session.first_sight import fitted
from ctxsieve.session.state import SessionState
from ctxsieve.session.steps import Step, ToolUse
from ctxsieve.session.superseded import mark_superseded
from ctxsieve.text.retrieval import rank
from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Role

_PASSES = 5  # a pointer whose text was folded grows again, so one pass may not do
_LEAST_RESULT = 60  # tokens: a marker and a few lines
_LEAST_EXCERPT = 200
_RECALL_SHARE = 0.1  # of the limit, which recalled text may always take
_HEADING = 30
_RANKED_FRAGMENTS = 400


def fit(
    state: SessionState, limit: int, goal: str, allowed: Editable, pinned: Collection[int]
) -> None:
    """Get down to `limit` tokens, or near it, changing only what is allowed."""
    steps = [
        step
        for step in state.steps
        if any(map(allowed.allows, range(step.start, step.end)))
        and not folding.is_pinned(state, step, pinned)
    ]
    if state.size <= limit or not steps:
        return
    mark_superseded(state)
    relevance = _relevance(state, steps, goal)
    newest = state.steps[-1]
    steps.sort(key=lambda s: (s is newest, relevance[s.number], s.number), reverse=True)
    for attempt in range(_PASSES):
        before = state.views()
        _share_out(state, steps, relevance, limit - limit * attempt // 20, goal, allowed)
        folding.mend_pointers(state, before, goal)
        if state.size <= limit:
            return
    if newest in steps:
        _truncate_recalls(state, newest, limit, goal, allowed)


def _truncate_recalls(
    state: SessionState, step: Step, limit: int, goal: str, allowed: Editable
) -> None:
    """The model asked for this very text, so it is cut last, and a narrow recall never is."""
    recalls = [
        replace(use, action=Action(Verb.FETCH))  # to be cut as a document is
        for use in _answered(step, allowed)
        if use.action.verb is Verb.RECALL
    ]
    size = sum(estimate_tokens(folding.sent_result(state, use)) for use in recalls)
    room = max(size - (state.size - limit), int(limit * _RECALL_SHARE))
    _truncate_results(state, recalls, room, goal)


def _share_out(
    state: SessionState,
    steps: list[Step],
    relevance: Counter[int],
    limit: int,
    goal: str,
    allowed: Editable,
) -> None:
    def size(step: Step) -> int:
        return sum(message.size for message in state.messages[step.start : step.end])

    foldable = [s for s in steps if allowed.may_fold(s) and s is not state.steps[-1]]
    notes = {step.number: folding.note_size(state, step) + _HEADING // 2 for step in foldable}
    room = limit - state.size + sum(map(size, steps))
    for_notes = min(sum(notes.values()), max(room // 4, 2 * _HEADING))
    share = for_notes / (sum(notes.values()) or 1)
    spare = float(room - for_notes)
    leaving: list[Step] = []
    others_matter = any(relevance[number] > 0 for number in notes)
    for step in steps:
        quota = int(spare + share * notes.get(step.number, 0))
        if folding.is_folded(state, step):
            if step.number in notes:
                leaving.append(step)
            continue
        if size(step) > quota:
            results = sum(
                estimate_tokens(folding.sent_result(state, use)) for use in _cuttable(step, allowed)
            )
            # An excerpt takes only part of what is left, so that the next best gets some too.
            portion = quota * 2 // 3 if others_matter else quota
            for_results = portion - (size(step) - results)
            if step.number not in notes or (
                relevance[step.number] > 0 and for_results >= _LEAST_EXCERPT
            ):
                _truncate_results(state, _cuttable(step, allowed), for_results, goal)
            else:
                leaving.append(step)
                continue
        spare = quota - size(step)
        room -= size(step)
    _fold_within(state, leaving, notes, room)


def _fold_within(state: SessionState, steps: list[Step], notes: dict[int, int], room: int) -> None:
    """Keep notes on the first of `steps`, and leave the rest out where the room runs out."""
    noted = len(steps)
    while noted and room < sum(notes[step.number] for step in steps[:noted]) + 2 * _HEADING:
        noted = noted * 9 // 10
    if noted == len(steps):
        folding.fold(state, steps)
    else:
        folding.collapse(state, steps[noted:])
        folding.fold(state, steps[:noted])


def _cuttable(step: Step, allowed: Editable) -> list[ToolUse]:
    return [use for use in _answered(step, allowed) if use.action.verb is not Verb.RECALL]


def _answered(step: Step, allowed: Editable) -> list[ToolUse]:
    if step.complete and not step.foldable:
        return []
    return [
        use
        for use in step.tool_uses
        if use.answered_in is not None and allowed.allows(use.answered_in)
    ]


def _truncate_results(state: SessionState, tool_uses: list[ToolUse], room: int, goal: str) -> None:
    """Small results stay whole, and the large ones share what is left."""
    sized = [(estimate_tokens(folding.sent_result(state, use)), use) for use in tool_uses]
    for done, (size, use) in enumerate(sorted(sized, key=lambda pair: pair[0])):
        portion = max(room // (len(sized) - done), _LEAST_RESULT)
        text, _ = folding.result_of(state, use)
        if size > portion and (handle := state.keep(text, use.call)):
            short = fitted(text, use.action, handle, goal, portion)
            if short and estimate_tokens(short.text) < size:
                folding.replace_result(state, use, short.text, folding.OVER_BUDGET, handle)
                size = estimate_tokens(short.text)
        room -= size


def _relevance(state: SessionState, steps: Sequence[Step], goal: str) -> Counter[int]:
    """Up to 10 by step number. Coarse, so that the newer of two like steps wins."""
    texts = [
        "\n".join(
            part.text for message in state.messages[s.start : s.end] for part in message.whole.parts
        )
        for s in steps
    ]
    fragments = rank(goal, texts, _RANKED_FRAGMENTS)
    scores: Counter[int] = Counter()
    for fragment in reversed(fragments):
        scores[steps[fragment.index].number] = int(10 * fragment.score / (fragments[0].score or 1))
    for step in steps:
        if step.tool_uses and all(use.superseded for use in step.tool_uses):
            scores[step.number] = -1
    return scores


def needs(state: SessionState) -> Counter[str]:
    """What takes the room, in tokens."""
    taken: Counter[str] = Counter()
    for index, message in enumerate(state.messages):
        if message.whole.role is Role.SYSTEM:
            what = "system instructions"
        elif message.whole.role is Role.USER and not message.calls:
            what = "user messages"
        elif message.view.folded:
            what = "notes on folded steps"
        elif state.steps and index >= state.steps[-1].start:
            what = "the newest step"
        else:
            what = "earlier steps that may not change"
        taken[what] += message.size
    return +taken
