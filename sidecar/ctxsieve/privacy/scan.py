"""What redaction would take out of the workspace's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ctxsieve.privacy.placeholders import LOCAL_PATH
from ctxsieve.privacy.redact import Redactor
from ctxsieve.text.encoding import SAMPLE, decode, is_binary
from ctxsieve.workspace.git import StagedFile, staged_contents

LARGEST = 64 << 20


@dataclass(frozen=True, slots=True)
class Hit:
    line: int
    column: int
    kind: str
    source: str | None
    hash: str | None
    value: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Scanned:
    rule: str | None = None  # the file is private, and withheld whole
    hits: tuple[Hit, ...] = ()
    skipped: str | None = None  # why it was not read


_TOO_LARGE = Scanned(skipped=f"larger than {LARGEST >> 20} MB")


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
    return _TOO_LARGE if len(data) > LARGEST else _scan_bytes(redactor, data)


def scan_staged(redactor: Redactor, folder: Path, files: Sequence[StagedFile]) -> Iterator[Scanned]:
    """Each file in turn, by its staged name and content: the working tree may have neither."""
    paths = redactor.paths
    contents = staged_contents(folder, [file for file in files if file.size <= LARGEST])
    for file in files:
        data = next(contents) if file.size <= LARGEST else None
        if rule := paths.listed(paths.absolute(str(file.path))):
            yield Scanned(rule=rule.pattern)
        elif data is None:
            yield _TOO_LARGE
        else:
            yield Scanned() if is_binary(data) else _scan_bytes(redactor, data)


def _scan_bytes(redactor: Redactor, data: bytes) -> Scanned:
    """The same findings whichever line ends git has checked out, so that a baseline holds."""
    return Scanned(hits=tuple(find_hits(redactor, decode(data).replace("\r\n", "\n"))))


def find_hits(redactor: Redactor, text: str) -> Iterator[Hit]:
    line, counted, line_start = 1, 0, 0
    for finding in redactor.find(text):
        if breaks := text.count("\n", counted, finding.start):
            line, line_start = line + breaks, text.rfind("\n", counted, finding.start) + 1
        counted = finding.start
        if finding.kind != LOCAL_PATH:
            column, value = counted - line_start + 1, text[finding.start : finding.end]
            yield Hit(line, column, finding.kind, finding.source, finding.hash, value)
