"""The lines that a coverage report says were never run."""

import re
from collections import defaultdict

from ctxsieve.text.patterns import lazy_regex

_LINES = r"(?P<lines>\d[\d, \-]*(?:(?:->(?:\d+|exit))[\d, \-]*)*)"
_PATH = r"(?P<path>[^\s|:]+\.\w+)"
_ROWS = (
    rf"{_PATH}(?: +\d+){{2,4}} +[\d.]+%(?: +{_LINES})?",  # coverage.py
    rf" *{_PATH} *(?:\| *[\d.]+ *){{3,4}}\| *(?:\.\.\.[\d-]*,?)?{_LINES}?",  # Jest, Vitest, c8, Bun
    rf"(?:#|ℹ) +{_PATH} *(?:\| *[\d.]+ *){{3}}\| *{_LINES}?",  # node --test
    rf"{_PATH} \([\d.]+%\)(?:: Missing lines {_LINES})?",  # diff-cover
    rf"\|\| {_PATH}: {_LINES}",  # cargo-tarpaulin
)
_ROW = [lazy_regex(rf"^{row} *\r?$", re.M) for row in _ROWS]
_GO_BLOCK = lazy_regex(rf"^{_PATH}:(?P<first>\d+)\.\d+,(?P<last>\d+)\.\d+ \d+ (?P<runs>\d+)", re.M)
_IS_REPORT = lazy_regex(r"Missing|[Uu]ncovered [Ll]ine|\.go:\d+\.\d+,")
# A branch that was not taken, as in `3->5`, names two lines that were run.
_RANGE = lazy_regex(r"(?<![\d>-])(\d{1,7})(?:-(\d{1,7}))?(?![\d-])")
_SCANNED = 500_000

Report = dict[str, list[range]]


def lines_not_run(output: str) -> Report:
    """By file, as the report spells it. Empty when the output holds no report."""
    output = output[-_SCANNED:]
    if not _IS_REPORT.search(output):
        return {}
    report: Report = defaultdict(list)
    for row in (row for pattern in _ROW for row in pattern.finditer(output)):
        spans = _RANGE.findall(row["lines"] or "")
        missed = [range(int(first), int(last or first) + 1) for first, last in spans]
        # A table may list two files by the same last name. Then neither can be told.
        report[row["path"]] = [] if row["path"] in report else missed
    blocks = list(_GO_BLOCK.finditer(output))
    run = {block[0].rpartition(" ")[0] for block in blocks if int(block["runs"])}
    for block in blocks:
        missed = [range(int(block["first"]) + 1, int(block["last"]) + 1)]  # it opens on a run line
        report[block["path"]] += [] if block[0].rpartition(" ")[0] in run else missed
    return dict(report)


def entry_for(report: Report, path: str) -> list[range] | None:
    """The entry that ends most like `path`, since each tool starts its paths elsewhere."""
    wanted, fits = _backwards(path), dict[str, int]()
    for name in report:
        pairs = list(zip(_backwards(name), wanted, strict=False))
        same = next((n for n, (a, b) in enumerate(pairs) if a != b), len(pairs))
        if same >= min(len(pairs), 1 if name.endswith(".go") else 2):  # Go's start at the module
            fits[name] = same
    best = [name for name, same in fits.items() if same == max(fits.values())]
    return report[best[0]] if len(best) == 1 else None


def _backwards(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", path) if part != "."][::-1]
