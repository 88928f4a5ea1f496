"""Diagnostics: what would be withheld, and what is costly. None quotes a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Severity

from ctxsieve.cost.costly import Costly
from ctxsieve.cost.prices import dollars
from ctxsieve.editor.document import TYPICAL_RUN, DocumentAnalysis
from ctxsieve.lsp.editor.hints import tokens
from ctxsieve.lsp.editor.snapshot import Snapshot
from ctxsieve.privacy.placeholders import LOCAL_PATH, PRIVATE_FILE, VARIABLE, Finding
from ctxsieve.privacy.rules.paths import PathPattern
from ctxsieve.privacy.rules.sources import trimmed
from ctxsieve.privacy.rules.unmatched import UNMATCHED

MOST_FINDINGS = 1000
_COVERED = "agents that go through ctxsieve"
_COSTLY_TOKENS = 1000  # a smaller file gets only a faint mark
_COSTLY = {
    Costly.LOCKFILE: "A lockfile, which tells an agent little",
    Costly.GENERATED: "A generated file, whose source would tell an agent more",
    Costly.INSTRUCTIONS: "Instructions, which are paid for on every request",
}


@dataclass(frozen=True)
class Note:
    diagnostic: types.Diagnostic
    finding: Finding | None = None
    unmatched: PathPattern | None = None


def notes(page: Snapshot, analysis: DocumentAnalysis) -> list[Note]:
    if rule := analysis.rule:
        where = PurePath(rule.file).name if rule.file else "ctxsieve's defaults"
        message = f"Private, by the rule {rule.pattern} in {where}: withheld from {_COVERED}."
        return [Note(_on_file(page, PRIVATE_FILE, message, Severity.Information))]
    found = [_finding(page, finding) for finding in analysis.findings[:MOST_FINDINGS]]
    if more := len(analysis.findings) - len(found):
        message = f"{more:,} more places further down would be redacted, but are not marked."
        found.append(Note(_on_file(page, "more-findings", message, Severity.Warning)))
    found += (note for rule in analysis.unmatched for note in _unmatched(page, rule))
    if analysis.costly and (count := analysis.sizes.file.tokens):
        cost = dollars(analysis.over_a_run(count), estimated=True)
        run = f", {cost} over {TYPICAL_RUN} requests" if analysis.price else ""
        message = f"{_COSTLY[analysis.costly]}: {tokens(count, analysis.estimated)}{run}."
        severity = Severity.Information if count >= _COSTLY_TOKENS else Severity.Hint
        found.append(Note(_on_file(page, analysis.costly.value, message, severity)))
    return found


def failure(page: Snapshot, reason: str) -> types.Diagnostic:
    return _on_file(page, "not-checked", f"This file was not checked: {reason}", Severity.Error)


def broken_rules(page: Snapshot, reason: str, line: int) -> types.Diagnostic:
    """In the very file that is broken. `line` counts from 1, in the file as it was saved."""
    span = _whole_line(page, min(line, len(page.lines)) - 1)
    message = f"{reason}\nRequests through ctxsieve fail until this is mended and saved."
    return _diagnostic(span, "not-checked", message, Severity.Error)


def _unmatched(page: Snapshot, rule: PathPattern) -> Iterator[Note]:
    """Found by its text, which is right after unsaved edits and in settings too."""
    quoted = (f'"{rule.pattern}"', f"'{rule.pattern}'")
    for number, line in enumerate(page.lines):
        if trimmed(line) == rule.pattern or any(spelling in line for spelling in quoted):
            message = f"{rule.pattern} matches nothing. If its file has moved, mark that again."
            span = _whole_line(page, number)
            yield Note(_diagnostic(span, UNMATCHED, message, Severity.Warning), unmatched=rule)


def _finding(page: Snapshot, finding: Finding) -> Note:
    what = {
        PRIVATE_FILE: f"Text from the private file {finding.source}",
        VARIABLE: f"The private variable {finding.source}",
        LOCAL_PATH: "A local path",
    }.get(finding.kind, f"A secret ({finding.kind})")
    message = f"{what}: redacted for {_COVERED}."
    severity = Severity.Information if finding.kind == LOCAL_PATH else Severity.Warning
    span = page.range(finding.start, finding.end)
    return Note(_diagnostic(span, finding.kind, message, severity), finding)


def _on_file(page: Snapshot, code: str, message: str, severity: Severity) -> types.Diagnostic:
    return _diagnostic(_whole_line(page, 0), code, message, severity)


def _whole_line(page: Snapshot, number: int) -> types.Range:
    return types.Range(types.Position(number, 0), page.position(number, len(page.line(number))))


def _diagnostic(span: types.Range, code: str, message: str, severity: Severity) -> types.Diagnostic:
    return types.Diagnostic(span, message, severity, code=code, source="ctxsieve")
