"""The second pass: reads conversations, replays them, and gathers what each run shows."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from ctxsieve.agents.logs.run import Run
from ctxsieve.agents.sources import Source
from ctxsieve.audit.advice import Adviser
from ctxsieve.audit.attribution import Attribution, attribute, flows
from ctxsieve.audit.leaks import Scan, Sighting, describe
from ctxsieve.audit.pieces import Category
from ctxsieve.audit.protection import Matches, Protection
from ctxsieve.audit.saving import Replayed, as_recorded, replayed
from ctxsieve.audit.steps import Bill, bill_of
from ctxsieve.audit.tasks import Task, extend_tasks
from ctxsieve.audit.usage import Account, Spending
from ctxsieve.audit.waste import cache_breaks, one_liners
from ctxsieve.privacy.guard import Guard
from ctxsieve.progress.watch import Warning, Watch
from ctxsieve.transcript import Message, Part, Transcript
from ctxsieve_protocol.audit import Location
from ctxsieve_protocol.ledger import LedgerEntry

COSTLIEST = 10
_OF_FINISHING = ("failing-tests", "untested-edits")  # a side agent may leave these to its caller
_NAMED = {Category.SCHEMAS: "schemas", Category.INSTRUCTIONS: "instruction_files"}

Replay = Callable[[Run], Iterator[Transcript]]  # what would be sent before each reply


@dataclass(frozen=True, slots=True)
class Charge:
    name: str
    tokens: float
    cost: float
    location: Location


@dataclass(frozen=True, slots=True)
class Point:
    """One step of a session's charts."""

    context: dict[Category, int]
    replayed: Replayed
    protected: bool  # it went through ctxsieve, so there is nothing more to save


def _sums() -> dict[str, dict[str, float]]:
    return defaultdict(lambda: defaultdict(float))


@dataclass
class Costs:
    """Kept apart for priced and unpriced runs, since dollars and weights do not add up."""

    priced: bool
    # Both are keyed by the report's list, then by the entry's name.
    tokens: dict[str, dict[str, float]] = field(default_factory=_sums)
    costs: dict[str, dict[str, float]] = field(default_factory=_sums)
    charges: dict[str, list[Charge]] = field(default_factory=lambda: defaultdict(list))
    points: dict[Account, list[Point]] = field(default_factory=lambda: defaultdict(list))
    tasks: dict[Account, list[Task]] = field(default_factory=lambda: defaultdict(list))
    adviser: Adviser = field(default_factory=Adviser)
    requests: int = 0

    def add(self, table: str, name: str, tokens: float, cost: float) -> None:
        self.tokens[table][name] += tokens
        self.costs[table][name] += cost


