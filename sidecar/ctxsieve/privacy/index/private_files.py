"""What the private files hold at one moment, and how far each of them is recognised."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.cancel import checkpoint
from ctxsieve.privacy.index.coverage import Coverage
from ctxsieve.privacy.index.indexer import Indexer
from ctxsieve.privacy.index.known import Label
from ctxsieve.privacy.index.past_versions import PastVersionHashes
from ctxsieve.privacy.index.progress import IndexProgress
from ctxsieve.privacy.index.survey import Found, Survey
from ctxsieve.privacy.index.values import FileValues, env_values, file_values, find_weak
from ctxsieve.privacy.memory import PrivacyMemory
from ctxsieve.privacy.placeholders import Span
from ctxsieve.privacy.rules.paths import PathPattern
from ctxsieve.privacy.secrets import Detector
from ctxsieve.privacy.variables import is_env_file
from ctxsieve.store import Store
from ctxsieve.text.encoding import decode, is_binary
from ctxsieve.workspace.files import MOST_TEXT

if TYPE_CHECKING:  # numpy is loaded only once there is something to index
    from ctxsieve.privacy.index.content import Content

_VALUE_FILES, _VALUE_BYTES = 200, 256 << 10  # that each process reads, besides env files
_ENV_FILES, _ENV_BYTES = 5000, 2 << 20  # any further ones are indexed as text
_EARLIER_VALUES = 3000
_LEAST_TEXT = 4  # characters


@dataclass(frozen=True, kw_only=True)
class PrivateFileIndex:
    files: Mapping[str, str]  # the `Coverage` of each, by name
    size: int  # the bytes of those whose text is recognised
    folders: Collection[str]  # the private ones
    gaps: Mapping[str, str]  # the files and folders whose `Coverage` is not that of text
    values: Mapping[str, Label]
    definitions: Collection[tuple[str, str]]  # the names and values in env files
    weak: Collection[tuple[str, str]]  # those of them that are credentials, yet common words
    content: "Content | None"
    earlier: PastVersionHashes
    versions: Mapping[str, str]  # names, by the keyed hash of their bytes
    version_of: Callable[[bytes], str]
    version: str

    def covers(self, name: str) -> bool:
        """Whether all the text of this file or folder is recognised wherever it turns up."""
        if name in self.files:
            return name not in self.gaps
        inside = "" if name == "." else f"{name}/"
        return name in self.folders and not any(f"{gap}/".startswith(inside) for gap in self.gaps)

    def find(self, text: str) -> list[Span]:
        found = list(find_weak(text, self.weak)) if self.weak else []
        if self.content and len(text) >= _LEAST_TEXT:
            found += self.content.find(text)
        return found

    def find_parts(self, text: str, name: str) -> list[Span]:
        return self.content.find_parts(text, name) if self.content else []

    def name_of(self, data: bytes) -> str | None:
        """The private file that has exactly these bytes."""
        return self.versions.get(self.version_of(data)) if self.versions else None


@dataclass(frozen=True, slots=True)
class _Read:
    found: Found
    version: str
    values: FileValues


class PrivateFiles:
    """Makes an index of what a survey has found, reading only what has changed."""

    def __init__(
        self, store: Store, workspace: str, memory: PrivacyMemory, progress: IndexProgress
    ) -> None:
        self._store, self._memory, self._progress = store, memory, progress
        self._indexer = Indexer(store, workspace, progress)
        self._read: dict[str, _Read] = {}
        self._earlier: dict[str, tuple[str, Label]] = {}  # values that were edited away, and where

    def index(self, survey: Survey, detector: Detector) -> PrivateFileIndex:
        paths = survey.rulebook.paths
        found = {file.name: file for file in survey.files.values()}
        read = self._read_values(found, detector)
        env_files = {name: file for name, file in read.items() if is_env_file(name)}
        others = {name: file for name, file in found.items() if name not in env_files}
        listed, content = self._indexer.update(others, paths, detector)
        self._earlier = {
            value: (name, label)
            for value, (name, label) in list(self._earlier.items())[-_EARLIER_VALUES:]
            if (rule := paths.listed(paths.absolute(name))) and rule.content
        }
        values = {value: label for value, (_, label) in self._earlier.items()}
        for file in reversed(read.values()):
            values |= file.values.rare
        files = {name: listed[name].coverage for name in others}
        files |= dict.fromkeys(env_files, Coverage.TEXT)
        gaps = {name: coverage for name, coverage in files.items() if coverage != Coverage.TEXT}
        for name, unreadable in survey.unlisted.items():
            gaps[name] = Coverage.UNREADABLE if unreadable else Coverage.INDEX_FULL
        versions = {name: file.version for name, file in listed.items()}
        versions |= {name: file.version for name, file in env_files.items()}
        empty = {name for name, file in found.items() if not file.size}
        present = {name: versions[name] for name in sorted(found)}
        return PrivateFileIndex(
            files=files,
            size=sum(file.size for name, file in found.items() if name not in gaps),
            folders=frozenset(survey.private_folders),
            gaps=gaps,
            values=values,
            definitions=[it for file in env_files.values() for it in file.values.definitions],
            weak=sorted({it for file in env_files.values() for it in file.values.weak}),
            content=content,
            earlier=self._memory.earlier(paths, present, self._earlier),
            versions={it: name for name, it in versions.items() if it and name not in empty},
            version_of=self._version_of,
            version=self._store.fingerprint("\n".join(map(" ".join, present.items()))),
        )

    def _read_values(self, found: Mapping[str, Found], detector: Detector) -> dict[str, _Read]:
        before, read = self._read, {}
        for file in _worth_reading(found):
            checkpoint()
            self._progress.report("Reading the private env files")
            known = before.get(file.name)
            if now := known if known and known.found == file else self._values_in(file, detector):
                read[file.name] = now
        for name, old in before.items():
            kept = read[name].values.rare if name in read else {}
            if kept is not old.values.rare:
                self._earlier |= {
                    v: (name, it) for v, it in old.values.rare.items() if v not in kept
                }
        self._memory.note_versions(
            (name, file.version, list(file.values.rare))
            for name, file in read.items()
            if is_env_file(name) and file is not before.get(name)
        )
        self._read = read
        return read

    def _values_in(self, file: Found, detector: Detector) -> _Read | None:
        try:
            data = Path(file.path).read_bytes()
        except OSError:
            return None
        if is_binary(data):
            return None
        if is_env_file(file.name):
            values = env_values(Path(file.path), file.name, decode(data), detector)
        else:
            values = file_values(file.name, decode(data), detector)
        return _Read(file, self._version_of(data), values)

    def _version_of(self, data: bytes) -> str:
        return self._store.fingerprint("version", hashlib.sha256(data).hexdigest())


def _worth_reading(found: Mapping[str, Found]) -> Iterator[Found]:
    """The env files, then the files of the rules that match least, as long as there is room."""
    by_rule: dict[PathPattern, list[Found]] = defaultdict(list)
    env_files = []
    for name, file in sorted(found.items()):
        if "env" in name[-40:].lower() and is_env_file(name) and file.size <= MOST_TEXT:
            env_files.append(file)
        else:
            by_rule[file.rule].append(file)
    env_files = sorted(env_files, key=lambda file: file.size)[:_ENV_FILES]
    sizes = accumulate(file.size for file in env_files)
    yield from (file for file, size in zip(env_files, sizes, strict=True) if size <= _ENV_BYTES)
    count = size = 0
    for files in sorted(by_rule.values(), key=lambda files: sum(file.size for file in files)):
        count, size = count + len(files), size + sum(file.size for file in files)
        if count > _VALUE_FILES or size > _VALUE_BYTES:
            return
        yield from files
