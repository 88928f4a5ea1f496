"""Which messages a request may change, under the provider's rules for reasoning.

These rules hold in every mode. A budget that would need more is reported as not met.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxsieve.providers.models import Binding
from ctxsieve.session.message import SessionMessage
from ctxsieve.session.state import SessionState
from ctxsieve.session.steps import Step
from ctxsieve.transcript import Kind, Role


@dataclass(frozen=True, slots=True)
class Editable:
    """All three are message indices."""

    rewrite_before: int  # messages before it may change though they were sent
    unsent_from: int  # and so may those from here on, which were not
    fold_before: int  # a step may be removed whole only if it ends by here

    def allows(self, index: int) -> bool:
        return not self.rewrite_before <= index < self.unsent_from

    def may_fold(self, step: Step) -> bool:
        span = range(step.start, step.end)
        return step.foldable and step.end <= self.fold_before and all(map(self.allows, span))


def editable(state: SessionState, binding: Binding, *, fixed: int, rewrite: bool) -> Editable:
    messages, end = state.messages, len(state.messages)
    if binding is Binding.NONE:
        return Editable(end if rewrite else 0, fixed, end)
    nothing, turn = Editable(0, fixed, 0), _turn_start(messages)
    if not rewrite:
        return nothing
    open_steps = [step for step in state.steps if step.start >= turn]
    if not open_steps:
        return Editable(end, fixed, end)
    if binding is Binding.TOOL_ROUND:
        # A note is a user message, so one behind the turn's newest thinking would begin a turn
        # that has none.
        thinking = [step for step in open_steps if _has_reasoning(state, step)]
        return Editable(end, fixed, (thinking or open_steps)[-1].start)
    # A pointer has to be reworded when what precedes it changes.
    if binding is Binding.TURN and not any(each.view.sources for each in messages[turn:fixed]):
        return Editable(turn, fixed, turn)
    return nothing


def drop_void_reasoning(state: SessionState, binding: Binding, changed: Sequence[int]) -> None:
    """Claude takes a history that lacks its oldest thinking, but none with a gap in between."""
    reasoned = [index for index in reversed(changed) if _is_reasoned(state.messages[index])]
    if binding is Binding.TOOL_ROUND and reasoned:
        state.drop_signed_reasoning(end=reasoned[0])
    behind = state.messages[changed[0] :] if changed else []
    if binding is Binding.PREFIX and any(map(_is_reasoned, behind)):
        state.drop_signed_reasoning()


def oldest_reasoning(state: SessionState, binding: Binding) -> int:
    """The first message that `drop_void_reasoning` could change."""
    if binding in (Binding.TOOL_ROUND, Binding.PREFIX):
        for index, message in enumerate(state.messages):
            pairs = zip(message.whole.parts, message.view.texts, strict=True)
            if any(part.signed and text is not None for part, text in pairs):
                return index
    return len(state.messages)


def _turn_start(messages: Sequence[SessionMessage]) -> int:
    """Where the user last spoke. Words beside a result do not end a tool round."""
    for index in reversed(range(len(messages))):
        whole = messages[index].whole
        spoke = whole.role is Role.USER and not any(part.call_id for part in whole.parts)
        if spoke and not (index and _is_user_message_with_results(messages[index - 1])):
            return index
    return 0


def _is_user_message_with_results(message: SessionMessage) -> bool:
    """Anthropic joins neighbouring user messages, so the next one stands beside these results."""
    return message.whole.role is Role.USER and bool(message.whole.of(Kind.RESULT))


def _has_reasoning(state: SessionState, step: Step) -> bool:
    return any(map(_is_reasoned, state.messages[step.start : step.end]))


def _is_reasoned(message: SessionMessage) -> bool:
    return any(part.signed and part.kind is Kind.REASONING for part in message.whole.parts)
