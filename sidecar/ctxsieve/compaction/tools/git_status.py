"""`git status`, and the files of a commit: every name stays, grouped by state and folder."""

from itertools import groupby

from ctxsieve.compaction import groups
from ctxsieve.compaction.draft import Draft, Line
from ctxsieve.compaction.groups import Group
from ctxsieve.compaction.listing import by_folder
from ctxsieve.text.patterns import lazy_regex

_LONG = lazy_regex(r"\t(?:([a-z ]+:) +)?(\S.*)| ((?:create|delete) mode \d+) (\S.*)")
_SHORT = lazy_regex(r"([ MADRCTU?!]{2})(?<!  ) (\S.*)")
_HEADINGS = ("Changes to be", "Changes not staged", "Untracked files:", "Unmerged paths:")
_ASKS_FOR_STATUS = lazy_regex(r"\bgit\b[^|;&\n]{0,200} status\b")
_GONE = lazy_regex(r"\s*(?:delete|.?D\b)")
_MANY = 15  # files


def shorten(draft: Draft) -> None:
    is_asked = _ASKS_FOR_STATUS.search(draft.action.command)
    if not (
        is_asked
        or any(sign in draft.body for sign in (*_HEADINGS, " create mode ", " delete mode "))
    ):
        return
    entries = _entries(draft, short=bool(is_asked))
    if sum(map(bool, entries)) < _MANY:
        return
    lines: list[Line] = []
    pairs = zip(entries, draft.lines, strict=True)
    for is_entry, run in groupby(pairs, lambda pair: bool(pair[0])):
        by_state: dict[str, list[Line]] = {}
        for entry, line in run:
            if entry:
                by_state.setdefault(entry[0], []).append(Line(entry[1], line.at))
            else:
                line.pinned = line.pinned or line.text.startswith(_HEADINGS)
                lines.append(line)
        for state, paths in by_state.items() if is_entry else ():
            lines += [Line(state + p.text, p.at, pinned=True) for p in by_folder(paths)]
    draft.update(lines, "git status")
    if not draft.tagged and (draft.budget or draft.size > groups.ROOM):
        gone = [n for n, line in enumerate(lines) if line.pinned and _GONE.match(line.text)]
        groups.tag(draft, [Group("lines of deleted files", gone)])


def _entries(draft: Draft, *, short: bool) -> list[tuple[str, str] | None]:
    """The state and the path on each line that names a file."""
    entries: list[tuple[str, str] | None] = []
    listing = False
    for text in draft.texts:
        short = short and not text.startswith("diff --git ")
        listing = text.startswith(_HEADINGS) or (listing and text.startswith(("\t", "  (")))
        long = _LONG.fullmatch(text)
        if long and long[3]:
            entries.append((f" {long[3]} ", long[4]))
        elif long and listing:
            entries.append((f"\t{long[1]} " if long[1] else "\t", long[2]))
        else:
            found = _SHORT.fullmatch(text) if short else None
            entries.append((f"{found[1]} ", found[2]) if found else None)
    return entries
