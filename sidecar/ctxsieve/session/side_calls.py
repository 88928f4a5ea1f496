"""Serves a call that resends a whole history to get one line: a status, a title or a recap.

The call goes out with the progress note in place of the history, and without the tools and the
long instructions, which one line does not need. It works on a scratch state, so the session's own
history and cache stay as they are.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ctxsieve.progress import Progress
from ctxsieve.session.digest import call_digest
from ctxsieve.session.plan import Plan
from ctxsieve.session.state import SessionState
from ctxsieve.session.view import Cut, SentView
from ctxsieve.text.markers import marker
from ctxsieve.text.size import estimate_tokens
from ctxsieve.transcript import Kind, Message, Part, Role

FROM_THE_NOTE = "history, for a one-line call"

_IDENTIFYING = 300  # characters; a subscription is only served to a client that names itself
_LATEST_CALLS = 3
_ANSWER_END = 500  # characters, where an answer asks its question


def question_in(messages: Sequence[Message]) -> str:
    """The words that end a request, unless those are a tool's or the model's."""
    last = next((each for each in reversed(messages) if each.role is not Role.SYSTEM), None)
    if last is None or last.role is not Role.USER or not last.parts:
        return ""
    return last.parts[-1].text if last.parts[-1].kind is Kind.TEXT else ""


def from_the_note(
    state: SessionState, plan: Plan, note_on: Callable[[Progress], str]
) -> Plan | None:
    """None where the history costs less, as a short one does that is in the cache."""
    wholes = [message.whole for message in state.messages]
    asking = max(index for index, whole in enumerate(wholes) if whole.role is Role.USER)
    history = [*wholes[:asking], wholes[asking].with_parts(wholes[asking].parts[:-1])]
    progress = Progress()
    for index, whole in enumerate(history):
        progress.add(index, whole, state.messages[index].calls)
    heading = marker("this note stands for the conversation so far", None)
    note = "\n".join(filter(None, (note_on(progress), _latest_calls(state))))
    texts = (heading, note, _end_of_answer(history), question_in(wholes))
    text = "\n\n".join(filter(None, texts))

    held = sum(message.size for message in state.messages[: plan.prefix.cached])
    held += state.preamble.size if plan.prefix.warm else 0
    whole_cost = plan.policy.terms.bill(held, state.preamble.size + state.size - held)
    if estimate_tokens(text) >= whole_cost:
        return None

    cut = Cut(FROM_THE_NOTE, state.size - estimate_tokens(text))
    for index, whole in enumerate(wholes):
        state.set_view(index, SentView((None,) * len(whole.parts), folded=True))
    state.set_view(asking, replace(state.messages[asking].view, before=text, cuts=(cut,)))
    billed = state.preamble.whole.parts
    state.preamble.set_view(SentView(tuple(p.text if _stays(p) else None for p in billed)))
    preamble = plan.outgoing.preamble
    outgoing = replace(
        plan.outgoing,
        messages=tuple(state.messages[asking].outgoing()),
        preamble=preamble.with_parts(filter(_stays, preamble.parts)),
    )
    return replace(plan, outgoing=outgoing, prefix=plan.prefix.changed_at([0]), changed=[asking])


def _stays(part: Part) -> bool:
    is_long = part.kind is Kind.TEXT and len(part.text) > _IDENTIFYING
    return part.kind is not Kind.TOOL and not is_long


def _latest_calls(state: SessionState) -> str:
    """Claude Code leaves out a call that is still running, so its step looks like an answer."""
    uses = [use for step in state.steps for use in step.tool_uses][-_LATEST_CALLS:]
    calls = "".join(f"\n- {call_digest(use.call, use.action)}" for use in uses)
    return f"Latest calls, the newest last:{calls}" if calls else ""


def _end_of_answer(history: Sequence[Message]) -> str:
    """The note has only the start of what the model last said."""
    last = next((each for each in reversed(history) if each.role is Role.ASSISTANT), None)
    if last is None or last.of(Kind.CALL) or len(last.text) < _ANSWER_END // 2:
        return ""
    return f"The last answer ended: …{last.text[-_ANSWER_END:]}"