class Analyst:
    def __init__(
        self,
        spending: Spending,
        guard: Guard,
        replay: Replay,
        protection: Protection,
        *,
        trims_tools: bool,
    ) -> None:
        self._protection, self._trims_tools = protection, trims_tools
        self.protected: Counter[Account] = Counter()  # requests
        self.withheld: set[object] = set()  # credentials that the ledger shows to be held back
        self._costs = {priced: Costs(priced) for priced in (True, False)}
        self.leaks: dict[object, tuple[Sighting, Location]] = {}
        self.sightings: Counter[object] = Counter()
        self.warnings: list[tuple[Warning, Location]] = []
        self.ledger: list[LedgerEntry] = []
        self.spending, self.guard, self._requests = spending, guard, replay
        self._steps: Counter[Account] = Counter()

    def costs(self, session: Account | None = None) -> Costs:
        """Whichever holds more of the session's requests, or of all of them."""
        if session:
            return max(self._costs.values(), key=lambda costs: len(costs.points.get(session, ())))
        return max(self._costs.values(), key=lambda costs: costs.requests)

    def study(
        self,
        run: Run,
        number: int,
        session: Account,
        source: Source,
        reached: Callable[[int], None],
    ) -> None:
        spending = self.spending
        bill = bill_of(run, spending.count, spending.price_of, partial(spending.paid_by, number))
        replies, earlier = [step.reply for step in bill.steps], self._steps[session]
        self._steps[session] += len(replies)

        def locate(index: int) -> Location:
            """A message's step is the request that wrote it, or else first sent it."""
            step = earlier + min(bisect_left(replies, index) + 1, max(len(replies), 1))
            line = run.lines[index] if 0 <= index < len(run.lines) else None
            return Location(session=session.id, step=step, file=source.name, line=line or None)

        if run.ledger:
            self._read_ledger(run, locate(0))
        matches = {} if run.ledger else self._protection.match(run, bill.steps)
        self.ledger += matches.values()
        self.protected[session] += len(run.ledger) or len(matches)
        scan = Scan(run, self.guard)
        self._note_leaks(scan, bill, matches, locate)
        if not bill.steps:
            return
        self.warnings += [
            (warning, locate(warning.index))
            for warning in _warnings(scan.messages)
            if warning.index >= replies[0] and not (run.side and warning.code in _OF_FINISHING)
        ]
        costs, attribution = self._costs[bill.priced], attribute(run, bill)
        _add_up(costs, attribution, bill, scan, locate)
        _find_waste(costs, run, bill, scan, locate)
        for request in run.requests if not bill.steps[0].request.estimated else ():
            price = spending.price_of(request) if request.reply is None else None
            if price and bill.priced and spending.paid_by(number, request):
                tokens = request.usage.prompt_tokens + request.usage.output_tokens
                for table in ("categories", "flows"):
                    costs.add(table, "other-calls", tokens, price.cost(request.usage))
        if not run.messages:
            return
        if not run.side:
            extend_tasks(costs.tasks[session], run, bill.steps)
        unprotected = []
        for context, step in zip(
            attribution.contexts, self._replay(run, bill, scan, matches), strict=True
        ):
            costs.points[session].append(Point(context, step, step.step.reply in matches))
            unprotected += [] if step.step.reply in matches else [step]
            reached(step.step.reply)
        costs.adviser.on_replay(run, bill, unprotected)
        trimmed = self._trims_tools and bool(matches)
        costs.adviser.on_prompt(run, bill, attribution.pieces, trimmed=trimmed)

    def _note_leaks(
        self, scan: Scan, bill: Bill, matches: Matches, locate: Callable[[int], Location]
    ) -> None:
        for sighting in scan.sightings:
            if matches and self._protection.withheld(sighting, bill.steps, matches):
                self.withheld |= {sighting.key} if sighting.rotate else set()
                continue
            self.sightings[sighting.key] += 1
            known = self.leaks.get(sighting.key)
            if known is None or sighting.rotate > known[0].rotate:
                self.leaks[sighting.key] = sighting, locate(sighting.index)

    def _replay(self, run: Run, bill: Bill, scan: Scan, matches: Matches) -> Iterator[Replayed]:
        """A protected request was billed for what ctxsieve sent, so it stays as it is."""
        if len(matches) == len(bill.steps):
            return map(as_recorded, bill.steps)
        requests = self._requests(replace(run, model=run.model or self.spending.default_model))
        # The model would have seen and written placeholders, so those are what it needs.
        steps = replayed(replace(run, messages=scan.messages), bill, requests)
        return (as_recorded(it.step) if it.step.reply in matches else it for it in steps)

    def _read_ledger(self, run: Run, start: Location) -> None:
        for record in run.ledger:
            try:
                entry = LedgerEntry.model_validate(record)
            except ValueError:
                self.spending.skipped[start.file, "malformed record"] += 1
                continue
            self.ledger.append(entry)
            location = start.model_copy(update={"step": entry.sequence})
            self.warnings += [(Warning(a.code, a.message, 0), location) for a in entry.alerts]


def _warnings(messages: list[Message]) -> list[Warning]:
    watch, calls = Watch(), dict[str, Part]()
    for index, message in enumerate(messages):
        calls.update(message.calls())
        watch.add(index, message, calls)
    return watch.warnings


def _add_up(
    costs: Costs,
    attribution: Attribution,
    bill: Bill,
    scan: Scan,
    locate: Callable[[int], Location],
) -> None:
    costs.requests += len(bill.steps)
    for step in bill.steps:
        costs.add("categories", "output", step.request.usage.output_tokens, step.output_cost)
        for name, (tokens, cost) in flows(step).items():
            costs.add("flows", name, tokens, cost)
    for piece in attribution.pieces:
        costs.add("categories", piece.category, piece.tokens, piece.cost)
        if piece.name:
            costs.add(_NAMED.get(piece.category, "tools"), piece.name, piece.tokens, piece.cost)
    results = sorted((p for p in attribution.pieces if p.call), key=lambda piece: -piece.cost)
    costs.charges["costliest_results"] += [
        Charge(describe(scan.calls[piece.call]), piece.tokens, piece.cost, locate(piece.index))
        for piece in results[:COSTLIEST]
        if piece.call and piece.tokens
    ]


def _find_waste(
    costs: Costs, run: Run, bill: Bill, scan: Scan, locate: Callable[[int], Location]
) -> None:
    breaks = list(cache_breaks(run, bill.steps))
    costs.adviser.on_breaks(run, bill, breaks)
    for found in breaks:
        location = locate(found.step.reply)
        location.step = found.step.request.sequence or location.step
        costs.charges["cache_breaks"].append(Charge(found.cause, found.lost, found.cost, location))
    for step in one_liners(run, bill.steps):
        said = scan.messages[step.reply].text
        costs.charges["one_liners"].append(Charge(said, step.prompt, step.cost, locate(step.reply)))
