"""Finds the private files and keeps up with them, at the moment a request asks.

Each request checks the rule files, the private files, and the folders that rules name or cover:
one by one while they are few, and beyond that by asking the system what has changed. All else takes
turns, within a share of the time since the last request. So at an agent's pace all is checked, and
a burst of requests stays cheap.
"""

import os
import time
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from stat import S_ISREG
from typing import NamedTuple

from ctxsieve.cancel import checkpoint
from ctxsieve.errors import LimitError
from ctxsieve.privacy.index.coverage import MOST_FILES
from ctxsieve.privacy.index.progress import IndexProgress
from ctxsieve.privacy.index.watch import Watcher
from ctxsieve.privacy.rules.paths import PathPattern, is_within
from ctxsieve.privacy.rules.rulebook import Rulebook
from ctxsieve.workspace.files import BULK
from ctxsieve.workspace.stamps import stamp, stamp_of

_PATIENCE = 60  # seconds of searching, for one request
_FEW, _MOST_CHECKED = 64, 2000  # paths that each request checks, with a watcher and without
_SWEEP_SHARE, _SWEEP_SECONDS = 0.1, 0.25
_WATCHED_SWEEP_SHARE, _WATCHED_SWEEP_SECONDS = 0.005, 0.0005
_ALWAYS_SWEPT = 64
_DATABASES = (".db", ".sqlite", ".sqlite3")


class Found(NamedTuple):
    path: str
    name: str
    rule: PathPattern
    stamp: Hashable
    size: int

    @property
    def version(self) -> str:
        """The stamp as text. Empty if the file has only just been written."""
        return "-".join(map(str, self.stamp)) if isinstance(self.stamp, tuple) else ""


