"""What one proxy has seen since it started: for its metrics and its closing summary."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from threading import Lock

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from ctxsieve.privacy.redact import Finding
from ctxsieve.telemetry import Telemetry
from ctxsieve.telemetry.metrics import REFUSED, STOPPED_CALLS, Measurement
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.context import Report
from ctxsieve_protocol.ledger import Totals, Usage


class ProxyMetrics(Collector):
    def __init__(
        self,
        ledger: Callable[[], dict[str, Totals]],
        tell: Callable[[str], None],
        telemetry: Telemetry,
    ) -> None:
        self._ledger, self._telemetry = ledger, telemetry
        self.tell = tell  # shows the user one line
        self._lock = Lock()
        self._sessions: set[str] = set()
        self._before = self._ledger()  # a resumed session already has totals
        self.withheld: dict[str, str] = {}  # the kind of each distinct placeholder
        self.alerts: Counter[str] = Counter()
        self.plain_requests = 0  # without a conversation, and so not in the ledger
        self.refused_requests = 0
        self.stopped_calls = 0
        self.forgone_tokens, self.forgone_dollars = 0, 0.0  # for want of recall
        self.note_session: Callable[[str], None] = lambda name: None

    def add_request(self, session: str, report: Report) -> None:
        self.note_session(session)
        with self._lock:
            self._sessions.add(session)
            self.withheld |= {finding.placeholder: finding.kind for finding in report.findings}
            if report.forgone:
                self.forgone_tokens += report.forgone.tokens
                self.forgone_dollars += report.forgone.cost or 0
        self.add_alerts(report.alerts)

    def add_plain_request(self, findings: Iterable[Finding]) -> None:
        with self._lock:
            self.plain_requests += 1
            self.withheld |= {finding.placeholder: finding.kind for finding in findings}

    def add_alerts(self, alerts: Sequence[Alert]) -> None:
        for alert in alerts:
            with self._lock:
                self.alerts[alert.code] += 1
            self.tell(alert.message)

    def add_refused_request(self, message: str) -> None:
        self.refused_requests += 1
        self._telemetry.record(Measurement(REFUSED))
        self.tell(f"refused a request: {message}")

    def add_stopped_call(self, tool: str, refusal: str) -> None:
        with self._lock:
            self.stopped_calls += 1
        self._telemetry.record(Measurement(STOPPED_CALLS))
        self.tell(f"{tool} was answered: {refusal}")  # the agent shows only that it failed

    def totals(self) -> Totals:
        """From the ledger, so that every front end shows the same figures."""
        now = self._ledger()
        with self._lock:
            pairs = [(now[n], self._before.get(n, Totals())) for n in self._sessions if n in now]

        def growth(field: str) -> float | None:
            known = [(getattr(new, field), getattr(old, field)) for new, old in pairs]
            grown = [new - (old or 0) for new, old in known if new is not None]
            return sum(grown) if grown else None

        sums = ("requests", "tokens_before", "tokens_after", "spent", "saved", "unpriced")
        usage = {
            field: max(
                sum(getattr(new.usage, field) - getattr(old.usage, field) for new, old in pairs), 0
            )
            for field in Usage.model_fields
        }
        grown = {field: value for field in sums if (value := growth(field)) is not None}
        estimated = any(new.estimated for new, _ in pairs)
        stand_ins = sorted({name for new, _ in pairs for name in new.estimated_from})
        rest = {"usage": usage, "estimated": estimated, "estimated_from": stand_ins}
        return Totals.model_validate(grown | rest)

    def metrics(self) -> bytes:
        registry = CollectorRegistry()
        registry.register(self)
        return generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        totals = self.totals()
        usage = totals.usage
        with self._lock:
            redactions, alerts = Counter(self.withheld.values()), dict(self.alerts)
        requests = {"forwarded": totals.requests, "refused": self.refused_requests}
        yield _counter("requests", "Model requests", "outcome", requests)
        context = {"before": totals.tokens_before, "after": totals.tokens_after}
        yield _counter(
            "context_tokens", "Request sizes, before and after ctxsieve", "stage", context
        )
        billed = {
            "input": usage.input_tokens,
            "cache_read": usage.cache_read_tokens,
            "cache_write": usage.cache_write_tokens,
            "output": usage.output_tokens,
        }
        yield _counter("billed_tokens", "Tokens that the provider reported", "kind", billed)
        yield _counter("redactions", "Distinct values and passages withheld", "kind", redactions)
        yield _counter("alerts", "Alerts raised", "code", alerts)
        yield CounterMetricFamily("ctxsieve_stopped_calls", "Tool calls failed", self.stopped_calls)
        yield CounterMetricFamily(
            "ctxsieve_unpriced_requests", "Left out of dollars", totals.unpriced
        )
        # Gauges, since reported usage replaces an estimate and a rewrite costs before it pays.
        if totals.spent is not None:
            yield GaugeMetricFamily("ctxsieve_spent_dollars", "At list prices", totals.spent)
        if totals.saved is not None:
            yield GaugeMetricFamily("ctxsieve_saved_dollars", "Estimated and net", totals.saved)
        if prompt := usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens:
            share = usage.cache_read_tokens / prompt
            yield GaugeMetricFamily("ctxsieve_cache_hit_ratio", "Input read from the cache", share)


def _counter(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(f"ctxsieve_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
