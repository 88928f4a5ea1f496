"""What a bundle adds to a history: memory at its start, and old fragments at its end."""

from dataclasses import replace

from ctxsieve.session.state import SessionState
from ctxsieve.text.markers import marker
from ctxsieve.text.retrieval import rank
from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Role

_FRAGMENTS, _FRAGMENT_TOKENS, _MARKER_TOKENS = 4, 1000, 35


def open_with(state: SessionState, text: str) -> None:
    """After the system messages, which are the more stable."""
    spoken = (i for i, message in enumerate(state.messages) if message.whole.role is Role.USER)
    index = next(spoken, None)
    if text and index is not None and not state.messages[index].whole.of(Kind.RESULT):
        state.set_view(index, replace(state.messages[index].view, before=text))


def can_add(state: SessionState) -> bool:
    """Nothing may stand between a call and its result, or after the start of a reply."""
    if not state.messages or state.messages[-1].whole.role is Role.ASSISTANT:
        return False
    return not state.steps or state.steps[-1].complete


def add_fragments(state: SessionState, goal: str, room: int | None) -> None:
    """What bears on `goal` among the results that are no longer in context whole."""
    cut = [
        (part, message.calls.get(part.call_id))
        for message in state.messages
        if any(cut.handle for cut in message.view.cuts) or message.view.folded
        for part in message.whole.of(Kind.RESULT)
    ]
    fragments = rank(goal, [part.text for part, _ in cut], 3 * _FRAGMENTS) if cut else []
    if not fragments:
        return
    views = (message.view for message in state.messages)
    context = "\n".join(text for view in views for text in (*view.texts, view.after) if text)
    room = _FRAGMENT_TOKENS if room is None else min(room, _FRAGMENT_TOKENS)
    chosen = 0
    for fragment in fragments:
        size = estimate_tokens(fragment.text) + _MARKER_TOKENS
        if fragment.score < fragments[0].score / 2 or fragment.text in context or size > room:
            continue
        part, call = cut[fragment.index]
        handle = state.keep.always(part.text, call)
        where = f"lines {fragment.start}-{fragment.end} of an earlier result bear on the goal"
        add_after(state, "result", f"{marker(where, handle)}\n{fragment.text}", handle)
        room, chosen = room - size, chosen + 1
        if chosen == _FRAGMENTS:
            return


def add_after(state: SessionState, name: str, text: str, handle: str) -> None:
    """Quote a kept text at the very end, where it leaves the cached prefix whole."""
    view = state.messages[-1].view
    after = "\n\n".join(filter(None, (view.after, text)))
    quoted = (*view.quoted, (name, handle))
    state.set_view(len(state.messages) - 1, replace(view, after=after, quoted=quoted))
