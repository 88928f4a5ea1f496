"""Search results: each file is named once, and a flood of hits is spread over its files."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from ctxsieve.compaction import relevance, signals
from ctxsieve.compaction.draft import Draft, Line, clip, counted, size_of
from ctxsieve.compaction.fit import Selection
from ctxsieve.compaction.listing import by_folder
from ctxsieve.text.markers import marker
from ctxsieve.text.patterns import lazy_regex

_HIT = lazy_regex(r"((?:[A-Za-z]:\\)?[^\s:][^:\t]{0,250}):(\d{1,8}:)?")
_PATH = lazy_regex(r"(?:[A-Za-z]:\\)?(?:[\w@~.+()\[\]$ -]*+[/\\])*+[\w@.+()\[\]$-]++")
_CONTEXT = lazy_regex(r"-(?:(\d{1,8})-)?")
_HEADING = lazy_regex(r"(\S{0,250}[/\\][^:]{1,250}):")
_UNDER_HEADING = lazy_regex(r"  Line (\d{1,8}): ")  # OpenCode groups hits itself
_DEFINITION = lazy_regex(
    r"[\d:]*\s*(?:(?:export|pub|public|async|static|default) )*"
    r"(?:def|class|func|function|fn|type|interface|struct|enum|trait|impl)\b"
)
_ALTERNATIVE = lazy_regex(r"""(?<=[|"'(])[\w-]{3,}(?=\\?\|)|(?<=\S\|)[\w-]{3,}(?=\\?[)"'])""")
_ROOM = 6000  # characters
_WIDE = 240  # a longer hit is prose or generated, and is clipped in a flood


@dataclass(slots=True)
class _FileHits:
    path: str
    lines: list[Line] = field(default_factory=list)
    hits: list[int] = field(default_factory=list)  # which lines; the others are context


def shorten(draft: Draft) -> None:
    pieces = _by_file(draft.lines)
    files = [piece for piece in pieces if isinstance(piece, _FileHits)]
    if len(files) == sum(len(file.lines) for file in files) and len(files) < 20:
        return
    flood = draft.handle and sum(size_of(file.lines) for file in files) > _ROOM
    shown = _choose(files, draft) if flood else None
    lines: list[Line] = []
    unnamed: list[_FileHits] = []
    for piece in pieces:
        if isinstance(piece, Line):
            lines.append(piece)
        elif shown is None or id(piece) in shown:
            lines += _render(piece, shown)
        else:
            unnamed.append(piece)
    if unnamed:
        lines += _names(unnamed)
    draft.update(lines, "search results", "some hits" if flood else "")


def _by_file(lines: list[Line]) -> list[Line | _FileHits]:
    hits = [_hit(line.text) for line in lines]
    upcoming = [""] * len(lines)  # context lines can only be told by the hit that they surround
    for index in reversed(range(len(lines) - 1)):
        following = hits[index + 1]
        upcoming[index] = following[1] if following else upcoming[index + 1]
    pieces: list[Line | _FileHits] = []
    headed = False
    for line, hit, next_path in zip(lines, hits, upcoming, strict=True):
        last = pieces[-1] if pieces and isinstance(pieces[-1], _FileHits) else None
        path, entry = _context(line, last.path if last else "", next_path)
        if last and (grouped := _UNDER_HEADING.match(line.text)):
            last.hits.append(len(last.lines))
            last.lines.append(Line(f"{grouped[1]}:{line.text[grouped.end() :]}", line.at))
            headed = True
        elif entry or hit:
            path = path if entry or not hit else hit[1]
            if last is None or last.path != path:
                pieces.append(last := _FileHits(path))
            if entry or not _HEADING.fullmatch(line.text):
                if not entry:
                    last.hits.append(len(last.lines))
                last.lines.append(entry or Line(line.text[len(path) + 1 :], line.at))
        elif last and line.text in ("--", "") and (next_path or headed):
            if line.text and next_path == last.path and last.lines and not last.lines[-1].number:
                last.lines.append(line)
        else:
            pieces.append(line)
    return pieces


def _hit(text: str) -> re.Match[str] | None:
    hit = _HIT.match(text) if ":" in text else None
    if hit and _PATH.fullmatch(hit[1]) and not text.startswith("//", hit.end()):
        named = "/" in hit[1] or "\\" in hit[1] or "." in hit[1]
        return hit if named and (hit[2] or " " not in hit[1]) else None
    return hit if hit and hit[2] and "/" in hit[1] and " " not in hit[1] else None


def _context(line: Line, *paths: str) -> tuple[str, Line | None]:
    for path in paths:
        # Claude Code spells a path in full on context lines, and relative on hits.
        start = line.text.find(path + "-", 0, 400) if path else -1
        whole = start == 0 or (start > 0 and _PATH.fullmatch(line.text, 0, start + len(path)))
        if whole and (gutter := _CONTEXT.match(line.text, start + len(path))):
            return path, Line(line.text[gutter.end() :], line.at, int(gutter[1] or 0))
    return "", None


def _choose(files: list[_FileHits], draft: Draft) -> set[int]:
    """The ids of the files and lines to show. Files take turns, and definitions go first."""
    by_goal = relevance.scores([file.path for file in files], draft.goal)
    ranked = sorted(range(len(files)), key=lambda n: (-by_goal[n], -len(files[n].hits)))
    offers: list[tuple[float, _FileHits, Line]] = []
    for place, file in enumerate(files[n] for n in ranked):
        offers += [(turn * (place + 10), file, line) for turn, line in _turns(file)]
    # Of a search for several names, the rare ones must not drown.
    texts = [line.text for _, _, line in offers]
    rare = relevance.naming(texts, draft.action.command) + relevance.naming(texts, draft.goal)
    alternatives = _ALTERNATIVE.findall(draft.action.command[:2000].lower())
    rare += signals.lines_holding(texts, tuple(alternatives[:12]), each=1)
    shown: set[int] = set()
    room = _ROOM
    for _, file, line in [*(offers[n] for n in rare), *sorted(offers, key=lambda o: o[0])]:
        if id(line) not in shown:
            line.text = clip(line.text, _WIDE)
            room -= len(line.text) + 1 + (0 if id(file) in shown else len(file.path) + 12)
            if room < 0:
                break
            shown |= {id(file), id(line)}
    return shown


def _turns(file: _FileHits) -> Iterator[tuple[float, Line]]:
    """A line of context waits behind its hit, the longer the farther it stands from it."""
    for index, line in enumerate(file.lines):
        after = bisect_right(file.hits, index)
        near = file.hits[max(after - 1, 0) : after + 1] or [0]
        distance = min(abs(hit - index) for hit in near)
        defines = not distance and _DEFINITION.match(line.text)
        yield (after / 8 if defines else max(after, 1) + 2 * distance), line


def _render(file: _FileHits, shown: set[int] | None) -> list[Line]:
    kept = [line for line in file.lines if shown is None or id(line) in shown]
    at, hidden = file.lines[0].at if file.lines else 0, len(file.lines) - len(kept)
    if len(kept) == 1 and not hidden and not kept[0].number:
        return [Line(f"{file.path}:{kept[0].text}", at)]
    return [Line(f"{file.path} (+{hidden} cut)" if hidden else f"{file.path}:", at), *kept]


def _names(files: list[_FileHits]) -> list[Line]:
    """The files of which no hit is shown, by name as far as there is room."""
    folders = by_folder([Line(path) for path in sorted({file.path for file in files})])
    selection = Selection(folders)
    selection.extend(range(len(folders)), _ROOM // 2)
    note = marker(f"hits cut in {counted(len(files), 'more file')}:", None)
    return [Line(note, stands_for=1), *selection.result()[0]]
