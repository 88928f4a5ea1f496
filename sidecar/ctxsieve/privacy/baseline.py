"""The findings that a team has accepted, in a file that it commits. Only `scan` reads it.

A line is a file, a fingerprint and a kind. A placeholder's hash would not do as the fingerprint,
since its key is one user's. Nor is the kind part of it: a token is found as a variable on a
machine whose environment holds it.
"""

import hashlib
import unicodedata
from pathlib import Path
from urllib.parse import quote

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.scan import Hit
from ctxsieve.text.encoding import to_bytes
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.workspace.stamps import read_config

BASELINE_FILE = ".ctxsieve-baseline"

_HEADING = "# Findings that `ctxsieve scan` accepts. Models still get none of them."
_WHOLE_FILE = "private"  # stands for the fingerprint, where a private file may be committed
_ENTRY = lazy_regex(rf"(\S+)\s+([0-9a-f]{{6}}|{_WHOLE_FILE})(?:\s.*)?")


class Baseline:
    def __init__(self, project: Path) -> None:
        self.file = project / BASELINE_FILE
        self._project = project.resolve()
        self._lines = [line.strip() for line in read_config(self.file).rstrip().split("\n")]
        self._accepted: dict[str, set[str]] = {}
        self._added: list[str] = []
        for number, line in enumerate(self._lines, 1):
            if entry := _ENTRY.fullmatch(line) if not line.startswith("#") else None:
                self._accepted.setdefault(entry[1], set()).add(entry[2])
            elif line and not line.startswith("#"):
                message = f"{self.file}, line {number}: expected a file and a fingerprint"
                raise ConfigError(message, str(self.file), number)

    def accepts(self, path: Path, hit: Hit | None) -> bool:
        """Without a hit: whether this private file may be committed."""
        name = self._name(path)
        return name in self._accepted and _fingerprint(name, hit) in self._accepted[name]

    def add(self, path: Path, hit: Hit | None) -> bool:
        """False for a file outside the project, which other machines could not name."""
        if not (name := self._name(path)):
            return False
        fingerprint = _fingerprint(name, hit)
        self._accepted.setdefault(name, set()).add(fingerprint)
        self._added.append(f"{name} {fingerprint} ({quote(hit.kind) if hit else 'whole file'})")
        return True

    def save(self) -> None:
        """Appends, so that people's own comments stay beside their entries."""
        if not self._added:
            return
        lines = [*(self._lines if any(self._lines) else [_HEADING]), *sorted(self._added), ""]
        try:
            self.file.write_bytes("\n".join(lines).encode())
        except OSError as error:
            raise ConfigError(f"{self.file} cannot be written: {error.strerror}") from None

    def _name(self, path: Path) -> str:
        real = path.parent.resolve() / path.name
        if not real.is_relative_to(self._project):
            return ""
        name = unicodedata.normalize("NFC", real.relative_to(self._project).as_posix())
        return quote(to_bytes(name), safe="/@+,[]()")


def _fingerprint(name: str, hit: Hit | None) -> str:
    """Slow to guess at, different in each file, and so short that many values share it."""
    if hit is None:
        return _WHOLE_FILE
    salt = f"ctxsieve {name}".encode()
    return hashlib.scrypt(to_bytes(hit.value), salt=salt, n=2**13, r=8, p=1, dklen=3).hex()