class Survey:
    def __init__(self, rulebook: Rulebook, progress: IndexProgress) -> None:
        self.rulebook, self._progress = rulebook, progress
        self._swept_at, self._changed = time.monotonic(), True
        self._start_over()

    def refresh(self, named: Iterable[str] = ()) -> bool:
        """Whether the rules or the files may have changed. Returns once all files are found.

        The `named` paths, and the folders that lead to them, do not wait for their turn.
        """
        if self.rulebook.refresh():
            self._start_over()
        changed = self._watcher.changed() if self._watcher else ()
        due = [*self.files, *self._folders] if changed is None else [*changed, *self._always]
        for path in dict.fromkeys([*due, *(it for end in named for it in _way_to(end))]):
            self._check(path)
        idle = time.monotonic() - self._swept_at
        self._sweep(self._turns, min(_SWEEP_SECONDS, idle * _SWEEP_SHARE), _ALWAYS_SWEPT)
        # A watcher misses what is changed through a link, or from another machine.
        self._sweep(self._watched, min(_WATCHED_SWEEP_SECONDS, idle * _WATCHED_SWEEP_SHARE), 1)
        self._walk()
        self._swept_at = time.monotonic()
        was_changed, self._changed = self._changed, False
        return was_changed

    def _start_over(self) -> None:
        paths = self.rulebook.paths
        self.files: dict[str, Found] = {}  # by path
        self.private_folders: set[str] = set()  # by name
        self.unlisted: dict[str, bool] = {}  # folders by name: True if unreadable, else too many
        self._folders: dict[str, Hashable] = {}
        self._tracked: set[str] = set()  # each is in one of the next three
        self._always: list[str] = []
        self._watched: deque[str] = deque()
        self._turns: deque[str] = deque()
        self._watcher: Watcher | None = None
        self._linked: set[str] = set()
        self._named = dict.fromkeys(
            [*paths.tops, *(anchor for rules in paths.sets for anchor in rules.anchors)]
        )
        self._waiting = deque(self._named)
        # Outside the workspace, only a pattern with a glob for a folder needs a search.
        self._searched = [*paths.tops, *(it for rules in paths.sets for it in rules.deep)]
        self._changed = True

    def _check(self, path: str) -> bool:
        """Whether it is still worth checking."""
        if found := self.files.get(path):
            if _stamp(path) != found.stamp:
                del self.files[path]
                self._changed = True
                self._take(path, found.name, found.rule)
                self._waiting.append(path.rpartition("/")[0])  # a folder may have its name now
        elif path in self._folders and (now := stamp(path)) != self._folders[path]:
            if now is None and path not in self._named:
                del self._folders[path]
                self._note_unlisted(self.rulebook.paths.name(path), None)
            else:
                self._waiting.appendleft(path)
        return path in self.files or path in self._folders

    def _sweep(self, turns: deque[str], seconds: float, least: int) -> None:
        deadline = time.monotonic() + seconds
        for turn in range(len(turns)):
            if turn >= least and time.monotonic() > deadline:
                break
            if self._check(path := turns.popleft()):
                turns.append(path)
            else:
                self._tracked.remove(path)

    def _walk(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        while self._waiting:
            checkpoint()
            searched = f"{len(self._folders):,} folders"
            self._progress.report(f"Searching for private files, {searched} so far")
            if time.monotonic() > deadline:
                raise LimitError(
                    f"the search for private files has been through {searched} and is not done, "
                    "and nothing is sent unchecked: try again to go on, or work in a smaller folder"
                )
            folder = self._waiting.popleft()
            try:
                self._list(folder)
            except BaseException:
                self._waiting.appendleft(folder)
                raise

    def _list(self, folder: str) -> None:
        rule = self.rulebook.paths.listed(folder + "/")
        private = rule if rule and rule.content else None
        watched = bool(private or folder in self._named) and self._watch(folder)
        seen = stamp(folder)
        entries, is_hidden = _entries(folder, is_private=bool(private))
        if self.rulebook.discover(folder, entries):
            self._changed = True
            if folder in self._folders:
                self._start_over()
                return
        paths, top = self.rulebook.paths, folder.rstrip("/")
        self._folders[folder] = seen
        self._track(folder, close=bool(private) or folder in self._named, watched=watched)
        if private or is_hidden or self.unlisted:
            self._note_unlisted(paths.name(folder), True if is_hidden else None)
        if private:
            self.private_folders.add(paths.name(folder))
        elif "pyvenv.cfg" in entries and folder not in self._named:
            return
        files = []
        for name, entry in entries.items():
            if _is_folder(entry):
                self._enter(f"{top}/{name}", entry)
            elif name not in self.rulebook.names and f"{top}/{name}" not in self.files:
                files.append(name)
        if files and (private or paths.may_list(top, files)):
            self._take_all(top, sorted(files), private)

    def _take_all(self, folder: str, names: list[str], private: PathPattern | None) -> None:
        paths = self.rulebook.paths
        prefix = paths.name(f"{folder}/_")[:-1]
        watched = self._watch(folder, len(names) if private else 0)
        for name in names:
            path = f"{folder}/{name}"
            rule = private or paths.listed(path)
            if not (rule and rule.content):
                continue
            if rule.file and len(self.files) >= MOST_FILES:
                self._note_unlisted(paths.name(folder), False)
            elif self._take(path, prefix + name, rule):
                # The few that are private by default matter most, and are often links.
                is_key = not rule.file and len(self._always) < 4 * _FEW
                self._track(path, close=True, watched=watched and not is_key)

    def _enter(self, path: str, entry: os.DirEntry[str]) -> None:
        if path in self._folders or entry.name == ".git":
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
        if private or entry.name not in BULK:
            self._waiting.append(path)

    def _take(self, path: str, name: str, rule: PathPattern) -> bool:
        """Whether it is a regular file. Reading a pipe would block."""
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path would double the cost)
        except (OSError, ValueError):
            return False
        if not S_ISREG(status.st_mode):
            return False
        seen = _stamp(path) if path.endswith(_DATABASES) else stamp_of(status)
        self.files[path], self._changed = Found(path, name, rule, seen, status.st_size), True
        return True

    def _watch(self, folder: str, files: int = 0) -> bool:
        if self._watcher is None and len(self._always) + files >= _FEW:
            self._watcher = Watcher()
        return self._watcher is not None and self._watcher.watch(folder)

    def _track(self, path: str, *, close: bool, watched: bool) -> None:
        if path in self._tracked:
            return
        self._tracked.add(path)
        if watched:
            self._watched.append(path)
        elif close and len(self._always) < _MOST_CHECKED:
            self._always.append(path)
        else:
            self._turns.append(path)

    def _note_unlisted(self, name: str, unreadable: bool | None) -> None:
        """None says that the folder is listed whole."""
        self._changed |= self.unlisted.pop(name, None) != unreadable
        if unreadable is not None:
            self.unlisted[name] = unreadable


def _stamp(path: str) -> Hashable:
    """SQLite may write to a side file only."""
    own = stamp(path)
    if not (path.endswith(_DATABASES) and isinstance(own, tuple)):
        return own
    log = stamp(f"{path}-wal") or ()
    return own + log if isinstance(log, tuple) else log


def _entries(folder: str, *, is_private: bool) -> tuple[dict[str, os.DirEntry[str]], bool]:
    """Also whether private files may be hidden there. Folders of other users are common."""
    try:
        with os.scandir(folder) as listing:
            return {entry.name: entry for entry in listing}, False
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}, False
    except OSError as error:
        is_hidden = is_private or not isinstance(error, PermissionError)
        return {}, is_hidden and not os.path.isfile(folder)  # noqa: PTH113 (it never raises)


def _way_to(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
