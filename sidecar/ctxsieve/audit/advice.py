"""What the user could do to pay less, each priced on the audited requests. The savings overlap."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctxsieve.agents.agent import Agent
from ctxsieve.agents.logs.run import Run
from ctxsieve.agents.registry import agent_of
from ctxsieve.audit.pieces import Category, Piece
from ctxsieve.audit.saving import Replayed
from ctxsieve.audit.steps import Bill
from ctxsieve.audit.waste import HOUR, CacheBreak
from ctxsieve.cost.prices import MILLION
from ctxsieve.reading import is_prompt
from ctxsieve.text.figures import counted
from ctxsieve.transcript import Kind

_SUMMARY_TOKENS = 4000  # what an agent writes when it compacts
_LEAST_TASK = 10  # requests; a shorter task, such as a commit, leans on what came before it
_LEAST_REQUESTS = 30  # before a tool counts as unused
_LEAN_INSTRUCTIONS = 2000  # tokens


class Advice(NamedTuple):
    code: str
    text: str
    command: str


@dataclass
class Adviser:
    _savings: dict[Advice, float] = field(default_factory=lambda: defaultdict(float))
    _unprotected: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by agent
    _schemas: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by tool
    _called: set[str] = field(default_factory=set)
    _requests: int = 0

    def on_breaks(self, run: Run, bill: Bill, breaks: Sequence[CacheBreak]) -> None:
        agent = agent_of(run)
        if agent and agent.hour_cache_command:
            text = "Keep the cache for an hour, so that a short break does not lose it"
            advice = Advice("hour-cache", text, agent.hour_cache_command)
            self._savings[advice] += _with_hour_cache(bill, breaks)
        if agent and not run.side:
            text = "Compact a long session before a break or a change of model"
            advice = Advice("compact-first", text, agent.compact_command)
            self._savings[advice] += sum(_if_compacted(bill, each) for each in breaks)

    def on_replay(self, run: Run, bill: Bill, steps: Sequence[Replayed]) -> None:
        agent = agent_of(run)
        name = agent.name if agent and agent.launch else ""
        self._unprotected[name] += sum(each.step.cost - each.cost for each in steps)
        if agent and not run.side:
            self._savings[_afresh(agent)] += _if_started_afresh(run, bill, steps)

    def on_prompt(self, run: Run, bill: Bill, pieces: Sequence[Piece], *, trimmed: bool) -> None:
        self._called.update(call.tool for m in run.messages for call in m.of(Kind.CALL))
        for piece in pieces:
            if piece.category is Category.INSTRUCTIONS and piece.size > _LEAN_INSTRUCTIONS:
                text = f"Shorten {piece.name} to {_LEAN_INSTRUCTIONS:,} tokens"
                advice = Advice("instructions", text, f"ctxsieve count {shlex.quote(piece.name)}")
                self._savings[advice] += piece.cost * (1 - _LEAN_INSTRUCTIONS / piece.size)
            elif piece.category is Category.SCHEMAS and not trimmed:
                self._schemas[piece.name] += piece.cost
        if any(piece.category is Category.SCHEMAS for piece in pieces):
            self._requests += len(bill.steps)

    def best(self) -> list[tuple[Advice, float]]:
        """The largest saving first, and one for each code."""
        found: dict[str, tuple[Advice, float]] = {}
        for advice, saved in sorted(
            [*self._savings.items(), *self._totals()], key=lambda it: -it[1]
        ):
            found.setdefault(advice.code, (advice, saved))
        return list(found.values())

    def _totals(self) -> Iterator[tuple[Advice, float]]:
        agents = Counter({name: saved for name, saved in self._unprotected.items() if name})
        if names := sorted(+agents):
            command = f"ctxsieve protect {' '.join(names)}"
            yield Advice("protect", "Send your agents through ctxsieve", command), (+agents).total()
        if other := self._unprotected.get(""):
            yield Advice("run", "Run your agent through ctxsieve", "ctxsieve run -- COMMAND"), other
        unused = [cost for tool, cost in self._schemas.items() if tool not in self._called]
        if unused and self._requests >= _LEAST_REQUESTS:
            text = f"Leave out {counted(len(unused), 'tool')} that no session used"
            yield Advice("unused-tools", text, "ctxsieve prompt"), sum(unused)


def _afresh(agent: Agent) -> Advice:
    text = "Start afresh when a new task needs nothing from the last"
    return Advice("new-session", text, agent.clear_command)


def _with_hour_cache(bill: Bill, breaks: Sequence[CacheBreak]) -> float:
    """Net of the higher price for every write."""
    kept = {id(b.step): b for b in breaks if b.cause == "expired" and b.pause <= HOUR}
    saved = 0.0
    for step in bill.steps:
        usage, price = step.request.usage, step.price
        if written := usage.cache_write_tokens - usage.cache_write_hour_tokens:
            if found := kept.get(id(step)):
                saved, written = saved + found.cost, max(written - found.lost, 0)
            saved -= written * (price.cache_write_hour - price.cache_write) / MILLION
    return saved


def _if_compacted(bill: Bill, found: CacheBreak) -> float:
    """Net of the request that writes the summary. Later steps would save too, but are left out."""
    if found.cause not in ("expired", "model-changed"):
        return 0
    step = found.step
    history = min(found.lost, step.before - bill.harness) - _SUMMARY_TOKENS
    compacting = step.before * step.read_rate + _SUMMARY_TOKENS * step.price.output / MILLION
    return max(history * step.fresh_rate - compacting, 0)


def _if_started_afresh(run: Run, bill: Bill, steps: Sequence[Replayed]) -> float:
    """The cost of carrying earlier tasks that no later step took a name or a line from."""
    saved, reach, end = 0.0, len(run.messages), len(steps)
    for number in reversed(range(1, len(steps))):
        reach = min(reach, steps[number].reach)
        span = range(steps[number - 1].step.reply, steps[number].step.reply)
        start = next((index for index in span if is_prompt(run.messages[index])), None)
        if start is not None and reach >= start and end - number >= _LEAST_TASK:
            for step in (each.step for each in steps[number:end]):
                carried = bill.scale_at(step) * (
                    bill.sizes[start] - bill.sizes[steps[0].step.reply]
                )
                cached = min(max(step.cached - bill.harness, 0), carried)
                saved += cached * step.read_rate + (carried - cached) * step.fresh_rate
            end = number
    return saved
