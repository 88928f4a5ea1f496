"""The shorteners, in the order in which they run. A new one is a module and a row here."""

from ctxsieve.compaction import data, diffs, gutter, listing, logs, pages, search, terminal
from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.kinds import NOTHING, ContentKind, sniff
from ctxsieve.compaction.skim import lines_of
from ctxsieve.compaction.truncate import FILE_CAP, cap

_QUOTED = ContentKind.FILE | ContentKind.HITS
# Each takes the whole text if it knows the format, and returns whether it did.
_DOCUMENTS = (pages.shorten, data.shorten)
# Each works on the lines of a result that holds any of the first kinds and none of the second.
_LINES = (
    (search.shorten, ContentKind.HITS, NOTHING),
    (listing.shorten, ContentKind.LISTING, NOTHING),
    (gutter.lift, _QUOTED, NOTHING),
    (diffs.shorten, ContentKind.DIFF, _QUOTED),
    (logs.shorten, ContentKind.LOG, _QUOTED | ContentKind.DIFF | ContentKind.DOCUMENT),
    (cap, ~NOTHING, NOTHING),
)


def apply(draft: Draft, first_line: int) -> None:
    is_file = ContentKind.FILE in draft.content
    exact = is_file and not (draft.handle and len(draft.body) > FILE_CAP)
    if draft.handle and not is_file:
        terminal.clean(draft)
    if not exact and any(shorten(draft) for shorten in _DOCUMENTS):
        draft.content = ContentKind.DOCUMENT
        return
    draft.content = sniff(draft.content, draft.body, draft.exit_code)
    draft.lines = lines_of(draft, first_line)
    for shorten, wanted, unwanted in _LINES:
        if draft.content & wanted and not draft.content & unwanted:
            shorten(draft)
