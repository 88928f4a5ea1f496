"""Finds the private files and keeps up with them, at the moment a request asks.

Each request checks the rule files, the private files, and the folders that rules name or cover.
Other folders only matter to patterns such as `*.pem`. They take turns, within a share of the time
since the last request, so at an agent's pace all are checked, and a burst of requests stays cheap.
"""

import os
import time
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from ctxsieve.cancel import checkpoint
from ctxsieve.privacy.index.private_files import PrivateFile, read_private
from ctxsieve.privacy.rules.paths import PathPattern, is_within
from ctxsieve.privacy.rules.rulebook import Rulebook
from ctxsieve.workspace.files import BULK, MOST_TEXT
from ctxsieve.workspace.stamps import stamp

FILES_PER_RULE, FILES_IN_ALL = 500, 2000
_TEXT_PER_RULE, _TEXT_IN_ALL = 2 * MOST_TEXT, 4 * MOST_TEXT
_BYTES_PER_RULE = 128 << 20
_WALK_SECONDS = 0.5  # of processor time, for one request
_SWEEP_SECONDS = 0.05
_SWEEP_SHARE = 0.05
_ALWAYS_SWEPT = 64


@dataclass(frozen=True, slots=True)
class _Found:
    stamp: Hashable
    rule: PathPattern
    file: PrivateFile | None  # None when it cannot be read
    size: int


