"""Wording that the summary and the page share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from ctxsieve.audit.pieces import HARNESS
from ctxsieve.cost.prices import dollars
from ctxsieve.privacy.placeholders import LOCAL_PATH, PRIVATE_FILE
from ctxsieve.text.figures import brief, counted
from ctxsieve_protocol.audit import AuditReport, Leak, Location, Portion, Saving, Sieved, TaskGroup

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
        return f"~{share} {direction} for input"
    return f"{dollars(abs(saving.saved), True)} {direction} ({share} of the input cost)"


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
