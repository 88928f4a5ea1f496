"""Alerts for live sessions. Each is raised once."""

import time
from collections.abc import Callable, Iterable, Sequence

from ctxsieve.cost.names import at_tier
from ctxsieve.cost.prices import dollars
from ctxsieve.session.summary import RaisedAlert, SessionSummary, dollars_of
from ctxsieve.workspace.settings import Settings
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.ledger import LedgerEntry

Announce = Callable[[str, Iterable[Alert]], None]  # tells the front end of a session's alerts

LIMIT_REACHED = "limit-reached"
CACHE_WINDOW = 8  # requests: the last three are compared with those before them
_CACHE_FALL = 0.3
_REMEMBERED = 200


def once(summary: SessionSummary, alerts: Iterable[Alert]) -> list[Alert]:
    """Those of `alerts` that the session has not raised yet."""
    new = [a for a in alerts if _identity(a) not in summary.raised]
    summary.raised = [*summary.raised, *map(_identity, new)][-_REMEMBERED:]
    return always(summary, new)


def always(summary: SessionSummary, alerts: list[Alert]) -> list[Alert]:
    when = {"time": time.time(), "sequence": summary.totals.requests or None}
    summary.alerts = [*summary.alerts, *(RaisedAlert(**it.model_dump() | when) for it in alerts)]
    return alerts


def on_spend(
    summary: SessionSummary, entry: LedgerEntry, settings: Settings, side_spend: float
) -> list[Alert]:
    """`side_spend` is what its side agents have spent."""
    return _on_unpriced(summary, entry, settings) + _on_passing(
        summary, settings.alerts.spend_limit, side_spend
    )


def _on_unpriced(summary: SessionSummary, entry: LedgerEntry, settings: Settings) -> list[Alert]:
    limited = entry.metered and any(limit is not None for _, limit in settings.limits)
    if not limited or dollars_of(entry) is not None:
        return []
    message = "The spending limit cannot be enforced: "
    if entry.model:
        name = at_tier(entry.model, entry.tier)
        message += f'{name} has no price. Give it under [prices."{name}"] in the settings.'
    else:
        message += "the request names no model. Set `model` in the settings."
    return once(summary, [Alert(code="limit-unpriced", message=message)])


def _on_passing(summary: SessionSummary, limit: float | None, side_spend: float) -> list[Alert]:
    total = (summary.totals.spent or 0) + side_spend
    if limit is None or total <= limit or summary.passed_limit == limit:
        return []
    summary.passed_limit = limit
    spent = dollars(total, summary.totals.estimated)
    who = "A side agent" if summary.lead else "This session"
    message = f"{who} has spent {spent}, over the limit of {dollars(limit)}."
    return always(summary, [Alert(code="spend-limit", message=message)])


def on_rejection(summary: SessionSummary) -> list[Alert]:
    message = (
        "The provider rejected a request whose history ctxsieve had changed. Any new fold was "
        "taken back, and this session goes on frozen: new results are still shortened, old ones "
        "stay."
    )
    return once(summary, [Alert(code="rewrite-rejected", message=message)])


def on_cache(summary: SessionSummary, entries: Sequence[LedgerEntry]) -> list[Alert]:
    reported = [entry for entry in entries if entry.usage and entry.purpose == "main"]
    earlier, lately = _hit_rate(reported[:-3]), _hit_rate(reported[-3:])
    # One miss is an expired cache or a planned rewrite; three in a row are a fault.
    missing = [_hit_rate([entry]) < earlier - _CACHE_FALL for entry in reported[-3:]]
    was_falling, summary.cache_falling = summary.cache_falling, len(reported) > 3 and all(missing)
    if was_falling or not summary.cache_falling:
        return []
    message = (
        f"The cache hit rate fell from {earlier:.0%} to {lately:.0%}: something early in the "
        "request keeps changing, or requests come further apart than the cache lives."
    )
    alert = Alert(code="cache-falling", message=message, index=reported[-3].messages - 1)
    return always(summary, [alert])


def _identity(alert: Alert) -> str:
    return f"{alert.code}@{alert.index}"


def _hit_rate(entries: Sequence[LedgerEntry]) -> float:
    usages = [entry.usage for entry in entries if entry.usage]
    read = sum(usage.cache_read_tokens for usage in usages)
    return read / ((read + sum(u.input_tokens + u.cache_write_tokens for u in usages)) or 1)
