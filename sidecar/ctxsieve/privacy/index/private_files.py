"""What the private files hold: their lines, their values and their hashes."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ctxsieve.privacy import listings
from ctxsieve.privacy.index.content import Content
from ctxsieve.privacy.index.known import Label
from ctxsieve.privacy.index.prefilter import NgramPrefilter
from ctxsieve.privacy.placeholders import VARIABLE
from ctxsieve.privacy.rarity import is_rare, is_stock
from ctxsieve.privacy.rules.paths import Paths
from ctxsieve.privacy.rules.sources import EXAMPLES
from ctxsieve.privacy.secrets import Detector, looks_secret
from ctxsieve.privacy.secrets.values import is_random
from ctxsieve.privacy.variables import definitions, is_env_file
from ctxsieve.text.encoding import decode
from ctxsieve.workspace.files import MOST_TEXT, is_binary, read_text

_MOST_MEDIA = 32 << 20  # no provider takes a larger image or document
_VALUES_PER_FILE = 300
_SETTINGS_FILE = re.compile(r"\.(?:json|ya?ml|toml|ini|cfg|conf|properties|tfvars)$|credentials$")
_TOKEN = re.compile(r"[\w+/=-]{16,200}")


@dataclass(frozen=True, slots=True)
class PrivateFile:
    name: str
    digest: str  # SHA-256 of its bytes; empty when only its beginning was read
    text: str  # empty for a binary file
    public: Collection[str] = ()  # its example's text, and values that are known to be harmless

    @property
    def is_covered(self) -> bool:
        """Whether all its text is recognised wherever it turns up."""
        return bool(self.digest and self.text)


def read_private(path: str, paths: Paths) -> tuple[PrivateFile | None, int]:
    """The file, or None when it cannot be read, and how many bytes that took."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MOST_TEXT)
            binary = is_binary(data) or data.startswith(b"%PDF-")
            data += file.read(_MOST_MEDIA) if binary else b""
            whole = not file.read(1)
    except OSError:
        return None, 0
    digest = hashlib.sha256(data).hexdigest() if whole else ""
    text = "" if binary else decode(data)
    public = frozenset(_public_texts(Path(path), text) if is_env_file(path) else ())
    return PrivateFile(paths.name(path), digest, text, public), len(data)


def _public_texts(env_file: Path, text: str) -> Iterator[str]:
    """What the example file says too, stock values and the project's name are no secrets."""
    yield from (v for name, v in definitions(text) if is_stock(v) and not looks_secret(name, v))
    yield env_file.parent.name
    for word in EXAMPLES:
        for name in {f"{env_file.name}.{word}", f".env.{word}", f"{word}.env"}:
            example = read_text(env_file.with_name(name), MOST_TEXT)
            yield example
            yield from (value for _, value in definitions(example))


class PrivateFileIndex:
    """Only grows, so that what a file held before an edit stays covered."""

    def __init__(self) -> None:
        self.seeded = NgramPrefilter(listings.CUE)  # shared with the known values
        self.content = Content(self.seeded)
        self.values: dict[str, Label] = {}
        self.digests: dict[str, str] = {}
        self.files: dict[str, PrivateFile] = {}
        self.folders: set[str] = set()  # all that lead to one of the files

    def covers(self, name: str) -> bool:
        """Whether all of this file's text is known."""
        file = self.files.get(name)
        return file is not None and file.is_covered

    def add(self, file: PrivateFile, detector: Detector) -> list[str]:
        """Returns the lines and values that are worth knowing again after the file has changed."""
        self.files = self.files | {file.name: file}  # other threads may be going through them
        self.folders.update(map(str, PurePosixPath(file.name).parents))
        if file.digest and (file.text.strip() or not file.text):
            self.digests[file.digest] = file.name
        variables = is_env_file(file.name)
        self.content.add(file.name, file.text, variables, file.public)
        values: dict[str, Label] = {}
        for value, label in _values(file, detector):
            if value not in file.public:
                values.setdefault(value, label)
            if len(values) == _VALUES_PER_FILE:
                break
        self.values |= values
        lines = file.text.replace("\\n", "\n").splitlines()
        if variables:
            public = "\n".join(file.public)
            lines = [line for line in lines if line.startswith("#") and line not in public]
        return [*values, *lines]


def _values(file: PrivateFile, detector: Detector) -> Iterator[tuple[str, Label]]:
    text, variables = file.text, is_env_file(file.name)
    if variables or _SETTINGS_FILE.search(file.name):
        for name, value in definitions(text):
            secret = looks_secret(name, value)
            # Beyond env files, plain words under a key are as likely a path, type or title.
            worthy = secret or variables or re.search(r"\d|@|://", value)
            if worthy and is_rare(value, named=secret):
                yield value, (VARIABLE, name) if variables else ("private-value", file.name)
    for found in detector.find(text):
        if is_rare(value := text[found.start : found.end], named=True):
            yield value, (found.kind, file.name)
    for token in _TOKEN.findall(text, 0, 100_000):
        if "=" not in token.rstrip("=") and is_random(token):
            yield token, ("private-value", file.name)
