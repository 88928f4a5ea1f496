"""A proxy inside the sidecar, for a harness that leaves its requests to an SDK."""

from ctxsieve_protocol.base import Method, Model, Params
from ctxsieve_protocol.ledger import Totals

SESSION_HEADER = "X-Ctxsieve-Session"  # names a request's session, percent-encoded; never sent on


class ListenParams(Params):
    upstream: str
    """The provider's base address. A request's path is added to it."""


class ListenResult(Model):
    address: str
    """On loopback, and the same for each call with this upstream. It ends with the sidecar."""


class ProxySummaryParams(Params):
    pass


class ProxySummary(Model):
    totals: Totals
    """Of the sessions that went through the proxy, since this sidecar started."""
    lines: list[str]
    """For a person, as at the end of `ctxsieve run`. Empty when no request came through."""


LISTEN = Method(
    "ctxsieve/proxy/listen",
    ListenParams,
    ListenResult,
    "Open an address that bundles requests, forwards them, and restores and records the replies.",
)
PROXY_SUMMARY = Method(
    "ctxsieve/proxy/summary",
    ProxySummaryParams,
    ProxySummary,
    "What the requests through those addresses cost and saved, and what was withheld.",
)
