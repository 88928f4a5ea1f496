"""What redaction would take out of the workspace's files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.privacy.placeholders import LOCAL_PATH
from ctxsieve.privacy.redact import Redactor
from ctxsieve.text.encoding import SAMPLE, decode, is_binary

LARGEST = 64 << 20


@dataclass(frozen=True, slots=True)
class Hit:
    line: int
    column: int
    kind: str
    source: str | None
    hash: str | None


@dataclass(frozen=True, slots=True)
class Scanned:
    rule: str | None = None  # the file is private, and withheld whole
    hits: tuple[Hit, ...] = ()
    skipped: str | None = None  # why it was not read


def scan_file(redactor: Redactor, path: Path) -> Scanned:
    if rule := redactor.paths.rule(str(path)):
        return Scanned(rule=rule.pattern)
    try:
        if not path.is_file():
            return Scanned()
        with path.open("rb") as file:
            if is_binary(data := file.read(SAMPLE)):
                return Scanned()
            data += file.read(LARGEST)
    except OSError as error:
        return Scanned(skipped=error.strerror)
    if len(data) > LARGEST:
        return Scanned(skipped=f"larger than {LARGEST >> 20} MB")
    return Scanned(hits=tuple(find_hits(redactor, decode(data))))


def find_hits(redactor: Redactor, text: str) -> Iterator[Hit]:
    line, counted, line_start = 1, 0, 0
    for finding in redactor.find(text):
        if breaks := text.count("\n", counted, finding.start):
            line, line_start = line + breaks, text.rfind("\n", counted, finding.start) + 1
        counted = finding.start
        if finding.kind != LOCAL_PATH:
            yield Hit(line, counted - line_start + 1, finding.kind, finding.source, finding.hash)