class Survey:
    def __init__(self, rulebook: Rulebook) -> None:
        self.rulebook = rulebook
        self._found: dict[str, _Found] = {}
        self._before: dict[str, _Found] = {}
        self._swept_at = time.monotonic()
        self._changed = True
        self._start_over()

    @property
    def files(self) -> list[PrivateFile]:
        return [found.file for _, found in sorted(self._found.items()) if found.file]

    @property
    def complete(self) -> bool:
        return not self._waiting

    def gaps(self) -> list[str]:
        """What is private by path but would not be recognised elsewhere."""
        name = self.rulebook.paths.name
        gaps = [f"`{rule.pattern}` matches more than can be indexed" for rule in self._full]
        for path, found in self._found.items():
            if found.file is None:
                gaps.append(f"{name(path)} cannot be read")
            elif not found.file.digest:
                gaps.append(f"{name(path)} is too large to index whole")
        return [*gaps, "the workspace is still being searched"] if self._waiting else gaps

    def refresh(self, named: Iterable[str] = ()) -> bool:
        """Whether the rules, the files or the gaps may have changed.

        The folders that lead to the `named` paths do not wait for their turn.
        """
        self._changed |= bool(self._waiting)
        if self.rulebook.refresh():
            self._start_over()
        for path in [path for path, found in self._found.items() if stamp(path) != found.stamp]:
            self._take(path, self._forget(path).rule)
        self._waiting.extendleft(f for f, seen in self._close.items() if stamp(f) != seen)
        self._sweep()
        if len(self._far) > _ALWAYS_SWEPT:
            folders = {folder for path in named for folder in _way_to(path)} & self._far.keys()
            self._waiting.extendleft(f for f in sorted(folders) if stamp(f) != self._far[f])
        if self._waiting:
            self._walk()
        changed, self._changed = self._changed or bool(self._waiting), False
        return changed

    def _start_over(self) -> None:
        paths = self.rulebook.paths
        self._before, self._found = self._before | self._found, {}
        self._close: dict[str, Hashable] = {}  # folders that every request checks
        self._far: dict[str, Hashable] = {}
        self._turns: deque[str] = deque()
        self._full: dict[PathPattern, None] = {}
        self._used: Counter[tuple[PathPattern | None, str]] = Counter()
        self._linked: set[str] = set()
        self._named = dict.fromkeys(
            [*paths.tops, *(anchor for rules in paths.sets for anchor in rules.anchors)]
        )
        self._waiting = deque(self._named)
        # Outside the workspace, only a pattern with a glob for a folder needs a search.
        self._searched = [*paths.tops, *(it for rules in paths.sets for it in rules.deep)]
        self._changed = True

    def _sweep(self) -> None:
        now = time.monotonic()
        deadline = now + min(_SWEEP_SECONDS, (now - self._swept_at) * _SWEEP_SHARE)
        for turn in range(len(self._turns)):
            if turn >= _ALWAYS_SWEPT and time.monotonic() > deadline:
                break
            folder = self._turns.popleft()
            now_stamp = stamp(folder)
            if now_stamp is None:
                del self._far[folder]
                continue
            self._turns.append(folder)
            if now_stamp != self._far[folder]:
                self._waiting.appendleft(folder)
        self._swept_at = time.monotonic()

    def _walk(self) -> None:
        busy, wall = time.thread_time() + _WALK_SECONDS, time.monotonic() + 10 * _WALK_SECONDS
        while self._waiting and time.thread_time() < busy and time.monotonic() < wall:
            checkpoint()
            folder = self._waiting.popleft()
            try:
                self._list(folder)
            except BaseException:
                self._waiting.appendleft(folder)
                raise
        if not self._waiting:
            self._before = {}

    def _list(self, folder: str) -> None:
        seen = stamp(folder)
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except (OSError, ValueError):
            entries = {}
        if self.rulebook.discover(folder, entries):
            self._changed = True
            if folder in self._close or folder in self._far:
                return self._start_over()
        paths = self.rulebook.paths
        rule = paths.listed(folder + "/")
        private = rule if rule and rule.content else None
        if private in self._full:
            return None
        if folder in self._named or (private and len(self._close) < FILES_IN_ALL):
            self._close[folder] = seen
        else:
            if folder not in self._far:
                self._turns.append(folder)
            self._far[folder] = seen
        if "pyvenv.cfg" in entries and not private and folder not in self._named:
            return None
        top = folder.rstrip("/")
        files = []
        for name, entry in entries.items():
            if _is_folder(entry):
                self._enter(f"{top}/{name}", entry)
            else:
                files.append(name)
        for name in sorted(files) if files and paths.may_list(top, files) else ():
            path = f"{top}/{name}"
            rule = None if path in self._found else paths.listed(path)
            if rule and rule.content and name not in self.rulebook.names:
                self._take(path, rule)
                if private in self._full:
                    break
        return None

    def _enter(self, path: str, entry: os.DirEntry[str]) -> None:
        if path in self._close or path in self._far or entry.name == ".git":
            return
        rule = self.rulebook.paths.listed(path + "/")
        private = rule and rule.content
        if not private and not any(is_within(path, top) for top in self._searched):
            return
        if entry.is_symlink():
            real = os.path.realpath(path)
            if not private or real in self._linked:
                return
            self._linked.add(real)
        if private and entry.name not in BULK:
            self._waiting.appendleft(path)
        elif private or entry.name not in BULK:
            self._waiting.append(path)

    def _take(self, path: str, rule: PathPattern) -> None:
        used = self._used
        if (
            used[rule, "files"] >= FILES_PER_RULE
            or used[rule, "text"] >= _TEXT_PER_RULE
            or used[rule, "bytes"] >= _BYTES_PER_RULE
            # A rule's first files are always taken, so that no huge folder crowds out `.env`.
            or (used[rule, "files"] >= 10 and len(self._found) >= FILES_IN_ALL)
            or (used[rule, "files"] >= 10 and used[None, "text"] >= _TEXT_IN_ALL)
        ):
            self._changed |= rule not in self._full
            self._full[rule] = None
            return
        now, before = stamp(path), self._before.pop(path, None)
        if before and before.stamp == now:
            file, size = before.file, before.size
        elif not os.path.isfile(path):  # noqa: PTH113 (a pipe would block)
            self._changed |= before is not None
            return
        else:
            file, size = read_private(path, self.rulebook.paths)
        self._changed |= before is None or before.file != file
        self._found[path] = found = _Found(now, rule, file, size)
        self._count(found, 1)

    def _forget(self, path: str) -> _Found:
        found = self._before[path] = self._found.pop(path)
        self._count(found, -1)
        return found

    def _count(self, found: _Found, sign: int) -> None:
        text = len(found.file.text) if found.file else 0
        self._used[found.rule, "files"] += sign
        self._used[found.rule, "bytes"] += sign * found.size
        self._used[found.rule, "text"] += sign * text
        self._used[None, "text"] += sign * text


def _way_to(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
