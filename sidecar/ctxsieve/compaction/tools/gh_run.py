"""GitHub Actions, as `gh run` prints it."""

import re

from ctxsieve.compaction.draft import Draft, counted
from ctxsieve.compaction.fit import gap

_STAMP = re.compile(r"((?:[^\t]{1,200}\t){0,2})\ufeff?\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z ?")
_REFRESH = ("Refreshing run status every ", "Refreshing checks status every ")


def shorten(draft: Draft) -> None:
    if draft.handle:
        _drop_stamps(draft)
        _drop_old_screens(draft)


def _drop_stamps(draft: Draft) -> None:
    """A log has the job, the step and the time on every line."""
    step = ""
    for line in draft.lines:
        if "Z" in line.text and (stamp := _STAMP.match(line.text)):
            line.text = line.text[stamp.end() :]
            if stamp[1] != step:
                line.text, step = stamp[1] + line.text, stamp[1]
            draft.update(draft.lines, "log", "timestamps")


def _drop_old_screens(draft: Draft) -> None:
    """`watch` draws the whole run again every few seconds. The last drawing may be half done."""
    lines = draft.lines
    starts = [index for index, line in enumerate(lines) if line.text.startswith(_REFRESH)]
    if len(starts) > 2:
        first, last = starts[0], starts[-2]
        kept = [*lines[:first], gap(lines[first].at, last - first), *lines[last:]]
        draft.update(kept, "log", counted(len(starts) - 2, "earlier screen"))
