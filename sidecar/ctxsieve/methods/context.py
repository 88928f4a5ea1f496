"""`context/…`: bundles, and getting back what they cut."""

from ctxsieve.compaction.envelope import unwrap
from ctxsieve.session.recall import Handles
from ctxsieve.text.excerpt import excerpt
from ctxsieve.text.paging import page_of
from ctxsieve_protocol.context import RecallParams, RecallResult


def recall(handles: Handles, params: RecallParams) -> RecallResult:
    text = handles.recall(params.handle)
    if (params.start or params.end or params.pattern) and (envelope := unwrap(text)).quoted:
        text = envelope.body  # output inside a JSON string is one line until it is unquoted
    text = excerpt(text, params.start, params.end, params.pattern)
    first_line = None if params.pattern else params.start or 1
    page = page_of(text, params.page, params.budget, first_line)
    return RecallResult(text=page.text, next_page=params.page + 1 if page.has_more else None)
