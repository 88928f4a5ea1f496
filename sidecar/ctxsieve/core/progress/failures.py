"""Failures that stay open until the same thing passes."""

from ctxsieve.core.actions import Action, Verb
from ctxsieve.core.shell import commands

# These look around or set the scene, so that their failing leaves nothing to repair.
_INCIDENTAL = (
    "[ awk cat cd command cut date diff du echo exit export false fd file find for grep head jq "
    "kill ls nl pgrep pkill printf ps pwd rg sed set sleep sort source stat tail tee test tr tree "
    "true type uniq wc which xargs . done fi"
)
_GIT_QUERIES = "blame branch config diff grep log ls-files remote rev-parse show status"
_SKIPPED = frozenset(_INCIDENTAL.split()) | {f"git {verb}" for verb in _GIT_QUERIES.split()}
_LAUNCHERS = (("python", "-m"), ("python3", "-m"), ("uv", "run"), ("poetry", "run"), ("npx",))
_INTERPRETERS = ("python", "node", "ruby", "perl", "bash", "sh")
_MAX_OPEN = 50

Attempt = tuple[str, ...]  # a program and its operands


class Failures:
    def __init__(self) -> None:
        self._open: dict[frozenset[Attempt], str] = {}

    def descriptions(self) -> list[str]:
        """Oldest first."""
        return list(self._open.values())

    def failed(self, action: Action, description: str) -> None:
        if attempts := _attempts(action):
            self._open.pop(attempts, None)
            self._open[attempts] = description
            if len(self._open) > _MAX_OPEN:
                del self._open[next(iter(self._open))]

    def passed(self, action: Action) -> None:
        if not self._open:
            return
        passes = _attempts(action)
        left = (
            (frozenset(a for a in attempts if not any(_covers(p, a) for p in passes)), description)
            for attempts, description in self._open.items()
        )
        self._open = {attempts: description for attempts, description in left if attempts}


def _attempts(action: Action) -> frozenset[Attempt]:
    if action.verb is not Verb.SHELL or not action.command:
        return frozenset(("edit", path) for path in action.writes)
    found = (_attempt((c.program, *c.words[1:])) for c in commands(action.command) if c.words)
    return frozenset(attempt for attempt in found if attempt)


def _attempt(words: Attempt) -> Attempt:
    if words[0] == "timeout":
        words = words[2:]
    for launcher in _LAUNCHERS:
        words = words[len(launcher) :] if words[: len(launcher)] == launcher else words
    if not words or words[0] in _SKIPPED or " ".join(words[:2]) in _SKIPPED:
        return ()
    operands = [word.removeprefix("./") for word in words[1:] if not word.startswith("-")]
    if words[0].rstrip("0123456789.") in _INTERPRETERS and (
        not operands or words[1] in ("-c", "-e")
    ):
        return ()  # a throwaway script, which is never run again
    return (words[0], *operands[: 1 if words[0] == "git" else None])


def _covers(passed: Attempt, failed: Attempt) -> bool:
    """`pytest` and `pytest tests` cover `pytest tests/a.py`, but not the other way round."""
    return passed[0] == failed[0] and (
        passed[1:] == failed[1:]
        or (len(failed) > 1 and set(failed) <= set(passed) and failed[1] not in ("run", "test"))
        or all(any(_within(word, scope) for word in failed[1:]) for scope in passed[1:])
    )


def _within(word: str, scope: str) -> bool:
    folder = scope.removesuffix("...").rstrip("/")
    return word == scope or folder in ("", ".") or word.startswith((f"{folder}/", f"{folder}::"))
