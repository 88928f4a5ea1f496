"""A run as a series of priced steps: one request and its reply each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from statistics import median

from ctxsieve.agents.logs.run import Request, Run
from ctxsieve.cost.prices import MILLION, CacheTerms, Price, Usage
from ctxsieve.reading import readable
from ctxsieve.session.view import MEDIA_TOKENS, MESSAGE_TOKENS
from ctxsieve.transcript import Kind, Message, Part, Role

PriceOf = Callable[[Request], Price | None]
Count = Callable[[str], int]  # the tokens in a text

_TERMS = CacheTerms()
# Weighs the tokens of an unpriced model as most are priced, so that shares can still be given.
RELATIVE = Price(1, 5, _TERMS.read, _TERMS.write, 2)
# Tokens. A smaller step says more of framing and hidden reasoning than of the tokenizer.
_TELLING_GROWTH = 1000
_INPUT_COUNTS = (
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cache_write_hour_tokens",
)
_SCALES = 0.7, 1.5


@dataclass(frozen=True, slots=True)
class BilledStep:
    request: Request
    price: Price
    reply: int  # the messages before this index were sent
    before: int  # the prompt tokens of the request before it

    @property
    def prompt(self) -> int:
        return self.request.usage.prompt_tokens

    @property
    def cached(self) -> int:
        return self.request.usage.cache_read_tokens

    @property
    def cost(self) -> float:
        return self.price.cost(self.request.usage)

    @property
    def output_cost(self) -> float:
        """With the provider's own searches."""
        no_input = dict.fromkeys(_INPUT_COUNTS, 0)
        return self.price.cost(replace(self.request.usage, **no_input))

    @property
    def read_rate(self) -> float:
        return self.price.cache_read / MILLION

    @property
    def fresh_rate(self) -> float:
        """What one token that was not in the cache cost in this request."""
        if self.prompt == self.cached:
            return self.price.cache_write / MILLION
        fresh_cost = self.cost - self.output_cost - self.cached * self.read_rate
        return fresh_cost / (self.prompt - self.cached)


@dataclass(frozen=True, slots=True)
class Bill:
    steps: list[BilledStep]
    priced: bool  # else its costs are only weights
    count: Count
    sizes: list[int]  # item `i` is the size of all that the log shows before message `i`
    scale: float  # the provider's tokens for each counted one
    harness: float  # tokens of the first request that the log does not show

    def scale_at(self, step: BilledStep) -> float:
        """Lower where the log shows more than the request had room for."""
        room = step.prompt - self.harness if step.prompt > self.harness else step.prompt
        return min(self.scale, room / max(self.sizes[step.reply], 1))


def bill_of(run: Run, count: Count, price_of: PriceOf, is_own: Callable[[Request], bool]) -> Bill:
    """A request is not the run's own when it was copied from the session that paid for it."""
    billed = {r.id or i: r for i, r in enumerate(run.requests) if r.reply is not None}
    requests = sorted(billed.values() or estimated_requests(run, count), key=lambda r: r.reply or 0)
    prices = [price_of(request) for request in requests]
    priced, steps, before = all(prices), list[BilledStep](), 0
    for request, price in zip(requests, prices, strict=True):
        reply = request.reply or 0
        if is_own(request):
            rates = price if price and priced else RELATIVE
            steps.append(BilledStep(request, rates, reply, before))
        before = request.usage.prompt_tokens
    sizes = _sizes(run, count)
    scale = _scale(sizes, steps)
    harness = 0 if run.midway or not steps else steps[0].prompt - scale * sizes[steps[0].reply]
    return Bill(steps, priced, count, sizes, scale, max(harness, 0))


def estimated_requests(run: Run, count: Count) -> Iterator[Request]:
    """For a log without usage: each request finds the one before it in a warm cache."""
    sizes, cached = _sizes(run, count), 0
    # Unless the log has a total that knows no cache: the steps should add up to about that.
    warm = not run.requests or any(total.usage.cache_read_tokens for total in run.requests)
    replies = [i for i, message in enumerate(run.messages) if i and message.role is Role.ASSISTANT]
    for reply in replies or [len(run.messages)][: len(run.messages)]:
        output = sizes[min(reply + 1, len(run.messages))] - sizes[reply]
        inputs = (0, cached, sizes[reply] - cached) if warm else (sizes[reply], 0, 0)
        usage = Usage(*inputs, 0, output)
        yield Request("", usage, run.model, reply=reply, estimated=True)
        cached = sizes[reply]


def _sizes(run: Run, count: Count) -> list[int]:
    return list(accumulate(message_size(m, count) for m in (run.preamble, *run.messages)))


def message_size(message: Message, count: Count) -> int:
    framing = MESSAGE_TOKENS if message.parts else 0
    return framing + sum(part_size(part, count) for part in message.parts)


def part_size(part: Part, count: Count) -> int:
    return MEDIA_TOKENS if part.kind is Kind.MEDIA else count(readable(part))


def _scale(sizes: list[int], steps: list[BilledStep]) -> float:
    """Learnt from how the billed prompt grew as messages were added."""
    ratios = [
        (later.prompt - earlier.prompt) / growth
        for earlier, later in pairwise(steps)
        if (growth := sizes[later.reply] - sizes[earlier.reply]) >= _TELLING_GROWTH
    ]
    return min(max(median(ratios), _SCALES[0]), _SCALES[1]) if ratios else 1.0
