"""`context/…`: bundles, and getting back what they cut."""

from ctxsieve.core.excerpt import excerpt
from ctxsieve.service import Service
from ctxsieve.service.bundle import bundle
from ctxsieve_protocol.context import RecallParams, RecallResult

__all__ = ["bundle", "recall"]


def recall(service: Service, params: RecallParams) -> RecallResult:
    text = service.handles.recall(params.handle)
    return RecallResult(text=excerpt(text, params.start, params.end, params.pattern))
