"""Early signs that an agent is going wrong, each raised at the step where it began."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ctxsieve.core.actions import Action, Verb, action_of
from ctxsieve.core.compaction.outcome import Outcome, outcome_of
from ctxsieve.core.transcript import Kind, Message, Part, Role

_REPEATS = 3
_SHOWN = 80  # characters of a command or path in a message
_LOOKED_AT = 2000  # characters at either end of a result, where its errors are
_MISSING = re.compile(r"No such file or directory|does not exist|File not found|ENOENT")
_STALE = re.compile(
    r"String to replace not found|did not appear verbatim|Could not find (?:the exact|oldString)"
    r"|oldString not found|Failed to find expected lines|has been (?:unexpectedly )?modified since"
    r"|could not find the string to replace"
)
_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|swift|scala|c|cc|cpp|h|hpp)$")
_SCRATCH = re.compile(r"(?:^|/)te?mp/")


@dataclass(frozen=True, slots=True)
class Warning:
    code: str
    message: str
    step: int  # the index of the message where it began


class Watch:
    """Sees each message once, in order. `warnings` only grows."""

    def __init__(self) -> None:
        self.warnings: list[Warning] = []
        self._reply = 0  # the index of the newest assistant message
        self._failures: dict[str, tuple[int, int]] = {}  # command: first step, times
        self._missing: dict[str, int] = {}
        self._known: set[str] = set()  # files that it has read or changed
        self._untested: dict[str, int] = {}
        self._failing: tuple[int, str] | None = None

    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None:
        for part in message.parts:
            if part.kind is Kind.RESULT and (call := calls.get(part.call_id)):
                self._result(action_of(call), part)
        if message.role is Role.ASSISTANT:
            self._reply = index
            if message.text and not message.of(Kind.CALL):
                self._finish()

    def _result(self, action: Action, result: Part) -> None:
        outcome = outcome_of(action, result.text, result.failed)
        ends = result.text[:_LOOKED_AT]
        if action.verb is Verb.SHELL:
            self._command(action, outcome)
        for path in action.reads + action.writes:
            if any(path in line and _MISSING.search(line) for line in ends.splitlines()):
                if path in self._missing:
                    self._warn("missing-path", f"`{_short(path)}` was already missing", self._reply)
                self._missing[path] = self._reply
        if action.verb is Verb.EDIT and _STALE.search(ends):
            self._warn("stale-edit", "An edit quoted text that is no longer there", self._reply)
        elif not outcome.failed:
            for path in action.writes:
                self._failures.clear()
                if _CODE.search(path) and not _SCRATCH.search(path):
                    self._untested.setdefault(path, self._reply)

    def _command(self, action: Action, outcome: Outcome) -> None:
        if outcome.is_test:
            self._untested.clear()
            self._failing = (self._reply, outcome.summary) if outcome.failed else None
        if not outcome.failed:
            self._failures.pop(action.command, None)
            return
        first, times = self._failures.get(action.command, (self._reply, 0))
        self._failures[action.command] = first, times + 1
        if times + 1 == _REPEATS:
            said = f"`{_short(action.command)}` failed {_REPEATS} times with no edit in between"
            self._warn("repeated-failure", said, first)

    def _finish(self) -> None:
        if self._untested:
            said = f"Finished with {len(self._untested)} edited files never tested"
            self._warn("untested-edits", said, min(self._untested.values()))
        elif self._failing:
            step, summary = self._failing
            self._warn("failing-tests", f"Finished with failing tests: {summary}", step)
        self._untested.clear()
        self._failing = None

    def _warn(self, code: str, message: str, step: int) -> None:
        self.warnings.append(Warning(code, message, step))


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _SHOWN else line[: _SHOWN - 1] + "…"
