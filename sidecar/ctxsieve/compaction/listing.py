"""File listings: each folder is named once, and a long `ls -l` keeps only sizes and names."""

import re
from collections import Counter
from itertools import groupby

from ctxsieve.compaction import relevance
from ctxsieve.compaction.draft import Draft, Line, size_of
from ctxsieve.compaction.fit import Selection, notices
from ctxsieve.compaction.kinds import ContentKind
from ctxsieve.text.patterns import lazy_regex

_PATH = lazy_regex(r"([^\s:,{}]{0,300}[/\\])([^\s:,{}/\\]{1,200}/?)")
_FOLDER = lazy_regex(r"\.?[^\s:]{0,300}:")
_NAME = lazy_regex(r"[^\s:,{}<]{1,200}")
_LONG = lazy_regex(
    r"([-dl][-rwxsStT]{9})[@+.]? +\d+ +\S+ +\S+ +(\S+) +(?:\w+ +\w+ +[\d:]+|[\d-]+ [\d:]+) (.+)"
)
_ABOUT_DETAILS = lazy_regex(r"\bls +(?:-\w+ +){0,5}(?:-\w*[tuc]|--(?:full-)?time)")
_MANY = 15  # lines
_ROOM = 7000  # characters
_ROW = 25  # names on one line


def shorten(draft: Draft) -> None:
    alone = ContentKind.FILE not in draft.content  # the result holds nothing but listings
    if len(draft.lines) < _MANY // 2:
        return
    if draft.handle and not _ABOUT_DETAILS.search(draft.action.command):
        _drop_details(draft)
    grouped = by_folder(_as_paths(draft.lines) if alone else draft.lines)
    if size_of(grouped) > _ROOM and all(_PATH.fullmatch(n.text) for n in draft.lines if n.text):
        unplaced = map(Line, filter(None, draft.texts))  # parallel walks mix folders
        grouped = by_folder(sorted(unplaced, key=lambda line: line.text.rpartition("/")[0]))
    if size_of(grouped) < draft.size * 0.85 or size_of(grouped) > _ROOM:
        draft.update(grouped, "listing")
    if alone and draft.handle and draft.size > _ROOM:
        _cap(draft)


def _drop_details(draft: Draft) -> None:
    rows = [_LONG.fullmatch(line.text.rstrip("\r")) for line in draft.lines]
    modes = Counter(row[1] for row in rows if row and row[1][0] == "-")
    if sum(map(bool, rows)) < _MANY:
        return
    usual = modes.most_common(1)[0][0] if modes else ""
    lines = [
        Line(_entry(row, usual), line.at) if row else line
        for line, row in zip(draft.lines, rows, strict=True)
    ]
    draft.update(lines, "listing", "owners, dates and usual modes")


def _entry(row: re.Match[str], usual_mode: str) -> str:
    mode, size, name = row.groups()
    if mode[0] == "d":
        return name.rstrip("/") + "/"
    return f"{name} {size}" if mode == usual_mode else f"{name} {size} {mode}"


def _as_paths(lines: list[Line]) -> list[Line]:
    """`ls -R` names a folder and then its entries; this spells each entry's path."""
    if sum(line.text.endswith(":") for line in lines) < 3:
        return lines
    paths: list[Line] = []
    folder = ""
    for line, following in zip(lines, [*lines[1:], Line("")], strict=True):
        if _FOLDER.fullmatch(line.text) and _NAME.fullmatch(following.text):
            folder = line.text[:-1].rstrip("/") + "/"
        elif folder and _NAME.fullmatch(line.text):
            paths.append(Line(folder + line.text, line.at))
        elif line.text:
            paths.append(line)
        else:
            folder = ""
    return paths


def by_folder(lines: list[Line]) -> list[Line]:
    """Neighbours in one folder become `src/{a.py,b.py}`, as a shell would expand it."""
    grouped: list[Line] = []
    parsed = ((_PATH.fullmatch(line.text.rstrip("\r")), line) for line in lines)
    for folder, members in groupby(parsed, lambda pair: pair[0] and pair[0][1]):
        pairs = list(members)
        if not folder or len(pairs) == 1:
            grouped += [line for _, line in pairs]
            continue
        for start in range(0, len(pairs), _ROW):
            names = [path[2] for path, _ in pairs[start : start + _ROW] if path]
            joined = "{" + ",".join(names) + "}" if names[1:] else names[0]
            grouped.append(Line(folder + joined, pairs[start][1].at))
    return grouped


def _cap(draft: Draft) -> None:
    texts = draft.texts
    selection = Selection(draft.lines)
    selection.take([*notices(draft.lines), *relevance.naming(texts, draft.goal)], _ROOM)
    # Shallow folders come first, and those that show many names for their length.
    cost = [text.count("/") * len(text) / (text.count(",") + 1) for text in texts]
    selection.take(sorted(range(len(texts)), key=cost.__getitem__), _ROOM)
    selection.apply(draft, "listing")
