"""Which paths are private, and by which rule.

Paths here are absolute, with forward slashes. Case and Unicode form never matter, since on many
file systems they do not: `Notes/` beside `notes/` is withheld too, which errs on the safe side.
"""

import copy
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import re2

from ctxsieve.errors import ConfigError
from ctxsieve.text.patterns import lazy_regex

_DRIVE = lazy_regex(r"[A-Za-z]:/")
# On macOS these are links into /private, and /Users is also /System/Volumes/Data/Users.
_IN_PRIVATE = ("tmp", "var", "etc")
_DATA_VOLUME = "/System/Volumes/Data"


@dataclass(frozen=True, slots=True)
class PathPattern:
    pattern: str
    file: str | None = None  # None for a built-in default
    line: int | None = None
    content: bool = True  # False: other tools' rules, which often list mere bulk

    @property
    def negated(self) -> bool:
        return self.pattern.startswith("!")


class Disk(Protocol):
    """All that the deciding modules ask of the file system."""

    def real_file(self, path: str) -> str | None:
        """With links followed. None where there is no file."""

    def is_folder(self, path: str) -> bool: ...

    def size(self, path: str) -> int:
        """In bytes; 0 where there is no file."""

    def text(self, path: str) -> str:
        """Empty unless it is a text file that can be read."""

    def matching(self, pattern: str) -> Iterator[str]:
        """What a shell would expand a glob to."""

    def below(self, folder: str) -> Iterator[tuple[str, list[str]]]:
        """Each folder with the names of its files, shallow ones first, without installed bulk."""


def folded(path: str) -> str:
    return (path if path.isascii() else unicodedata.normalize("NFC", path)).lower()


def is_within(path: str, folder: str) -> bool:
    return f"{folded(path)}/".startswith(folded(folder).rstrip("/") + "/")


def literal_pattern(path: str) -> str:
    """The pattern that matches this name and no other."""
    return re.sub(r"[\\*?\[\]]| $", r"\\\g<0>", path)


class RuleSet:
    """One file's rules, read as git reads them. `base` is the folder that they start from."""

    def __init__(self, base: str, rules: Iterable[tuple[str, PathPattern]]) -> None:
        from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

        self.base = base.rstrip("/")
        self.rules: list[PathPattern] = []
        self.anchors: list[str] = []  # the folders that its patterns name outright
        self.deep: list[str] = []  # those of them below which a pattern goes on, by a glob
        self._start = len(folded(self.base)) + 1 if self.base else 0
        options = re2.Options()
        options.log_errors = False
        self._set = re2.Set.SearchSet(options)
        for pattern, rule in rules:
            try:
                spelled = re.sub(r"/\*\*$", "/**/*", folded(pattern))  # not the folder itself
                regex, _ = GitIgnoreSpecPattern.pattern_to_regex(spelled)
                if regex is None:
                    raise ValueError
                if not self.base and regex.startswith(tuple(f"^{it}" for it in _IN_PRIVATE)):
                    regex = f"^(?:private/)?{regex[1:]}"
                self._set.Add(f"(?m){regex}$".encode(errors="replace"))
            except (ValueError, re2.error):
                if not rule.content:
                    continue
                where = f"{rule.file}, line {rule.line}" if rule.line else rule.file
                message = f"{where}: not a valid gitignore pattern"
                raise ConfigError(message, rule.file, rule.line) from None
            self.rules.append(rule)
            if rule.content and not rule.negated and "/" in pattern.rstrip("/"):
                self._anchor(pattern)
        self._set.Compile()

    def _anchor(self, pattern: str) -> None:
        plain = re.split(r"(?<!\\)[*?\[]", pattern)[0].rpartition("/")[0].strip("/")
        folder = re.sub(r"\\(.)", r"\1", plain)
        if not self.base and _DRIVE.match(folder + "/"):
            self.anchors.append(folder)
        elif folder or (self.base and not pattern.startswith("**")):
            self.anchors.append(f"{self.base}/{folder}".rstrip("/"))
        else:
            return
        if "/" in pattern.strip("/").removeprefix(plain).strip("/"):
            self.deep.append(self.anchors[-1])

    def moved(self, source: str, target: str) -> "RuleSet":
        """The same rules in another checkout of their repository."""
        twin = copy.copy(self)
        twin.base = target + self.base[len(source) :]
        twin.anchors = [target + anchor[len(source) :] for anchor in self.anchors]
        twin.deep = [target + anchor[len(source) :] for anchor in self.deep]
        twin._start = len(folded(twin.base)) + 1
        return twin

    def last_match(self, paths: Iterable[str]) -> PathPattern | None:
        """For folded paths; a folder's ends in a slash. Their parents are not looked at."""
        lines = "\n".join([path[self._start :].lstrip("/") for path in paths])
        matched = self._set.Match(lines.encode(errors="replace"))
        return self.rules[max(matched)] if matched else None


