"""`context/…`: bundles, and getting back what they cut."""

from ctxsieve.compaction.envelope import unwrap
from ctxsieve.pipeline import bundle
from ctxsieve.service import Service
from ctxsieve.text.excerpt import excerpt
from ctxsieve_protocol.context import RecallParams, RecallResult

__all__ = ["bundle", "recall"]


def recall(service: Service, params: RecallParams) -> RecallResult:
    text = service.handles.recall(params.handle)
    if (params.start or params.end or params.pattern) and (envelope := unwrap(text)).quoted:
        text = envelope.body  # output inside a JSON string is one line until it is unquoted
    return RecallResult(text=excerpt(text, params.start, params.end, params.pattern))
