"""What stands in for withheld text, and the memory of what each one stands for."""

import hashlib
import re
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctxsieve.text.encoding import to_bytes
from ctxsieve.text.markers import marker
from ctxsieve.text.patterns import lazy_regex

PRIVATE_FILE, VARIABLE, LOCAL_PATH = "private-file", "variable", "local-path"
PRIVATE_VALUE = "private-value"

PLACEHOLDER = lazy_regex(
    r"__SIEVE_(?P<kind>[a-z0-9_]{1,60}?)_(?P<hash>[0-9a-f]{12})__"
    r"|\[ctxsieve: (?P<lines>\d+ lines )?withheld, from private file [^\[\]\n]{1,200}? "
    r"#(?P<noted>[0-9a-f]{12})\]"
)
_REMEMBERED_CHARACTERS = 16_000_000

Edits = Sequence[tuple[int, int, str]]  # start, end and replacement


class Span(NamedTuple):
    """A stretch of text that must not leave."""

    start: int
    end: int
    kind: str
    source: str | None = None  # for a local path: its alias


@dataclass(frozen=True, slots=True)
class Finding:
    """`text[start:end]`, of the text as it came, gives way to `placeholder`."""

    kind: str
    placeholder: str
    source: str | None = None  # the private file or variable
    start: int = 0
    end: int = 0
    value: str = field(default="", repr=False, compare=False)  # what the placeholder can restore
    detected: bool = field(default=False, compare=False)  # by its look, and not by a rule

    @property
    def hash(self) -> str | None:
        """What the user allows it by. What a rule made private can only be unregistered."""
        found = PLACEHOLDER.fullmatch(self.placeholder)
        return found["hash"] if found and self.source is None else None


def placeholder(kind: str, digest: str) -> str:
    return f"__SIEVE_{re.sub('[^a-z0-9]+', '_', kind.lower())[:60]}_{digest}__"


def kind_of(stand_in: str) -> str:
    found = PLACEHOLDER.fullmatch(stand_in)
    return (found["kind"] or PRIVATE_FILE).replace("_", "-") if found else LOCAL_PATH


def excerpt_notice(source: str, lines: int, digest: str) -> str:
    amount = f"{lines} lines " if lines > 1 else ""
    return marker(f"{amount}withheld, from private file {_plain(source)} #{digest}", None)


def file_notice(source: str) -> str:
    return marker(
        f"withheld: the user keeps {_plain(source)} private. Work without its content, or ask", None
    )


def _plain(source: str) -> str:
    """A name that can stand inside any string literal."""
    return re.sub(r"""["'`\\\x00-\x1f]""", "_", source[-200:])


def has_placeholder(text: str) -> bool:
    return "__SIEVE_" in text or "[ctxsieve: " in text


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Applies (start, end, replacement), which are in order and do not overlap."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in edits:
        pieces += text[done:start], replacement
        done = end
    return "".join([*pieces, text[done:]])


class Vault:
    """Values by their keyed hash. In memory only; the longest unused go first."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._values: OrderedDict[str, str] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def digest(self, value: str) -> str:
        return hashlib.blake2b(to_bytes(value), key=self._key, digest_size=6).hexdigest()

    def keep(self, value: str) -> str:
        digest = self.digest(value)
        with self._lock:
            if digest not in self._values:
                self._size += len(value) + 100
            self._values[digest] = value
            self._values.move_to_end(digest)
            while self._size > _REMEMBERED_CHARACTERS and len(self._values) > 1:
                self._size -= len(self._values.popitem(last=False)[1]) + 100
        return digest

    def holds(self, value: str) -> bool:
        return self.digest(value) in self._values

    def keep_found(self, findings: Iterable[Finding]) -> None:
        """Makes their placeholders restorable."""
        for finding in findings:
            if finding.value:
                self.keep(finding.value)

    def value(self, found: re.Match[str]) -> str | None:
        """What a match of `PLACEHOLDER` stands for."""
        return self._values.get(found["hash"] or found["noted"])
