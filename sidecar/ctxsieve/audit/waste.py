"""Steps that cost far more than they had to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ctxsieve.agents.logs.run import Run
from ctxsieve.agents.registry import asks_for_one_line
from ctxsieve.audit.steps import BilledStep
from ctxsieve.reading import is_prompt
from ctxsieve.session.side_calls import question_in
from ctxsieve.transcript import Kind, Message, Role

FIVE_MINUTES, HOUR = 300, 3600
# Caches keep whole blocks only, so a little of each prompt is always missed.
_LEAST_LOST_TOKENS, _LEAST_LOST_SHARE = 2000, 0.1
_LONG_PROMPT, _ONE_LINE = 20_000, 200  # tokens, characters
_ASKS_FOR_A_LABEL = re.compile(
    r"\b(?:title|name) (?:for|of) (?:this|the) (?:conversation|session|chat|thread)"
    r"|\b(?:short|brief|concise|one-line) (?:title|status)|\bstatus line\b"
    r"|\b(?:latest|most recent) action\b",
    re.I,
)
_LOADS_TOOLS = re.compile(r"tool_?search", re.I)


@dataclass(frozen=True, slots=True)
class CacheBreak:
    step: BilledStep
    cause: str
    lost: int  # tokens that were paid for again
    pause: float = 0  # seconds since the request before it

    @property
    def cost(self) -> float:
        """Beyond that of a cache hit."""
        return self.lost * (self.step.fresh_rate - self.step.read_rate)


def cache_breaks(run: Run, steps: Sequence[BilledStep]) -> Iterator[CacheBreak]:
    """Only reported usage can show one."""
    if not any(step.cached for step in steps):
        return
    if run.compacted and not steps[0].before:
        yield CacheBreak(steps[0], "compaction", steps[0].prompt - steps[0].cached)
    # Where no write is ever billed, the cache is automatic, and a hit is not promised.
    automatic = not any(step.request.usage.cache_write_tokens for step in steps)
    lifetime, turn = FIVE_MINUTES, steps[0]
    for earlier, step in pairwise(steps):
        then, now = earlier.request, step.request
        if then.usage.cache_write_tokens:
            lifetime = HOUR if then.usage.cache_write_hour_tokens else FIVE_MINUTES
        between = run.messages[earlier.reply : step.reply]
        prompted = any(map(is_prompt, between))
        lost = min(step.before, step.prompt) - step.cached
        if lost >= max(_LEAST_LOST_TOKENS, _LEAST_LOST_SHARE * step.prompt) and not now.estimated:
            pause = now.time - then.time if then.time and now.time else 0
            thought = any(m.of(Kind.REASONING) for m in run.messages[turn.reply : step.reply])
            shrank = step.prompt < step.before
            spoke = any(message.role is Role.USER for message in between)
            causes = {  # the first that holds
                "model-changed": then.model != now.model,
                "expired": pause > lifetime,
                "rewritten": now.rewritten,
                "tools-changed": _loaded_tools(between),
                # Providers drop a turn's reasoning once the user speaks again.
                "reasoning-dropped": prompted
                and thought
                and (shrank or step.cached >= turn.cached > 0),
                "history-changed": shrank,
                "provider-miss": automatic,
                # The cache held nothing of the conversation, so what stands before it has changed.
                "opening-changed": step.cached < steps[0].prompt and (spoke or step.cached > 0),
            }
            cause = next((cause for cause, holds in causes.items() if holds), "unknown")
            yield CacheBreak(step, cause, lost, pause)
        turn = step if prompted else turn


def _loaded_tools(messages: Sequence[Message]) -> bool:
    return any(_LOADS_TOOLS.search(call.tool) for m in messages for call in m.of(Kind.CALL))


def one_liners(run: Run, steps: Sequence[BilledStep]) -> Iterator[BilledStep]:
    """Calls for a status or a title. A short tool call or answer is the agent's ordinary work."""
    for step in steps:
        if step.prompt >= _LONG_PROMPT and step.reply < len(run.messages):
            reply, asked = run.messages[step.reply], question_in(run.messages[: step.reply])
            short = not reply.of(Kind.CALL) and 0 < len(reply.text) <= _ONE_LINE
            if short and (asks_for_one_line(asked) or _ASKS_FOR_A_LABEL.search(asked[:500])):
                yield step
