"""Diffs: changed lines stay exact. Lock files go, and a huge diff is shared among its files."""

from ctxsieve.compaction import signals
from ctxsieve.compaction.draft import Draft, Line, size_of
from ctxsieve.compaction.fit import Selection, notices
from ctxsieve.text.patterns import lazy_regex

_GENERATED = lazy_regex(r"(?:[.-]lock(?:\.json|\.yaml|b)?|go\.sum|\.min\.(?:js|css)|\.map)$")
_STAT = lazy_regex(r"( \S.{0,200}?) +\| +(\d+ [+-]*|Bin .*)")
_ROOM = 24_000  # characters


def shorten(draft: Draft) -> None:
    if not draft.handle:
        return
    lines = [_without_padding(line) for line in draft.lines]
    starts = [index for index, line in enumerate(lines) if line.text.startswith("diff --git ")]
    files = [range(a, b) for a, b in zip([0, *starts], [*starts, len(lines)], strict=True)]
    selection = Selection(lines)
    selection.take([*notices(lines), *starts, len(lines) - 1], _ROOM // 2)
    others = [line.text if line.text[:1] not in "+- @" else "" for line in lines]
    selection.take(signals.error_lines(others), _ROOM // 2)  # of commands beside the diff
    written = [file for file in files if file and not _is_bulk(lines[file.start], file, draft)]
    written.sort(key=lambda file: size_of(lines[file.start : file.stop]))
    for done, file in enumerate(written):  # small files whole, large ones in equal shares
        selection.extend(file, selection.size + (_ROOM - selection.size) // (len(written) - done))
    draft.update(lines, "diff")
    selection.apply(draft, "diff")


def _is_bulk(heading: Line, file: range, draft: Draft) -> bool:
    name = heading.text.rpartition("/")[2]
    asked_for = name in draft.action.command
    return len(file) > 30 and bool(_GENERATED.search(name)) and not asked_for


def _without_padding(line: Line) -> Line:
    stat = _STAT.fullmatch(line.text) if "  | " in line.text and len(line.text) < 300 else None
    return Line(f"{stat[1]} | {stat[2]}", line.at) if stat else line
