"""The steps of a run, and what they leave behind."""

import re
from dataclasses import dataclass

from ctxsieve.actions import Action, Verb, shell_action
from ctxsieve.compaction.outcome import outcome_of
from ctxsieve.progress.failures import Failure, Failures
from ctxsieve.progress.fitting import one_line
from ctxsieve.progress.labels import command_label, deed_of, label_of, relative, short
from ctxsieve.progress.todos import Todos
from ctxsieve.shell import commands
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Message, Part, Role

_COMMITTED = lazy_regex(r"^\[[^\s\]]+ (?:\(root-commit\) )?([0-9a-f]{7,12})\] (.+)", re.M)
_UNFINISHED = lazy_regex(r"running (?:with (?:session|cell) ID|in background with ID:) (\w+)")
_POLLED = lazy_regex(r"""\b(?:session|cell)_id["'\\]*: *["'\\]*(\w+)""")
_FENCE = lazy_regex(r"^```\w*(?:bash|sh)\w*\n(.*?)\n```", re.M | re.S)


@dataclass(frozen=True, slots=True)
class FinishedCall:
    message: int  # where its result stands
    label: str
    is_command: bool
    failed: bool | None
    exit_code: int | None
    summary: str
    changed: tuple[str, ...]

    def __str__(self) -> str:
        verdict = "failed" if self.failed else ""
        said = self.summary or (f"exit {self.exit_code}" if self.exit_code else verdict)
        return f"{one_line(self.label, 70)} -> {said}" if said else self.label


class WorkLog:
    def __init__(self) -> None:
        self.steps: list[FinishedCall] = []
        self.files: dict[str, None] = {}  # the most recently changed last
        self.commits: list[str] = []
        self.last_test: FinishedCall | None = None
        self._failures = Failures()
        self.todos = Todos()
        self.said = ""  # the agent's latest prose
        self.answered = False  # it has ended its turn
        self.waiting: dict[str, Part] = {}  # calls without a result yet
        self._jobs: dict[str, Part] = {}  # calls whose command outlived them, by the job's id

    @property
    def failures(self) -> list[str]:
        return self._failures.open_at(len(self.steps))

    @property
    def running(self) -> list[str]:
        return [label_of(call) for call in self.waiting.values()]

    def read(self, index: int, message: Message) -> None:
        if message.role is Role.ASSISTANT:
            self._read_reply(message)
            return
        if message.role is Role.USER and message.text:
            # Some harnesses have no tool calls: the agent writes a fence, the "user" answers.
            if message.text.startswith("<returncode>") and (fence := _FENCE.search(self.said)):
                self._record(index, shell_action(fence[1]), command_label(fence[1]), message.text)
            self.answered = False
        results: dict[str, list[Part]] = {}
        for part in message.parts:
            if part.call_id and part.kind in (Kind.RESULT, Kind.MEDIA):
                results.setdefault(part.call_id, []).append(part)
        for call_id, parts in results.items():
            if call := self.waiting.pop(call_id, None):
                self._read_result(index, call, parts)

    def _read_reply(self, message: Message) -> None:
        calls = message.of(Kind.CALL)
        if text := message.text.strip():
            self.said = text
            self.waiting.clear()  # calls that never got a result were interrupted
        self.waiting.update((call.call_id, call) for call in calls)
        self.answered = bool(text) and not calls

    def _read_result(self, index: int, call: Part, parts: list[Part]) -> None:
        text = "\n".join(part.text for part in parts if part.kind is Kind.RESULT)
        if self._jobs and (polled := _POLLED.search(call.text[:300])):
            call = self._jobs.get(polled[1], call)  # it stands for the command behind the job
        if unfinished := _UNFINISHED.search(text[:300]):
            self._jobs[unfinished[1]] = call
        action = deed_of(call)
        step = self._record(index, action, label_of(call), text, any(p.failed for p in parts))
        if not step.failed and (action.verb is Verb.PLAN or "update_plan(" in call.text):
            self.todos.update(call, text)

    def _record(
        self, index: int, action: Action, label: str, text: str, failed: bool = False
    ) -> FinishedCall:
        outcome = outcome_of(action, text, failed)
        is_command = action.verb is Verb.SHELL
        # A command may well have written its file before a later part of it failed.
        written = action.writes if not outcome.failed or (is_command and outcome.is_test) else ()
        changed = tuple(relative(path) for path in written if not path.startswith("$"))
        summary, code = short(outcome.summary), outcome.exit_code
        step = FinishedCall(index, label, is_command, outcome.failed, code, summary, changed)
        self.steps.append(step)
        self.answered = False
        self._track_files(action, step)
        if outcome.is_test or (outcome.failed and self.last_test and self.last_test.label == label):
            self.last_test = step
        if outcome.failed:
            self._failures.failed(action, Failure(str(step), len(self.steps), outcome.is_test))
        elif outcome.failed is False or not _UNFINISHED.search(text[:300]):
            self._failures.passed(action)
        if "commit" in action.command and (commit := _COMMITTED.search(text[:20_000])):
            self.commits.append(one_line(f"commit {commit[1]} {commit[2]}", 90))
        return step

    def _track_files(self, action: Action, step: FinishedCall) -> None:
        for path in step.changed:
            self.files[path] = self.files.pop(path, None)
        if "rm " in action.command and not step.failed:
            removals = (c.words[1:] for c in commands(action.command) if c.program == "rm")
            for gone in (relative(word).rstrip("/") for words in removals for word in words):
                self.files = {path: None for path in self.files if f"/{gone}/" not in f"/{path}/"}
