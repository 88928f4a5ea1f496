"""A redacted file, and the ways in which a bundle shows one."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ctxsieve.privacy.placeholders import Finding, splice
from ctxsieve.text import jsontext
from ctxsieve.text.markers import marker
from ctxsieve.text.outline import split_lines

_SHORTER_THAN_ITS_NOTICE = 40  # characters of a gap
_LONGEST_HEADING = 100


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    name: str  # relative to its root
    path: str
    text: str
    lines: list[str]  # from `numbered_as_saved`
    findings: tuple[Finding, ...]
    odds: float  # that it bears on the goal; 0 when nothing speaks for it
    chosen: bool  # named by the caller


def numbered_as_saved(original: str, findings: Sequence[Finding]) -> list[str]:
    """The redacted lines, each at the index that it has in the file.

    Where one placeholder stands for several lines, the ones that it took are empty strings.
    """
    lines = split_lines(splice(original, ((f.start, f.end, f.placeholder) for f in findings)))
    taken: list[tuple[int, int]] = []  # the redacted line, and how many were joined to it
    line = done = 0
    for finding in findings:
        line += _line_ends(original[done : finding.start])
        if count := _line_ends(original[finding.start : finding.end]):
            taken.append((line, count))
        done = finding.end
    if not lines[-1]:
        lines.pop()
    for line, count in reversed(taken):
        lines[line + 1 : line + 1] = [""] * count
    return lines


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def whole(document: Document) -> str:
    return _element("file", document.name, "", document.text)


def excerpts(
    document: Document, lines: Sequence[str], shown: Collection[int], handle: str | None
) -> str:
    """The lines numbered in `shown`, with a notice for each gap."""
    runs = _runs(lines, shown)
    body: list[str] = []
    done = 0
    for start, end in runs:
        body += [f"[... lines {done + 1}-{start} ...]\n"] if done else []
        body += lines[start:end]
        done = end
    ranges = ",".join(f"{start + 1}-{end}" for start, end in runs)
    text = "".join(body)
    if handle:
        text = text.removesuffix("\n") + "\n" + marker("the rest of the file", handle)
    return _element("file", document.name, f' lines="{ranges}" of="{len(lines)}"', text)


def is_covered(lines: Sequence[str], shown: Collection[int]) -> bool:
    return _runs(lines, shown) == [(0, len(lines))]


def outline(document: Document, headings: Iterable[int], more: int, handle: str | None) -> str:
    """`more` is the number of headings that are left out."""
    rows = [f"{number + 1}: {_heading(document.lines[number])}" for number in sorted(headings)]
    rows += [f"[... {more} more ...]"] if more else []
    rows += [marker("the file's text", handle)] if handle else []
    return _element("outline", document.name, "", "\n".join(rows))


def _heading(line: str) -> str:
    text = line.strip()
    if len(text) <= _LONGEST_HEADING:
        return text
    return text[:_LONGEST_HEADING].rpartition(" ")[0] + " ..."  # never half a placeholder


def _runs(lines: Sequence[str], shown: Collection[int]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for number in sorted(shown):
        end = runs[-1][1] if runs else 0
        if _is_slight(lines, end, number):
            runs.append((runs.pop()[0] if runs else 0, number + 1))
        else:
            runs.append((number, number + 1))
    if runs and _is_slight(lines, runs[-1][1], len(lines)):
        runs.append((runs.pop()[0], len(lines)))
    return runs


def _is_slight(lines: Sequence[str], start: int, end: int) -> bool:
    sizes = accumulate(len(lines[number]) for number in range(start, end))
    return all(size < _SHORTER_THAN_ITS_NOTICE for size in sizes)


def _element(tag: str, name: str, attributes: str, text: str) -> str:
    body = text.removesuffix("\n")
    return f"<{tag} path={jsontext.dumps(name)}{attributes}>\n{body}\n</{tag}>"
