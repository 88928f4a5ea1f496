"""Failures that stay open until the same thing passes."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ctxsieve.actions import Action, Verb
from ctxsieve.shell import commands

# These look around or set the scene, so that their failing leaves nothing to repair.
_INCIDENTAL = (
    "[ . awk cat cd command cut date diff done du echo exit export false fd fi file find for grep "
    "head jq kill ls mkdir nl pgrep pkill printf ps pwd rg rm sed set sleep sort source stat tail "
    "tee test tr tree true type uniq wc which xargs"
)
_GIT_QUERIES = "blame branch config diff grep log ls-files remote rev-parse show status"
_SKIPPED = frozenset(_INCIDENTAL.split()) | {f"git {verb}" for verb in _GIT_QUERIES.split()}
_ONLY_ASKING = frozenset(("--help", "--version", "--collect-only", "--list", "--dry-run"))
_FILTERS = ("-k", "-m", "-t", "-run", "--filter", "--grep", "--testNamePattern")
_LAUNCHERS = (("uv", "run"), ("poetry", "run"), ("npx",), ("python", "-m"), ("python3", "-m"))
_INTERPRETERS = ("python", "node", "ruby", "perl", "bash", "sh")
_PATH = re.compile(r"[/.]|::|^tests$")
_MAX_OPEN = 50
_PATIENCE = 40  # steps without a retry, after which the agent has evidently gone another way


@dataclass(frozen=True, slots=True)
class _Attempt:
    words: tuple[str, ...]  # the program and its subcommands
    paths: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()

    def covers(self, other: "_Attempt") -> bool:
        """`pytest` and `pytest tests` cover `pytest tests/a.py`, but not the other way round."""
        if self.words != other.words or self.filters not in ((), other.filters):
            return False
        return not self.paths or all(
            any(_within(path, scope) for scope in self.paths) for path in other.paths or (".",)
        )


@dataclass(frozen=True, slots=True)
class Failure:
    description: str
    step: int
    is_test: bool


class Failures:
    def __init__(self) -> None:
        self._open: dict[frozenset[_Attempt], Failure] = {}

    def open_at(self, step: int) -> list[str]:
        """The open failures, newest first. A failing test never lapses."""
        newest = sorted(self._open.values(), key=lambda failure: -failure.step)
        lasting = (f for f in newest if f.is_test or step - f.step < _PATIENCE)
        return [f"{failure.description} (step {failure.step})" for failure in lasting]

    def failed(self, action: Action, failure: Failure) -> None:
        if attempts := _attempts(action):
            self._open = {old: f for old, f in self._open.items() if not old <= attempts}
            self._open[attempts] = failure
            if len(self._open) > _MAX_OPEN:
                del self._open[next(iter(self._open))]

    def passed(self, action: Action) -> None:
        """A failed chain such as `make && make test` closes once each link has passed."""
        if not self._open:
            return
        passes = _attempts(action)
        left = (
            (frozenset(a for a in attempts if not any(p.covers(a) for p in passes)), failure)
            for attempts, failure in self._open.items()
        )
        self._open = {attempts: failure for attempts, failure in left if attempts}


def _attempts(action: Action) -> frozenset[_Attempt]:
    if action.verb is not Verb.SHELL or action.command.startswith(("*** ", "apply_patch")):
        return frozenset(_Attempt(("edit", path)) for path in action.writes)
    found = (_attempt((c.program, *c.words[1:])) for c in commands(action.command) if c.words)
    return frozenset(filter(None, found))


def _attempt(words: tuple[str, ...]) -> _Attempt | None:
    if words[0] == "timeout":
        words = words[2:]
    for launcher in _LAUNCHERS:
        words = words[len(launcher) :] if words[: len(launcher)] == launcher else words
    if not words or _SKIPPED & {words[0], " ".join(words[:2])} or _ONLY_ASKING & set(words):
        return None
    if words[0] == "gh" and {"api", "list", "view"} & set(words[1:3]):
        return None
    if words[0] in ("git", "gh"):
        return _Attempt(words[: 2 if words[0] == "git" else 3])
    pairs = [(before, word) for before, word in pairwise(words) if not word.startswith("-")]
    program = words[0].rstrip("0123456789.")
    if program in _INTERPRETERS and (not pairs or words[1] in ("-c", "-e")):
        return None  # a throwaway script, which is never run again
    operands = [word for before, word in pairs if before not in _FILTERS and not word.isdigit()]
    return _Attempt(
        (program, *(word for word in operands if not _PATH.search(word))),
        tuple(word.removeprefix("./") for word in operands if _PATH.search(word)),
        tuple(word for before, word in pairs if before in _FILTERS)
        + tuple(word for word in words if "=" in word and word.partition("=")[0] in _FILTERS),
    )


def _within(path: str, scope: str) -> bool:
    folder = scope.removesuffix("...").rstrip("/")
    inside = f"{path}/".startswith((f"{folder}/", f"{folder}::"))
    return inside or path == scope or folder in ("", ".")
