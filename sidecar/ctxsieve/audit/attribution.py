"""Divides what each request cost among the pieces that it carried."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from ctxsieve.agents.logs.run import Run
from ctxsieve.audit.pieces import Category, Piece, pieces_of
from ctxsieve.audit.steps import Bill, BilledStep


@dataclass(frozen=True, slots=True)
class Attribution:
    pieces: list[Piece]  # their tokens and costs add up to the run's input
    contexts: list[dict[Category, int]]  # what each step's prompt was made of


def attribute(run: Run, bill: Bill) -> Attribution:
    pieces = pieces_of(run, bill.count)
    indices = [piece.index for piece in pieces]
    unlogged, hidden = Piece(-1, Category.UNLOGGED, "", 0), Piece(-1, Category.HIDDEN, "", 0)
    sizes, contexts = Counter[Category](), []
    # Every piece pays the cache's read price; `_charge_fresh` adds what the newest cost beyond it.
    ends: dict[int, tuple[float, float]] = {}
    held = 0
    for step in bill.steps:
        count = bisect_left(indices, step.reply)
        for piece in pieces[held:count]:
            sizes[piece.category] += piece.size
        held = count
        scale = bill.scale_at(step)
        tokens, cost = ends.get(count - 1, (0.0, 0.0))
        ends[count - 1] = tokens + scale, cost + scale * step.read_rate
        context = {category: round(size * scale) for category, size in sizes.items()}
        unseen = max(step.prompt - scale * sizes.total(), 0)
        harness = min(unseen, bill.harness)
        cost = unseen * step.read_rate + _charge_fresh(pieces, count, scale, step)
        for piece, size in ((unlogged, harness), (hidden, unseen - harness)):
            piece.tokens += size
            piece.cost += cost * size / (unseen or 1)
            context[piece.category] = round(size)
        contexts.append(context)
    tokens = cost = 0.0
    for position in reversed(range(len(pieces))):
        more_tokens, more_cost = ends.get(position, (0.0, 0.0))
        tokens, cost = tokens + more_tokens, cost + more_cost
        pieces[position].tokens = pieces[position].size * tokens
        pieces[position].cost += pieces[position].size * cost
    return Attribution([unlogged, hidden, *pieces], contexts)


def _charge_fresh(pieces: list[Piece], count: int, scale: float, step: BilledStep) -> float:
    """A cache holds a prefix, so the uncached tokens are the last. Returns what no piece took."""
    fresh, premium = float(step.prompt - step.cached), step.fresh_rate - step.read_rate
    while count and fresh > 0:
        count -= 1
        taken = min(pieces[count].size * scale, fresh)
        pieces[count].cost += taken * premium
        fresh -= taken
    return fresh * premium


def flows(step: BilledStep) -> dict[str, tuple[int, float]]:
    """The step's tokens and cost, by whether the provider had seen them before."""
    fresh = step.prompt - step.cached
    new = min(fresh, max(step.prompt - step.before, 0))
    return {
        "new": (new, new * step.fresh_rate),
        "resent-cached": (step.cached, step.cached * step.read_rate),
        "resent-uncached": (fresh - new, (fresh - new) * step.fresh_rate),
        "output": (step.request.usage.output_tokens, step.output_cost),
    }
