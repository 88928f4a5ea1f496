"""The shorteners, in the order in which they run. A new one is a module and a row here."""

from ctxsieve.compaction import (
    data,
    diffs,
    gutter,
    json_stream,
    listing,
    logs,
    pages,
    search,
    skim,
    tables,
    terminal,
    tracebacks,
)
from ctxsieve.compaction.draft import Draft
from ctxsieve.compaction.kinds import NOTHING, ContentKind, sniff
from ctxsieve.compaction.tools import (
    gh_run,
    git_blame,
    git_status,
    go_json,
    pytest_report,
    rust_lints,
    terraform,
)
from ctxsieve.compaction.truncate import FILE_CAP, cap

_QUOTED = ContentKind.FILE | ContentKind.HITS
_NAMES_FILES = ContentKind.HITS | ContentKind.LISTING | ContentKind.DIFF
_NOT_A_LOG = _QUOTED | ContentKind.DIFF | ContentKind.DOCUMENT
# Each takes the whole text if it knows the format, and returns whether it did.
_DOCUMENTS = (pages.shorten, data.shorten)
# Each works on the lines of a result that holds any of the first kinds and none of the second.
_LINES = (
    (go_json.shorten, ContentKind.LOG, _NOT_A_LOG),
    (json_stream.shorten, ~NOTHING, _NAMES_FILES),
    (gh_run.shorten, ContentKind.LOG, _NOT_A_LOG),
    (git_status.shorten, ContentKind.LOG, _QUOTED),
    (git_blame.shorten, ContentKind.FILE, NOTHING),
    (skim.shorten, _NAMES_FILES, NOTHING),
    (search.shorten, ContentKind.HITS, NOTHING),
    (listing.shorten, ContentKind.LISTING, NOTHING),
    (gutter.lift, _QUOTED, NOTHING),
    (diffs.shorten, ContentKind.DIFF, _QUOTED),
    (terraform.shorten, ContentKind.LOG, _NOT_A_LOG),
    (tables.shorten, ~NOTHING, _NAMES_FILES),
    (skim.shorten, ~NOTHING, NOTHING),
    (rust_lints.shorten, ContentKind.LOG, _NOT_A_LOG),
    (pytest_report.shorten, ContentKind.LOG, _NOT_A_LOG),
    (tracebacks.shorten, ContentKind.LOG, _NOT_A_LOG),
    (logs.shorten, ContentKind.LOG, _NOT_A_LOG),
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
    skim.split(draft, first_line)
    for shorten, wanted, unwanted in _LINES:
        if draft.content & wanted and not draft.content & unwanted:
            shorten(draft)
