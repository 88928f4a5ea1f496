"""Wording that the summary and the page share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import sqrt
from pathlib import PurePath

from ctxsieve.audit.pieces import HARNESS, Category
from ctxsieve.cost.prices import dollars
from ctxsieve.privacy.placeholders import LOCAL_PATH, PRIVATE_FILE
from ctxsieve.text.figures import brief, counted
from ctxsieve_protocol.audit import (
    Action,
    Analysis,
    AuditReport,
    Leak,
    Location,
    Portion,
    Saving,
    Sieved,
    TaskGroup,
)

_LEAST_CALLS, _LEAST_TASKS, _SIGNIFICANT = 50, 5, 2.5  # the last in standard errors
_WITHOUT_TEXT = (Category.UNLOGGED, Category.HIDDEN, "output")

NAMES = {
    "unlogged": "Unlogged harness",
    "system": "System prompt",
    "schemas": "Tool schemas",
    "instructions": "Instruction files",
    "hidden": "Unlogged history",
    "prompts": "User messages",
    "replies": "Replies, resent",
    "results": "Tool results",
    "output": "Output",
    "other-calls": "Advisor, compaction",
    "new": "New input",
    "resent-cached": "Resent, from cache",
    "resent-uncached": "Resent, at full price",
}
CAUSES = {
    "expired": "idle until the cache expired",
    "compaction": "history compacted",
    "model-changed": "model changed",
    "reasoning-dropped": "reasoning dropped at a new prompt",
    "history-changed": "history changed",
    "rewritten": "ctxsieve folded old steps",
    "tools-changed": "more tools were loaded",
    "opening-changed": "the agent changed its system prompt or first message",
    "provider-miss": "the provider's automatic cache missed",
    "unknown": "cause not in the log",
}


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.{int(0 < abs(share) < 0.0995)}%}"


def summed(name: str, portions: Iterable[Portion]) -> Portion:
    parts = list(portions)
    costs = [part.cost for part in parts if part.cost is not None]
    tokens, share = sum(part.tokens for part in parts), sum(part.share for part in parts)
    return Portion(name=name, tokens=tokens, cost=sum(costs) if costs else None, share=share)


def harness(categories: Sequence[Portion]) -> Portion:
    return summed("Harness", (each for each in categories if each.name in HARNESS))


def amount(portion: Portion) -> str:
    """Dollars where there is a price, else the share."""
    return percent(portion.share) if portion.cost is None else dollars(portion.cost, True)


def tallied(names: Iterable[str]) -> str:
    counts = Counter(names).most_common()
    return ", ".join(name.replace("-", " ") + (f" ({n:,})" if n > 1 else "") for name, n in counts)


def scope(report: AuditReport) -> str:
    agents = ", ".join(dict.fromkeys(session.agent for session in report.sessions))
    days = [day.name for day in report.days if day.name != "unknown"]
    span = " to ".join(dict.fromkeys(days[:1] + days[-1:]))
    return " · ".join(filter(None, (counted(len(report.sessions), "session"), span, agents)))


def is_partial(report: AuditReport) -> bool:
    return any(session.analysed != "all" for session in report.sessions)


def coverage(report: AuditReport) -> str:
    """Empty when the analysis covers everything."""
    if is_partial(report):
        covered = report.analysis.requests if report.analysis else 0
        part = f"{covered:,} of {counted(report.total.requests, 'request')}"
        return f"Apart from spend, this covers {part}. For the rest: --all"
    if report.analysis and 0 < report.total.unpriced < report.total.requests:
        priced = "unpriced" if report.analysis.cost is None else "priced"
        return (
            f"Shares and savings cover the {counted(report.analysis.requests, f'{priced} request')}"
        )
    return ""


def saved(saving: Saving) -> str:
    if not saving.share:
        return "the same"
    direction = "less" if saving.share >= 0 else "more"
    share = percent(abs(saving.share))
    if saving.saved is None:
        return f"~{share} {direction}"
    return f"{dollars(abs(saving.saved), True)} {direction} ({share} of the whole bill)"


def net_of(saving: Saving) -> str:
    rewrites, recalls = saving.rewrites, saving.lacking_steps
    return f"net of {counted(rewrites, 'cache rewrite')} and {counted(recalls, 'recall')}"


def lacking(saving: Saving) -> str:
    lacked, steps = saving.lacking_steps, saving.dependent_steps
    if not lacked:
        return "No step would have lacked anything that it used"
    share = f"{lacked:,} of {counted(steps, 'step')} ({percent(lacked / steps)})"
    return f"{share} would have lacked history that it used"


def sieved(done: Sieved) -> str:
    tokens = f"~{brief(done.tokens_before)} tokens became ~{brief(done.tokens_after)}"
    saving = f", {dollars(done.saved, True)} saved" if done.saved is not None else ""
    return f"{tokens}{saving}, {counted(done.redactions, 'redaction')}"


def other_leaks(leaks: Sequence[Leak]) -> str:
    """All that is no credential."""
    rest = [leak for leak in leaks if not leak.rotate]
    files = {leak.source for leak in rest if leak.kind == PRIVATE_FILE}
    paths = sum(leak.count for leak in rest if leak.kind == LOCAL_PATH)
    values = sum(leak.kind not in (PRIVATE_FILE, LOCAL_PATH) for leak in rest)
    counts = ((len(files), "private file"), (values, "private value"), (paths, "local path"))
    return ", ".join(counted(number, noun) for number, noun in counts if number)


def failure_rate(group: TaskGroup) -> float:
    return group.failed_calls / group.calls if group.calls else 0


def chaining(groups: Sequence[TaskGroup]) -> str:
    """How a session's later tasks differ from its first two, if enough of them say so."""
    early, late = (
        (sum(g.calls for g in half), sum(g.failed_calls for g in half))
        for half in (groups[:2], groups[2:])
    )
    if min(early[0], late[0]) < _LEAST_CALLS:
        return ""
    before, after = early[1] / early[0], late[1] / late[0]
    pooled = (early[1] + late[1]) / (early[0] + late[0])
    error = sqrt(pooled * (1 - pooled) * (1 / early[0] + 1 / late[0]))
    if after - before <= _SIGNIFICANT * error:
        return ""
    return f"Failed calls rise from {percent(before)} to {percent(after)} after the second task"


def telling(groups: Sequence[TaskGroup]) -> list[TaskGroup]:
    return [g for g in groups if g.tasks >= _LEAST_TASKS and g.calls >= _LEAST_CALLS]


def has_conversations(analysis: Analysis) -> bool:
    """A ledger has none."""
    return any(each.name not in _WITHOUT_TEXT for each in analysis.categories)


def protected(report: AuditReport) -> str:
    count = sum(session.protected_requests for session in report.sessions)
    if count == report.total.requests:
        return "Every request was protected"
    return f"{count:,} of {counted(report.total.requests, 'request')} protected"


def withheld(analysis: Analysis) -> str:
    return (
        f"ctxsieve withheld {counted(analysis.withheld, 'credential')}" if analysis.withheld else ""
    )


def gain(action: Action) -> str:
    return f"~{percent(action.share)}" if action.saved is None else dollars(action.saved, True)


def cost_per_task(group: TaskGroup) -> str:
    if group.cost is None:
        return counted(round(group.requests / group.tasks), "request")
    return dollars(group.cost / group.tasks, True)


def short(file: str) -> str:
    name = PurePath(file).name
    return name if len(name) <= 24 else f"{name[:8]}…{name[-14:]}"


def where(location: Location) -> str:
    """A database has no lines, so its session is named."""
    return f"{short(location.file)}:{location.line}" if location.line else short(location.session)
