"""Puts both passes into the report. All text from a log goes through `Wording` on its way."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ctxsieve.audit.analysis import COSTLIEST, Analyst, Costs, Point
from ctxsieve.audit.spend import UsageSum, cost_of
from ctxsieve.audit.tasks import Task
from ctxsieve.audit.usage import Account, Key
from ctxsieve.audit.wording import Wording
from ctxsieve.cost.prices import Usage
from ctxsieve_protocol import audit as wire
from ctxsieve_protocol.ledger import LedgerEntry

_POSITIONS = ("1", "2", "3-4", "5-8", "9-16", "17+")
_ACTIONS, _WORTH_DOING = 3, 0.002  # of the bill
_LATER = float("inf")


def build_report(
    analyst: Analyst, coverage: Mapping[Account, str], say: Wording
) -> tuple[wire.AuditReport, list[Account]]:
    sessions = sorted(analyst.spending.sessions.values(), key=lambda each: each.started or _LATER)
    tallies = [pair for session in sessions for pair in session.tallies.items()]
    models = _grouped(tallies, lambda key: say(key[1] or "unknown"))
    report = wire.AuditReport(
        total=wire.Spend(**_spend(tally for _, tally in tallies)),
        sessions=[_session(s, analyst, coverage.get(s, "none"), say) for s in sessions],
        days=_grouped(tallies, lambda key: str(key[0] or "unknown")),
        models=sorted(models, key=lambda model: -(model.cost or 0)),
        analysis=_analysis(analyst, say),
        sieved=_sieved(analyst.ledger) if analyst.ledger else None,
        skipped=[
            wire.Skipped(file=say.name(file), reason=say(reason), count=count)
            for (file, reason), count in analyst.spending.skipped.items()
        ],
    )
    return report, sessions


def _spend(given: Iterable[UsageSum]) -> dict[str, Any]:
    tallies = list(given)
    usage = sum((tally.usage for tally in tallies), Usage())
    return {
        "requests": sum(tally.requests for tally in tallies),
        "usage": asdict(usage),
        "cache_hit_rate": usage.cache_read_tokens / total
        if (total := usage.prompt_tokens)
        else None,
        "cost": cost_of(tallies),
        "unpriced": sum(tally.requests for tally in tallies if tally.price is None),
        "estimated": any(t.estimated or bool(t.price and t.price.estimated_from) for t in tallies),
    }


def _grouped(
    tallies: list[tuple[Key, UsageSum]], name: Callable[[Key], str]
) -> list[wire.NamedSpend]:
    groups = defaultdict(list)
    for key, tally in tallies:
        groups[name(key)].append(tally)
    return [wire.NamedSpend(name=name, **_spend(groups[name])) for name in sorted(groups)]


def _session(session: Account, analyst: Analyst, analysed: Any, say: Wording) -> wire.AuditSession:
    costs = analyst.costs(session)
    return wire.AuditSession(
        session=say.name(session.id),
        agent=session.agent,
        files=list(dict.fromkeys(say.name(source.name) for source in session.sources)),
        models=list(dict.fromkeys(say(key[1]) for key in session.tallies if key[1])),
        started=session.started,
        analysed=analysed,
        protected_requests=analyst.protected[session],
        saving=_saving(costs.points.get(session, []), costs.priced),
        **_spend(session.tallies.values()),
    )


def _saving(points: Sequence[Point], priced: bool) -> wire.Saving | None:
    steps = [point.replayed for point in points if not point.protected]
    if not steps:
        return None
    saved = round(sum(each.step.cost - each.cost for each in steps), 12) or 0  # never -1e-17
    whole_bill = sum(each.step.cost + each.unlogged_output for each in steps)
    return wire.Saving(
        saved=saved if priced else None,
        share=saved / whole_bill if whole_bill else 0,
        tokens_before=sum(each.step.prompt for each in steps),
        tokens_after=round(sum(each.tokens for each in steps)),
        rewrites=sum(each.rewritten for each in steps),
        dependent_steps=sum(each.needed for each in steps),
        lacking_steps=sum(each.lacked for each in steps),
    )


def _analysis(analyst: Analyst, say: Wording) -> wire.Analysis | None:
    costs = analyst.costs()
    priced = costs.priced
    if not costs.requests:
        return None
    total = sum(costs.costs["flows"].values())
    points = [point for timeline in costs.points.values() for point in timeline]

    def portion(name: str, tokens: float, cost: float) -> dict[str, Any]:
        amounts = {"cost": cost if priced else None, "share": cost / total if total else 0}
        return {"name": say(name), "tokens": round(tokens), **amounts}

    def portions(table: str) -> list[wire.Portion]:
        tokens, costliest = costs.tokens[table], sorted(costs.costs[table].items(), key=_by_cost)
        return [
            wire.Portion(**portion(name, tokens[name], cost))
            for name, cost in costliest
            if tokens[name] >= 1
        ]

    def expenses(table: str, limit: int | None = None) -> list[wire.Expense]:
        charges = sorted(costs.charges[table], key=lambda charge: -charge.cost)[:limit]
        return [
            wire.Expense(**portion(c.name, c.tokens, c.cost), **say.at(c.location)) for c in charges
        ]

    return wire.Analysis(
        requests=costs.requests,
        cost=total if priced else None,
        categories=portions("categories"),
        schemas=portions("schemas"),
        instruction_files=portions("instruction_files"),
        flows=portions("flows"),
        tools=portions("tools"),
        costliest_results=expenses("costliest_results", COSTLIEST),
        cache_breaks=expenses("cache_breaks"),
        one_liners=expenses("one_liners"),
        leaks=_leaks(analyst, say),
        withheld=len(analyst.withheld - analyst.leaks.keys()),
        warnings=[
            wire.AuditWarning(code=say(warning.code), message=say(warning.message), **say.at(at))
            for warning, at in analyst.warnings
        ],
        tasks=_task_groups(costs),
        saving=_saving(points, priced),
        actions=[
            wire.Action(
                code=advice.code,
                advice=say(advice.text),
                command=say(advice.command),
                saved=saved if priced else None,
                share=saved / (total + sum(point.replayed.unlogged_output for point in points)),
            )
            for advice, saved in costs.adviser.best()[:_ACTIONS]
            if saved > _WORTH_DOING * total
        ],
    )


def _by_cost(entry: tuple[str, float]) -> float:
    return -entry[1]


def _leaks(analyst: Analyst, say: Wording) -> list[wire.Leak]:
    leaks = (
        wire.Leak(
            kind=say(seen.kind),
            source=seen.source and say(seen.source),
            place=say(seen.place),
            count=analyst.sightings[key],
            rotate=seen.rotate,
            **say.at(location),
        )
        for key, (seen, location) in analyst.leaks.items()
    )
    return sorted(leaks, key=lambda leak: (not leak.rotate, not leak.source, -leak.count))


def _task_groups(costs: Costs) -> list[wire.TaskGroup]:
    groups: dict[int, list[Task]] = defaultdict(list)
    for tasks in costs.tasks.values():
        for earlier, task in enumerate(tasks):
            groups[min(earlier.bit_length(), len(_POSITIONS) - 1)].append(task)
    return [
        wire.TaskGroup(
            position=_POSITIONS[group],
            tasks=len(tasks),
            requests=sum(task.requests for task in tasks),
            calls=sum(task.calls for task in tasks),
            failed_calls=sum(task.failures for task in tasks),
            cost=sum(task.cost for task in tasks) if costs.priced else None,
        )
        for group, tasks in sorted(groups.items())
    ]


def _sieved(entries: list[LedgerEntry]) -> wire.Sieved:
    costs = [entry.cost for entry in entries if entry.cost]
    return wire.Sieved(
        requests=len(entries),
        tokens_before=sum(entry.tokens.before for entry in entries),
        tokens_after=sum(entry.tokens.after for entry in entries),
        saved=sum(cost.before - cost.after for cost in costs) if costs else None,
        redactions=sum(finding.count for entry in entries for finding in entry.findings),
    )
