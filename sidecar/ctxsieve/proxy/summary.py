"""The lines that end a run."""

from collections import Counter

from ctxsieve.cost.prices import dollars
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.session.forgone import MENDING
from ctxsieve.text.figures import counted


def summary(metrics: ProxyMetrics) -> list[str]:
    """Empty when no request came through."""
    totals = metrics.totals()
    plain = f"{counted(metrics.plain_requests, 'request')} without a conversation"
    if not totals.requests:
        lines = [f"spent     not counted for {plain}", _withheld(metrics)]
        return lines if metrics.plain_requests else []
    spent = f"{dollars(totals.spent, totals.estimated)} for {counted(totals.requests, 'request')}"
    if totals.spent is None:
        spent += "; give the model's price under [prices] in the settings"
    elif totals.unpriced:
        spent += f" ({totals.unpriced} unpriced)"
    if totals.estimated_from:
        spent += f"; price estimated from {', '.join(totals.estimated_from)}"
    if metrics.plain_requests:
        spent += f"; not counted for {plain}"
    sent = f"sent ~{totals.tokens_after:,} of ~{totals.tokens_before:,} input tokens"
    return [
        f"spent     {spent}",
        f"saved net {dollars(totals.saved, estimated=True)}; {sent}",
        _withheld(metrics),
        *_missed(metrics),
    ]


def _withheld(metrics: ProxyMetrics) -> str:
    kinds = Counter(metrics.withheld.values()).most_common()
    withheld = ", ".join(f"{count} {kind}" for kind, count in kinds) or "nothing"
    if metrics.stopped_calls:
        withheld += f"; stopped {counted(metrics.stopped_calls, 'tool call')}"
    return f"withheld  {withheld}"


def _missed(metrics: ProxyMetrics) -> list[str]:
    if not metrics.forgone_tokens:
        return []
    missed = f"~{metrics.forgone_tokens:,} input tokens"
    if metrics.forgone_dollars:
        missed = f"{dollars(metrics.forgone_dollars, estimated=True)}; {missed}"
    return [f"missed    {missed} were not cut, since the model could not recall them. {MENDING}"]
