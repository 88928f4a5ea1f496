"""What each step would have cost, had the shortened history been sent in its place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ctxsieve.agents.logs.run import Run
from ctxsieve.audit.needs import Needs, full_text
from ctxsieve.audit.steps import Bill, BilledStep, Count, message_size
from ctxsieve.cost.prices import MILLION
from ctxsieve.transcript import Message, Role, Transcript

_RECALL_TOKENS = 2000  # an agent recalls the range it wants, not all of a huge result
_RECALL_CALL_TOKENS = 80


@dataclass(frozen=True, slots=True)
class Replayed:
    step: BilledStep
    tokens: float
    cost: float  # with the output, and with a recall where one was needed
    rewritten: bool = False
    needed: bool = False  # the reply took something from the history
    lacked: bool = False  # and some of that was no longer there
    reach: int = 0  # the oldest message that it took something from
    unlogged_output: float = 0  # its cost, which is in neither `cost` nor the step's


@dataclass(frozen=True, slots=True)
class _Sent:
    message: Message
    size: int
    text: str


def as_recorded(step: BilledStep) -> Replayed:
    return Replayed(step, step.prompt, step.cost)


def replayed(run: Run, bill: Bill, requests: Iterable[Transcript]) -> Iterator[Replayed]:
    """`requests` holds what would have been sent before each turn of the model.

    The figures start from the billed ones: what the log does not show stays as it was, and where
    the real cache lost some of the history, this one loses the same share.
    """
    roles = pairwise(message.role for message in run.messages)
    turns = [i for i, (was, now) in enumerate(roles, 1) if now is Role.ASSISTANT and was is not now]
    pending, sizes, needs = iter(requests), bill.sizes, Needs(run.messages)
    request = Transcript((), run.preamble)
    sent: list[_Sent] = []
    scale, taken, tokens = bill.scale, 0, 0.0
    fixed = bill.harness + scale * sizes[0]  # the harness's prompt, which is never shortened
    for step in bill.steps:
        while taken < len(turns) and turns[taken] <= step.reply:
            request, taken = next(pending), taken + 1
        since = run.messages[turns[taken - 1] if taken else 0 : step.reply]
        earlier, tokens_before = [each.size for each in sent], tokens
        shared = _update(sent, (*request.messages, *since), bill.count)
        removed = sizes[step.reply] - sizes[0] - sum(each.size for each in sent)
        tokens = max(step.prompt - scale * removed, min(fixed, step.prompt))
        cached = float(step.cached)
        if earlier and step.cached > fixed and step.before > fixed:
            held = (step.cached - fixed) / (step.before - fixed)  # of the history, as recorded
            if shared < len(earlier):
                held = min(held, sum(earlier[:shared]) / sum(earlier))
            cached = fixed + held * max(tokens_before - fixed, 0)
        cached = min(cached, tokens)
        cost = cached * step.read_rate + (tokens - cached) * step.fresh_rate + step.output_cost
        needed = needs.of(step.reply)
        holders = {need: needs.holder(need) for need in needed}
        lacking = [need for need in needed if not any(need in s.text for s in reversed(sent))]
        if lacking:  # one more round trip, which brings back the texts that held them
            texts = {needs.texts[holders[need]] for need in lacking}
            recalled = scale * sum(min(bill.count(text), _RECALL_TOKENS) for text in texts)
            cost += tokens * step.read_rate + recalled * step.fresh_rate
            cost += _RECALL_CALL_TOKENS * step.price.output / MILLION
        reach = min(holders.values(), default=step.reply)
        # Some logs note a reply's tokens before it has streamed.
        written = scale * (sizes[min(step.reply + 1, len(run.messages))] - sizes[step.reply])
        unlogged = max(written - step.request.usage.output_tokens, 0) * step.price.output / MILLION
        yield Replayed(
            step,
            tokens,
            cost,
            rewritten=shared < len(earlier),
            needed=bool(needed),
            lacked=bool(lacking),
            reach=reach,
            unlogged_output=0 if step.request.estimated else unlogged,
        )


def _update(sent: list[_Sent], messages: tuple[Message, ...], count: Count) -> int:
    """Make `sent` hold `messages`, and return how many of them it began with already."""
    shared = 0
    for old, new in zip(sent, messages, strict=False):
        if old.message is not new and old.message != new:
            break
        shared += 1
    sent[shared:] = [_Sent(m, message_size(m, count), full_text(m)) for m in messages[shared:]]
    return shared
