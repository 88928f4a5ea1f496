"""Steps that cost far more than they had to."""

from collections.abc import Iterator
from itertools import pairwise

from ctxsieve.agents.logs.run import Run
from ctxsieve.audit.steps import BilledStep
from ctxsieve.reading import is_prompt, readable
from ctxsieve.transcript import Kind

# Caches keep whole blocks only, so a little of each prompt is always missed.
_LEAST_LOST_TOKENS, _LEAST_LOST_SHARE = 2000, 0.1
_FIVE_MINUTES, _HOUR = 300, 3600
_LONG_PROMPT, _ONE_LINE = 20_000, 120  # tokens, characters


def cache_breaks(run: Run, steps: list[BilledStep]) -> Iterator[tuple[BilledStep, str, int]]:
    """Each step that paid again for what the cache had held: its cause, and the tokens lost."""
    if not any(step.cached for step in steps):
        return
    if run.compacted and not steps[0].before:
        yield steps[0], "compaction", steps[0].prompt - steps[0].cached
    lifetime, turn = _FIVE_MINUTES, steps[0]
    for earlier, step in pairwise(steps):
        if earlier.request.usage.cache_write_tokens:
            lifetime = _HOUR if earlier.request.usage.cache_write_hour_tokens else _FIVE_MINUTES
        prompted = any(map(is_prompt, run.messages[earlier.reply : step.reply]))
        lost = min(step.before, step.prompt) - step.cached
        if lost >= max(_LEAST_LOST_TOKENS, _LEAST_LOST_SHARE * step.prompt):
            thought = any(m.of(Kind.REASONING) for m in run.messages[turn.reply : step.reply])
            trimmed = prompted and thought and step.cached >= turn.cached > 0
            yield step, _cause(earlier, step, lifetime, trimmed), lost
        turn = step if prompted else turn


def _cause(earlier: BilledStep, step: BilledStep, lifetime: int, trimmed: bool) -> str:
    then, now = earlier.request, step.request
    if then.model != now.model:
        return "model-changed"
    if then.time and now.time and now.time - then.time > lifetime:
        return "expired"
    if trimmed:  # providers drop a turn's reasoning once the user speaks again
        return "reasoning-dropped"
    return "history-changed" if step.prompt < step.before else "unknown"


def one_liners(run: Run, steps: list[BilledStep]) -> Iterator[BilledStep]:
    """Judged by the reply's text, since some logs record its tokens before it has streamed."""
    for step in steps:
        if step.prompt >= _LONG_PROMPT and step.reply < len(run.messages):
            parts = run.messages[step.reply].parts
            thought = sum(len(part.text) for part in parts if part.kind is Kind.REASONING)
            said = [readable(part) for part in parts if part.kind is not Kind.REASONING]
            if said and thought + sum(map(len, said)) <= _ONE_LINE:
                yield step