class Paths:
    """Rule sets add up: none can make public what another makes private."""

    def __init__(
        self,
        sets: Sequence[RuleSet],
        roots: Mapping[str, str],
        home: str,
        disk: Disk,
        unaliased: Callable[[str], str] = str,
        tops: Sequence[str] = (),
        elsewhere: Callable[[str], PathPattern | None] = lambda path: None,
    ) -> None:
        """`roots` maps each workspace folder, as given, to its real path. `tops` are the roots,
        their projects, and other projects in use. `elsewhere` asks the rules that lie beyond."""
        self.sets, self.roots, self.home, self.disk = sets, roots, home, disk
        self.real_file = disk.real_file
        self._unaliased, self._elsewhere = unaliased, elsewhere
        self.tops = tops or list(roots.values())
        self.root = next(iter(roots.values()))
        self._by_base: dict[str, list[RuleSet]] = {}
        for rules in sets:
            self._by_base.setdefault(folded(rules.base), []).append(rules)
        self._absolute = lru_cache(maxsize=2048)(self._resolve)
        self._folder = lru_cache(maxsize=20_000)(self._look_up_folder)

    def absolute(self, path: str, folder: str | None = None) -> str:
        """However a call or a person spelled it."""
        return self._absolute(path, folder)

    def _resolve(self, path: str, folder: str | None) -> str:
        path = self._unaliased(path)
        path = path.removeprefix("file://").removeprefix("\\\\?\\").replace("\\", "/")
        path = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: self.home, path)
        if _DRIVE.match(self.root):  # as Git Bash and file URLs spell drives
            path = re.sub(r"^/([A-Za-z]):?/", r"\1:/", path)
        if not _DRIVE.match(path):
            path = posixpath.join(folder or self.root, path)
        path = posixpath.normpath(path)
        if is_within(path, _DATA_VOLUME) and not is_within(self.root, _DATA_VOLUME):
            path = path[len(_DATA_VOLUME) :] or "/"
        for given, real in self.roots.items():
            if is_within(real, "/private") and is_within(f"/private{path}", real):
                return f"/private{path}"
            if given != real and is_within(path, given):
                return real + path[len(given) :]
        return path

    def name(self, path: str) -> str:
        """How findings and notices call an absolute path: with nothing of the machine in it."""
        top = next((top for top in self.tops if is_within(path, top)), None)
        # The way from outside the home folder into it would spell the user's name.
        if top and (is_within(self.root, self.home) or not is_within(top, self.home)):
            return posixpath.relpath(f"/{path}", f"/{self.root}")
        return self.from_home(path)

    def from_home(self, path: str) -> str:
        return "~" + path[len(self.home) :] if is_within(path, self.home) else path

    def rule(self, path: str) -> PathPattern | None:
        """Why this file or folder, or what it links to, is private; None if it is not."""
        path = self.absolute(path)
        real = self.real_file(path)
        if real is None:
            return self.listed(path) or self.listed(path + "/")
        return self.listed(path) or self.listed(real)

    def listed(self, path: str) -> PathPattern | None:
        """By its absolute name alone. A folder's ends in a slash."""
        name = folded(path)
        if name.endswith("/"):
            rule = self._folder(name[:-1])[0]
        else:
            rule = self._entry(name, name.rpartition("/")[0])
        return rule if rule and rule.content else self._elsewhere(path) or rule

    def may_list(self, folder: str, names: Iterable[str]) -> bool:
        """A quick look at a whole folder: False means that none of these files is private."""
        rule, sets = self._folder(folder := folded(folder))
        paths = [f"{folder}/{name}" for name in folded("\0".join(names)).split("\0")]
        return bool(rule) or any(rules.last_match(paths) for rules in sets)

    def _entry(self, path: str, parent: str) -> PathPattern | None:
        verdict, sets = self._folder(parent)
        for rules in sets:
            if verdict and verdict.content:
                break
            rule = rules.last_match([path])
            if rule and not rule.negated and (rule.content or not verdict):
                verdict = rule
        return verdict

    def _look_up_folder(self, folder: str) -> tuple[PathPattern | None, list[RuleSet]]:
        """The rule that covers a folder, and the sets that apply inside it."""
        own = self._by_base.get(folder, [])
        if not folder or folder.count("/") > 100:
            return self._folder("/".join(folder.split("/")[:100])) if folder else (None, own)
        parent = folder.rpartition("/")[0]
        return self._entry(folder + "/", parent), own + self._folder(parent)[1]
