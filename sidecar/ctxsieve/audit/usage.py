"""The first pass: every log's usage, streamed, with each request counted once."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.logs.run import Request, Run
from ctxsieve.agents.sources import Advance, Source
from ctxsieve.audit.spend import UsageSum
from ctxsieve.audit.steps import RELATIVE, estimated_requests
from ctxsieve.cost.counting import Counter as TokenCounter
from ctxsieve.cost.prices import Price, Usage
from ctxsieve.cost.pricing import Pricing
from ctxsieve.errors import InputError

_TIER_TOKENS = 1000  # the prompt sizes at which prices rise are all multiples of this
_QUARTER_HOUR = 900  # and midnight falls on one of these in every time zone
_RUNS = 2**32
_ESTIMATED_CHARACTERS = 50_000_000

Key = tuple[date | None, str | None, Price | None, bool]  # day, model, price, estimated


@dataclass(eq=False)
class Account:
    """What one run, or one whole session, spent."""

    id: str = ""
    agent: str = ""
    sources: list[Source] = field(default_factory=list)
    tallies: dict[Key, UsageSum] = field(default_factory=dict)
    started: float | None = None
    ended: float = 0

    def tally(self, key: Key) -> UsageSum:
        return self.tallies.get(key) or self.tallies.setdefault(key, UsageSum(*key[2:]))

    def saw(self, time: float | None) -> None:
        if time:
            self.started, self.ended = min(self.started or time, time), max(self.ended, time)


class Spending:
    def __init__(self, counter: TokenCounter, pricing: Pricing, default_model: str | None) -> None:
        self.sessions: dict[object, Account] = {}
        self.skipped: Counter[tuple[str, str]] = Counter()
        self.runs: dict[Source, list[tuple[int, Account | None]]] = {}  # numbered, in file order
        self.default_model, self._counter = default_model, counter
        self._counts: dict[int, int] = {}
        self._price, self._day = cache(pricing.price), cache(date.fromtimestamp)
        self._numbers: dict[Run, int] = {}
        self._accounts: list[Account] = []
        # For the hash of each request's id: its output tokens and who paid, packed to save memory.
        self._paid: dict[int, int] = {}

    def read(self, sources: Iterable[Source], advance: Advance) -> None:
        """Oldest first, so that a copied request counts for the session that made it."""
        for source in sorted(sources, key=lambda source: source.modified):
            log = Log(room=0, sink=self._enter)
            try:
                source.read(log, advance)
                if not self._numbers:
                    log = self._estimate(source)
            except InputError as error:
                log.skipped[str(error)] += 1
            self.skipped.update({(source.name, why): n for why, n in log.skipped.items()})
            self.runs[source] = [self._close(source, run) for run in log.runs]
            self._numbers.clear()

    def count(self, text: str) -> int:
        key = hash(text)  # not the text itself, which must not stay in memory
        if key not in self._counts:
            self._counts[key] = self._counter.count(text)
        return self._counts[key]

    def price_of(self, request: Request) -> Price | None:
        return self._key(request)[2]

    def paid_by(self, number: int, request: Request) -> bool:
        payer = self._paid.get(hash(request.id), number) if request.id else number
        return payer % _RUNS == number

    def _estimate(self, source: Source) -> Log:
        """A log without usage is read again, for its text."""
        log = source.read(Log(room=_ESTIMATED_CHARACTERS), lambda _: None)
        for run in log.runs:
            for request in estimated_requests(run, self.count):
                self._enter(run, request)
        if not log.whole:
            log.skipped["end of a log too long to estimate"] += 1
        return log

    def _key(self, request: Request) -> Key:
        day = self._day(request.time // _QUARTER_HOUR * _QUARTER_HOUR) if request.time else None
        model = request.model or self.default_model
        prompt = -(-request.usage.prompt_tokens // (request.count * _TIER_TOKENS)) * _TIER_TOKENS
        price = self._price(model, prompt, day)
        if request.dollars is not None:  # the ledger's figure stands, whatever the price is today
            rates = price or RELATIVE
            price = rates.times(request.dollars / (rates.cost(request.usage) or 1))
        return day, model, price, request.estimated

    def _enter(self, run: Run, request: Request) -> None:
        number = self._numbers.setdefault(run, len(self._accounts))
        if number == len(self._accounts):
            self._accounts.append(Account())
        usage, count = request.usage, request.count
        if request.id:
            key, output = hash(request.id), usage.output_tokens
            if key in self._paid:  # a copy, which can only add output that the first one lacked
                counted, number = divmod(self._paid[key], _RUNS)
                if output <= counted:
                    return
                usage, count = Usage(output_tokens=output - counted), 0
            self._paid[key] = output * _RUNS + number
        self._accounts[number].tally(self._key(request)).add(usage, count)
        self._accounts[number].saw(request.time)

    def _close(self, source: Source, run: Run) -> tuple[int, Account | None]:
        """Only now is the run's session known for sure."""
        number = self._numbers.get(run, -1)
        if number < 0:
            return number, self.sessions.get((run.agent, run.session or source))
        spent = self._accounts[number]
        if not spent.tallies:  # every request was a copy
            return number, None
        new = Account(id=run.session or source.name, agent=run.agent)
        session = self._accounts[number] = self.sessions.setdefault(
            (run.agent, run.session or source), new
        )
        for key, tally in spent.tallies.items():
            session.tally(key).add(tally.usage, tally.requests)
        session.saw(spent.started)
        session.saw(spent.ended)
        if source not in session.sources:
            session.sources.append(source)
        return number, session
