"""Rewrites of a history. Each keeps calls paired with results and leaves a handle."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from ctxsieve.actions import file_name
from ctxsieve.session.digest import (
    DONE,
    answer_digest,
    call_digest,
    prose_digest,
    result_digest,
)
from ctxsieve.session.state import SessionState
from ctxsieve.session.steps import Step, ToolUse
from ctxsieve.session.view import Cut, SentView
from ctxsieve.text.figures import counted
from ctxsieve.text.markers import marker
from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Message, Part, Role

_NAMED_FILE = re.compile(r"(?:(?<=^- read )|(?<=^- wrote )|(?<=^- edited ))[^\s,]*/[^\s,]+", re.M)
_LONGEST_NOTE = 50  # steps
_WORTH_A_HANDLE = 1000  # characters; the note's own handle leads to the smaller results
FOLDED, COLLAPSED = "old step", "old step, without a note"
DIGESTED, OVER_BUDGET = "old result", "over budget"


def is_folded(state: SessionState, step: Step) -> bool:
    return state.messages[step.start].view.folded


def noted_runs(state: SessionState, before: int) -> list[list[Step]]:
    """The steps behind each note that ends before step number `before`."""
    runs: list[list[Step]] = []
    noted = False
    for step in state.steps if before > 0 else ():
        view = state.messages[step.start].view
        if view.cuts or not view.folded:
            if step.number >= before:
                break
            noted = view.folded and view.cuts[0].reason == FOLDED
            if noted:
                runs.append([])
        if noted:
            runs[-1].append(step)
    return [run for run in runs if run[-1].number < before]


def result_of(state: SessionState, use: ToolUse) -> tuple[str, bool]:
    """Its uncut text, and whether the harness flagged it as an error."""
    assert use.answered_in is not None
    parts = state.messages[use.answered_in].whole.of(Kind.RESULT)
    own = [part for part in parts if part.call_id == use.call.call_id]
    return "\n".join(part.text for part in own), any(part.failed for part in own)


def digest_of(state: SessionState, use: ToolUse) -> str:
    if use.digest is None:
        text, failed = result_of(state, use)
        shown = state.messages[use.answered_in or 0].whole.of(Kind.MEDIA)
        if not text and any(part.call_id == use.call.call_id for part in shown):
            text = "an image or document"
        is_report = use.is_report and not failed and text
        use.digest = answer_digest(text) if is_report else result_digest(use.action, text, failed)
    return use.digest


def note_on(state: SessionState, step: Step) -> str:
    """The lines that stand for a step once it is folded."""
    if step.note is None:
        prose = " ".join(message.text for message in _turn(state, step))
        said = prose_digest(prose) if step.tool_uses else answer_digest(prose)
        lines = [f"said: {said}"] if said else []
        for use in step.tool_uses:
            text, _ = result_of(state, use)
            digest = digest_of(state, use)
            worth_recalling = len(text) > _WORTH_A_HANDLE and digest != DONE
            handle = f" (recall {state.keep.handle(text)})" if worth_recalling else ""
            lines.append(f"{call_digest(use.call, use.action)} => {digest}{handle}")
        step.note = "\n".join(f"- {line}" for line in lines)
    return step.note


def note_size(state: SessionState, step: Step) -> int:
    if step.note_size is None:
        step.note_size = estimate_tokens(note_on(state, step))
    return step.note_size


def fold(state: SessionState, steps: Iterable[Step]) -> None:
    """Replace each run of neighbouring steps with one note."""
    runs = (
        run[i : i + _LONGEST_NOTE]
        for run in _runs(steps)
        for i in range(0, len(run), _LONGEST_NOTE)
    )
    for run in runs:
        handle = _keep_records(state, run)
        heading = marker(f"{_numbered(run)} folded", handle)
        notes = groupby(note_on(state, step) for step in run)
        repeats = ((note, len(list(same))) for note, same in notes)
        note = "\n".join(
            [heading, *(f"{n} ({times} times)" if times > 1 else n for n, times in repeats)]
        )
        _remove(state, run, _with_paths_once(note), FOLDED, handle)


def collapse(state: SessionState, steps: Sequence[Step], summary: str = "") -> None:
    """Replace the steps, and any notes on them, with one marker where the last of them stood."""
    steps = sorted(steps, key=lambda step: step.number)
    # In blocks, so that the next collapse of the same steps stores no second copy of them.
    blocks = [list(block) for _, block in groupby(steps, lambda s: s.number // _LONGEST_NOTE)]
    handles = [_keep_records(state, block) for block in blocks]
    contents = "\n".join(map(marker, map(_numbered, blocks), handles))
    handle = state.keep(contents, None) if len(blocks) > 1 else handles[0]
    *earlier, last = _runs(steps)
    where = ", here and between the messages above" if earlier else ""
    heading = marker(f"{counted(len(steps), 'earlier step')} left out{where}", handle)
    for run in earlier:
        _remove(state, run, "", COLLAPSED, handle)
    _remove(state, last, f"{heading}\n{summary}".rstrip(), COLLAPSED, handle)


def digest(state: SessionState, use: ToolUse) -> None:
    """Cut one result down to a line, while its step stays."""
    text, _ = result_of(state, use)
    handle = state.keep(text, use.call)
    line = f"{marker(DIGESTED + ' left out', handle)}\n{digest_of(state, use)}"
    replace_result(state, use, line, DIGESTED, handle)


def sent_result(state: SessionState, use: ToolUse) -> str:
    assert use.answered_in is not None
    sent = state.messages[use.answered_in].sent
    return sent.results().get(use.call.call_id, "") if sent else ""


def replace_result(
    state: SessionState, use: ToolUse, text: str, reason: str, handle: str | None
) -> None:
    assert use.answered_in is not None
    message = state.messages[use.answered_in]
    saved = estimate_tokens(sent_result(state, use)) - estimate_tokens(text)
    texts, new = list(message.view.texts), iter([text])
    for position, part in enumerate(message.whole.parts):
        if part.kind is Kind.RESULT and part.call_id == use.call.call_id:
            texts[position] = next(new, None)
    alone = len(message.whole.results()) == 1
    view = replace(
        message.view,
        texts=tuple(texts),
        cuts=(*message.view.cuts, Cut(reason, saved, handle)),
        sources=frozenset() if alone else message.view.sources,
    )
    state.set_view(use.answered_in, view)


def mend_pointers(state: SessionState, before: Sequence[SentView], goal: str | None) -> None:
    """Shorten again each result with pointers, once anything before it has changed.

    Not only its sources count: a pointer may name one as the second run of three.
    """
    changed = False
    for index, (message, old) in enumerate(zip(state.messages, before, strict=True)):
        view = message.view
        if view.sources and changed:
            fresh = state.shortened(index, goal)
            # Only results that still stand as first sent: a sibling may have been cut further.
            cut = tuple(cut for cut in view.cuts if cut.reason in (DIGESTED, OVER_BUDGET))
            texts = tuple(
                now if now is None or any(str(each.handle) in now for each in cut) else new
                for now, new in zip(view.texts, fresh.texts, strict=True)
            )
            cuts = fresh.cuts + cut
            state.set_view(index, replace(view, texts=texts, cuts=cuts, sources=fresh.sources))
        changed = changed or message.view.texts != old.texts


def is_pinned(state: SessionState, step: Step, pinned: Collection[int]) -> bool:
    """A pin does not bring back a step that is folded already."""
    return not is_folded(state, step) and any(step.start <= index < step.end for index in pinned)


def _with_paths_once(note: str) -> str:
    """A file that a note has just named in full goes by its last name."""
    latest: dict[str, str] = {}

    def shortened(found: re.Match[str]) -> str:
        name = file_name(found[0])
        repeated, latest[name] = latest.get(name) == found[0], found[0]
        return f"…/{name}" if repeated else found[0]

    return _NAMED_FILE.sub(shortened, note)


def _turn(state: SessionState, step: Step) -> list[Message]:
    messages = state.messages[step.start : step.end]
    return [message.whole for message in messages if message.whole.role is Role.ASSISTANT]


def _keep_records(state: SessionState, steps: Sequence[Step]) -> str | None:
    return state.keep("\n\n".join(_record(state, step) for step in steps), None)


def _record(state: SessionState, step: Step) -> str:
    """A step in full. Results have handles of their own, so that their calls still protect them."""

    def kept(what: str, text: str, call: Part | None = None) -> str:
        return marker(what, state.keep(text, call))

    lines = [f"## step {step.number + 1}"]
    for message in state.messages[step.start : step.end]:
        for part in message.whole.parts:
            if message.whole.role is Role.USER and not part.call_id:
                continue
            if part.kind is Kind.MEDIA:
                lines.append("(an image or document, which is not kept)")
            elif part.kind is Kind.RESULT and part.text:
                lines.append(kept("result", part.text, message.calls.get(part.call_id)))
            elif part.text:
                long = len(part.text) > _WORTH_A_HANDLE
                lines.append(
                    f"{part.tool} {kept(part.kind, part.text) if long else part.text}".lstrip()
                )
        lines += (marker(name, handle) for name, handle in message.view.quoted)
    return "\n".join(lines)


def _remove(
    state: SessionState, run: Sequence[Step], note: str, reason: str, handle: str | None
) -> None:
    start, end = run[0].start, run[-1].end
    calls = {use.call.call_id for step in run for use in step.tool_uses}
    for index in reversed(range(start, end)):
        message = state.messages[index]
        # What the user said beside a result stays.
        spoke = message.whole.role is Role.USER
        pairs = zip(message.whole.parts, message.view.texts, strict=True)
        texts = tuple(text if spoke and part.call_id not in calls else None for part, text in pairs)
        state.set_view(index, SentView(texts, quoted=message.view.quoted, folded=True))
    messages = state.messages[start:end]
    saved = sum(message.whole_size - message.size for message in messages) - estimate_tokens(note)
    cuts = (Cut(reason, saved, handle),)
    state.set_view(start, replace(messages[0].view, before=note, cuts=cuts))


def _runs(steps: Iterable[Step]) -> list[list[Step]]:
    runs: list[list[Step]] = []
    for step in sorted(steps, key=lambda step: step.number):
        if runs and runs[-1][-1].end == step.start:
            runs[-1].append(step)
        else:
            runs.append([step])
    return runs


def _numbered(steps: Sequence[Step]) -> str:
    first, last = min(s.number for s in steps) + 1, max(s.number for s in steps) + 1
    return f"step {first}" if first == last else f"steps {first}-{last}"
