"""What a scan found, less what the baseline accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctxsieve.privacy.baseline import BASELINE_FILE, Baseline
from ctxsieve.privacy.placeholders import PRIVATE_FILE
from ctxsieve.privacy.scan import Hit, Scanned
from ctxsieve.text.figures import counted

STDIN = Path("-")


@dataclass(kw_only=True)
class ScanReport:
    baseline: Baseline
    staged: bool  # then a private file is itself a finding
    accepting: bool  # what is found goes into the baseline
    alerts: Sequence[tuple[str, str]]
    files: int = 0
    accepted: int = 0
    private: list[tuple[Path, str]] = field(default_factory=list)  # each with its rule
    hits: list[tuple[Path, Hit]] = field(default_factory=list)
    skipped: list[tuple[Path, str]] = field(default_factory=list)  # each with the reason

    def add(self, path: Path, scanned: Scanned) -> None:
        self.files += 1
        self.hits += ((path, hit) for hit in scanned.hits if not self._accepts(path, hit))
        if scanned.rule and not (self.staged and self._accepts(path, None)):
            self.private.append((path, scanned.rule))
        if scanned.skipped:
            self.skipped.append((path, scanned.skipped))

    @property
    def staged_private(self) -> list[tuple[Path, str]]:
        return self.private if self.staged else []

    @property
    def failed(self) -> bool:
        return bool(self.hits or self.staged_private)

    def as_json(self) -> dict[str, Any]:
        whole_file = Hit(1, 1, PRIVATE_FILE, None, None, "")
        hits = [*((path, whole_file) for path, _ in self.staged_private), *self.hits]
        shown = ("line", "column", "kind", "source", "hash")
        return {
            "files": self.files,
            "private": [{"path": _name(path), "rule": rule} for path, rule in self.private],
            "findings": [
                {"path": _name(path), **{key: getattr(hit, key) for key in shown}}
                for path, hit in hits
            ],
            "accepted": self.accepted,
            "skipped": [{"path": _name(path), "reason": why} for path, why in self.skipped],
            "alerts": [{"code": code, "message": message} for code, message in self.alerts],
        }

    def lines(self) -> Iterator[str]:
        yield from self._private_lines()
        for path, hit in self.hits:
            about = f"from {hit.source}" if hit.source else hit.hash
            yield f"{_name(path)}:{hit.line}:{hit.column}: {hit.kind} {about}"
        yield from (f"{_name(path)}: not scanned: {why}" for path, why in self.skipped)
        yield from (message for _, message in self.alerts)
        found = counted(len(self.hits), "finding") if self.hits else "no findings"
        scanned = counted(self.files, "staged file" if self.staged else "file")
        yield f"Scanned {scanned}: {len(self.private):,} private, {found} in the others."
        if self.accepted:
            yield f"{BASELINE_FILE} accepts {counted(self.accepted, 'finding')}."
        if self.staged_private:
            yield "To leave a file out of the commit: git reset -- FILE"
        if self.staged_private or (any(it != STDIN for it, _ in self.hits) and not self.accepting):
            command = "ctxsieve scan --staged" if self.staged else "ctxsieve scan"
            yield f"To accept these in the repository: {command} --accept"
        if any(hit.hash for _, hit in self.hits):
            yield "To let a false alarm through to models: ctxsieve private allow HASH"

    def _private_lines(self) -> Iterator[str]:
        by_rule: dict[str, list[Path]] = {}
        for path, rule in self.private:
            if self.staged:
                yield f"{_name(path)}: staged, but private by {rule}"
            else:
                by_rule.setdefault(rule, []).append(path)
        for rule, (first, *others) in by_rule.items():
            more = f" and {len(others):,} more" if others else ""
            yield f"{_name(first)}{more}: withheld by {rule}"

    def _accepts(self, path: Path, hit: Hit | None) -> bool:
        if path == STDIN:
            return False
        accepted = self.baseline.accepts(path, hit) or (
            self.accepting and self.baseline.add(path, hit)
        )
        self.accepted += accepted
        return accepted


def _name(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
