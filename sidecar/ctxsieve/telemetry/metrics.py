"""What is exported. Every attribute is from a fixed list, so none can hold a user's text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ctxsieve.cost.listed import listed_as
from ctxsieve.privacy.placeholders import LOCAL_PATH, PRIVATE_FILE, VARIABLE
from ctxsieve.session.summary import dollars_of
from ctxsieve_protocol.ledger import LedgerEntry

TOKEN_BUCKETS = [4**power for power in range(14)]  # as the GenAI conventions advise
_OTHER = "_OTHER"
_CONVENTIONAL = {"google": "gcp.gen_ai", "mistral": "mistral_ai", "x-ai": "x_ai"}


class Metric(NamedTuple):
    name: str
    unit: str
    kind: Literal["counter", "up-down", "histogram"]
    description: str


TOKEN_USAGE = Metric(
    "gen_ai.client.token.usage", "{token}", "histogram", "Number of input and output tokens used"
)
REQUESTS = Metric("ctxsieve.requests", "{request}", "counter", "Model requests")
REFUSED = Metric("ctxsieve.refused_requests", "{request}", "counter", "Refused by the proxy")
CONTEXT = Metric("ctxsieve.context_tokens", "{token}", "counter", "Before and after ctxsieve")
BILLED = Metric("ctxsieve.billed_tokens", "{token}", "counter", "As the provider reported")
REDACTIONS = Metric("ctxsieve.redactions", "{finding}", "counter", "Values and passages withheld")
ALERTS = Metric("ctxsieve.alerts", "{alert}", "counter", "Alerts raised")
STOPPED_CALLS = Metric("ctxsieve.stopped_calls", "{call}", "counter", "Tool calls stopped")
# These can fall: reported usage replaces an estimate, and a rewrite costs before it pays.
SPENT = Metric("ctxsieve.spent", "{USD}", "up-down", "As in the ledger")
SAVED = Metric("ctxsieve.saved", "{USD}", "up-down", "Estimated and net")
UNPRICED = Metric("ctxsieve.unpriced_requests", "{request}", "up-down", "Left out of dollars")


class Measurement(NamedTuple):
    metric: Metric
    value: float = 1
    attributes: dict[str, str] = {}


@dataclass(frozen=True)
class LedgerChange:
    earlier: LedgerEntry | None  # None for a new request
    entry: LedgerEntry


Event = Measurement | LedgerChange


def measurements(event: Event) -> Iterator[Measurement]:
    if isinstance(event, Measurement):
        yield event
        return
    earlier, entry = event.earlier, event.entry
    maker, name = (entry.model and listed_as(entry.model)) or (_OTHER, _OTHER)
    model = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _CONVENTIONAL.get(maker, maker),
        "gen_ai.request.model": name,
    }
    for counted, sign in ((entry, 1), (earlier, -1)):
        if counted and (dollars := dollars_of(counted)) is not None:
            yield Measurement(SPENT, sign * dollars, model)
        elif counted:
            yield Measurement(UNPRICED, sign, model)
    if earlier is None:
        yield from _of_request(entry, model)
    if not (earlier and earlier.usage):  # a second report corrects the dollars only
        yield from _of_usage(entry, model)


def _of_request(entry: LedgerEntry, model: dict[str, str]) -> Iterator[Measurement]:
    yield Measurement(REQUESTS, 1, model)
    yield Measurement(CONTEXT, entry.tokens.before, model | {"ctxsieve.stage": "before"})
    yield Measurement(CONTEXT, entry.tokens.after, model | {"ctxsieve.stage": "after"})
    if entry.cost:
        yield Measurement(SAVED, entry.cost.before - entry.cost.after, model)
    for finding in entry.findings:
        # A secret's own kind may be the name that a project gave to its rule.
        kind = finding.kind if finding.kind in (PRIVATE_FILE, VARIABLE, LOCAL_PATH) else "secret"
        yield Measurement(REDACTIONS, finding.count, {"ctxsieve.kind": kind})


def _of_usage(entry: LedgerEntry, model: dict[str, str]) -> Iterator[Measurement]:
    if (usage := entry.usage) is None:
        return
    prompt = {
        "input": usage.input_tokens,
        "cache_read": usage.cache_read_tokens,
        "cache_write": usage.cache_write_tokens,
    }
    for kind, tokens in (prompt | {"output": usage.output_tokens}).items():
        yield Measurement(BILLED, tokens, model | {"ctxsieve.kind": kind})
    for kind, tokens in (("input", sum(prompt.values())), ("output", usage.output_tokens)):
        if sum(prompt.values()) or usage.output_tokens:  # a failed request used nothing
            yield Measurement(TOKEN_USAGE, tokens, model | {"gen_ai.token.type": kind})
