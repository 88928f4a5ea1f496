"""Fits a history into a budget: room goes to the newest step, then to what bears on the goal."""

from collections import Counter
from collections.abc import Collection, Sequence

from ctxsieve.actions import Verb
from ctxsieve.session import folding
from ctxsieve.session.first_sight import fitted
from ctxsieve.session.history import History
from ctxsieve.session.steps import Step, ToolUse
from ctxsieve.session.superseded import mark_superseded
from ctxsieve.text.retrieval import rank
from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Role

_PASSES = 5  # a pointer whose text was folded grows again, so one pass may not do
_LEAST_RESULT = 60  # tokens: a marker and a few lines
_LEAST_EXCERPT = 200
_HEADING = 30
_RANKED_FRAGMENTS = 400


def fit(history: History, limit: int, goal: str, start: int, pinned: Collection[int]) -> None:
    """Get down to `limit` tokens, or near it, changing no message before `start`."""
    steps = [
        step
        for step in history.steps
        if step.end > start and not folding.is_pinned(history, step, pinned)
    ]
    if history.size <= limit or not steps:
        return
    mark_superseded(history)
    relevance = _relevance(history, steps, goal)
    newest = history.steps[-1]
    steps.sort(key=lambda s: (s is newest, relevance[s.number], s.number), reverse=True)
    for attempt in range(_PASSES):
        before = history.forms()
        _share_out(history, steps, relevance, limit - limit * attempt // 20, goal, start)
        folding.mend_pointers(history, before, goal)
        if history.size <= limit:
            return


def _share_out(
    history: History, steps: list[Step], relevance: Counter[int], limit: int, goal: str, start: int
) -> None:
    def size(step: Step) -> int:
        return sum(entry.size for entry in history.entries[step.start : step.end])

    foldable = [s for s in steps if s.start >= start and s.foldable and s is not history.steps[-1]]
    notes = {step.number: folding.note_size(history, step) + _HEADING // 2 for step in foldable}
    room = limit - history.size + sum(map(size, steps))
    for_notes = min(sum(notes.values()), max(room // 4, 2 * _HEADING))
    share = for_notes / (sum(notes.values()) or 1)
    spare = float(room - for_notes)
    leaving: list[Step] = []
    others_matter = any(relevance[number] > 0 for number in notes)
    for step in steps:
        allowed = int(spare + share * notes.get(step.number, 0))
        if folding.is_folded(history, step):
            leaving += [step] * (step.number in notes)
            continue
        if size(step) > allowed:
            results = sum(
                estimate_tokens(folding.sent_result(history, e)) for e in _cuttable(step, start)
            )
            # An excerpt takes only part of what is left, so that the next best gets some too.
            portion = allowed * 2 // 3 if others_matter else allowed
            for_results = portion - (size(step) - results)
            if step.number not in notes or (
                relevance[step.number] > 0 and for_results >= _LEAST_EXCERPT
            ):
                _squeeze(history, _cuttable(step, start), for_results, goal)
            else:
                leaving.append(step)
                continue
        spare = allowed - size(step)
        room -= size(step)
    _fold_within(history, leaving, notes, room)


def _fold_within(history: History, steps: list[Step], notes: dict[int, int], room: int) -> None:
    """Keep notes on the first of `steps`, and leave the rest out where the room runs out."""
    noted = len(steps)
    while noted and room < sum(notes[step.number] for step in steps[:noted]) + 2 * _HEADING:
        noted = noted * 9 // 10
    if noted == len(steps):
        folding.fold(history, steps)
    else:
        folding.collapse(history, steps[noted:])
        folding.fold(history, steps[:noted])


def _cuttable(step: Step, start: int) -> list[ToolUse]:
    if step.complete and not step.foldable:
        return []
    answered = (e for e in step.tool_uses if e.answered_in is not None and e.answered_in >= start)
    return [use for use in answered if use.action.verb is not Verb.RECALL]


def _squeeze(history: History, tool_uses: list[ToolUse], room: int, goal: str) -> None:
    """Small results stay whole, and the large ones share what is left."""
    sized = [(estimate_tokens(folding.sent_result(history, use)), use) for use in tool_uses]
    for done, (size, use) in enumerate(sorted(sized, key=lambda pair: pair[0])):
        portion = max(room // (len(sized) - done), _LEAST_RESULT)
        text, _ = folding.result_of(history, use)
        if size > portion and (handle := history.keep(text, use.call)):
            short = fitted(text, use.action, handle, goal, portion)
            if short and estimate_tokens(short.text) < size:
                folding.replace_result(history, use, short.text, folding.OVER_BUDGET, handle)
                size = estimate_tokens(short.text)
        room -= size


def _relevance(history: History, steps: Sequence[Step], goal: str) -> Counter[int]:
    """Up to 10 by step number. Coarse, so that the newer of two like steps wins."""
    texts = [
        "\n".join(
            part.text for entry in history.entries[s.start : s.end] for part in entry.whole.parts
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


def needs(history: History) -> Counter[str]:
    """What takes the room, in tokens."""
    taken: Counter[str] = Counter()
    for index, entry in enumerate(history.entries):
        if entry.whole.role is Role.SYSTEM:
            what = "system instructions"
        elif entry.whole.role is Role.USER and not history.calls_of(index):
            what = "user messages"
        elif entry.form.folded:
            what = "notes on folded steps"
        elif history.steps and index >= history.steps[-1].start:
            what = "the newest step"
        else:
            what = "earlier steps that may not change"
        taken[what] += entry.size
    return +taken
