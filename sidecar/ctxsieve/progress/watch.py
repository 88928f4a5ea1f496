"""Early signs that an agent is going wrong. Each rests on evidence in the transcript itself."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from ctxsieve.actions import Action, Verb, action_of, arguments_of, file_name
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.compaction.outcome import CallOutcome, outcome_of
from ctxsieve.progress.uncovered import CODE, TEST_FILE, Uncovered
from ctxsieve.reading import OLD_TEXT, is_prompt, named_strings, readable, whole_results
from ctxsieve.shell import commands
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Message, Part, Role

_REPEATS, _READS = 3, 4
_OPENING = 1500  # characters of a result, in which a refusal stands
_MISSING = lazy_regex(
    r"No such file or directory|(?:File|[Pp]ath \S*) ?does not exist|File not found|ENOENT"
)
_CHANGED_SINCE = lazy_regex(r"has been (?:unexpectedly )?modified")
_NOT_THERE = lazy_regex(
    r"to replace not found|did not appear verbatim|oldString not found|Failed to find expected"
    r"|[Cc]ould not find (?:the exact|oldString|the string)"
)
_EXPECTED_LINES = lazy_regex(r"Failed to find expected lines in [^\n]*\n(.*\S)", re.S)
_LINE_NUMBER = lazy_regex(r"^ *\d+(?:→|\t|[:|] ?)", re.M)
_HANDS_BACK = lazy_regex(r"\?(?:\W|$)|\bwait")  # a reply that asks or waits is not finished
_ADMITTED = lazy_regex(r"fail|error|broke", re.I)
_EXCUSED = lazy_regex(r"(?:no need to|don.t|do not) (?:run|test)", re.I)
_SCRATCH = lazy_regex(r"^(?:/private|/var)?/tmp/")
_FINISHING_TOOLS = ("finish", "submit", "attempt_completion")
_DELEGATING_TOOLS = ("task", "agent", "wait_agent")  # what a side agent ran is not seen here
_BOOKKEEPING = ("git", "gh", "cd", "echo", "cat", "sed", "tee", "rm", "apply_patch", "***")


@dataclass(frozen=True, slots=True)
class Warning:
    code: str
    message: str
    index: int  # of the message where it began


class Watch:
    """A watch sees each message once, in order."""

    def __init__(self) -> None:
        self._warnings: list[Warning] = []
        self._step = 0  # where the newest reply began
        self._replying = False
        self._last_words: str | None = None  # of a reply that has made no call so far
        self._failures: dict[str, list[int]] = {}  # by command, or by the file to be edited
        self._missing: dict[str, int] = {}
        self._shown: dict[str, tuple[str, ...]] = {}  # the newest reads of each file
        self._untested: dict[str, int] = {}
        self._failing: tuple[int, str] | None = None
        self._uncovered = Uncovered()
        self._edited = False
        self._excused = False  # the user asked for nothing to be run

    @property
    def warnings(self) -> list[Warning]:
        """The list only grows. A reply can come as several messages, so it is judged late."""
        self._end_reply()
        return self._warnings

    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None:
        if message.role is Role.ASSISTANT:
            self._reply(index, message)
            return
        if message.text.startswith(("[Request interrupted", "<turn_aborted>")):
            self._last_words = None
        self._end_reply()
        self._replying = False
        if is_prompt(message):
            self._excused = bool(_EXCUSED.search(message.text[:_OPENING]))
        for part in whole_results(message):
            if call := calls.get(part.call_id):
                self._result(call, part)

    def _reply(self, index: int, message: Message) -> None:
        if not self._replying:
            self._step, self._replying, self._last_words = index, True, ""
        if not all(map(_finishes, message.of(Kind.CALL))):
            self._last_words = None
        elif self._last_words is not None:
            self._last_words += message.text + "".join(c.tool for c in message.of(Kind.CALL))

    def _end_reply(self) -> None:
        words, self._last_words = self._last_words, None
        if not words or _HANDS_BACK.search(words[-300:]):
            return
        if self._untested:
            names = _short(", ".join(self._untested))
            said = f"Finished without running anything after editing {names}"
            self._warn("untested-edits", said, min(self._untested.values()))
        # To report failing tests can be the very task.
        elif self._failing and (self._edited or not _ADMITTED.search(words)):
            step, summary = self._failing
            self._warn("failing-tests", f"Finished with failing tests: {_short(summary)}", step)
        if lines := self._uncovered.finish():
            said = (
                f"Added tests, but coverage shows changed lines not run: {_short('; '.join(lines))}"
            )
            self._warn("uncovered-changes", said, self._uncovered.reported_at)
        self._untested.clear()
        self._failing, self._edited = None, False

    def _result(self, call: Part, result: Part) -> None:
        action = action_of(call)
        outcome, opening = outcome_of(action, result.text, result.failed), result.text[:_OPENING]
        self._uncovered.add(self._step, call, action, result.text, bool(outcome.failed))
        programs = _programs(action)
        missed = self._missed_paths(call, action, opening) if outcome.failed is not False else []
        if len(programs) > (1 if missed else 0):  # another one may have made what was missing
            self._missing.clear()
        self._note_missing(missed)
        for name in map(file_name, action.reads):
            self._shown[name] = (*self._shown.get(name, ())[1 - _READS :], result.text)
        if action.verb is Verb.WRITE and action.writes and not outcome.failed:
            self._shown[file_name(action.writes[0])] = (readable(call),)
        if outcome.failed and action.writes:
            self._note_refusal(call, action, opening)
        if outcome.failed:
            self._note_failure(action)
        elif programs or action.writes:
            self._failures.clear()
        if action.verb is Verb.SHELL or not outcome.failed:
            self._note_writes(action)
        if programs or call.tool.lower() in _DELEGATING_TOOLS:
            self._note_run(outcome)

    def _missed_paths(self, call: Part, action: Action, opening: str) -> list[str]:
        if not _MISSING.search(opening):
            return []
        if action.verb is not Verb.SHELL:
            named = (*action.reads, *action.writes, arguments_of(call.text).get("path"))
            first = opening.lstrip().removeprefix("ERROR:\n").partition("\n")[0]
            return [path for path in named if isinstance(path, str) and _MISSING.search(first)][:1]
        errors = " ".join(line for line in opening.splitlines() if _MISSING.search(line))
        blamed = set(re.split(r"[\s:'\"`‘’]+", errors))
        words = (word for command in commands(action.command) for word in command.words)
        paths = (word for word in words if "/" in word or "." in word.strip("."))
        return [p for p in paths if p in blamed or any(b.endswith(f"/{p}") for b in blamed)]

    def _note_missing(self, paths: list[str]) -> None:
        for path in dict.fromkeys(path.rstrip("/") for path in paths):
            shown = (s for p, s in self._missing.items() if f"{path}/".startswith(f"{p}/"))
            if 0 < min(shown, default=0) < self._step:
                said = f"Used `{file_name(path)}` again after it was shown not to exist"
                self._warn("missing-path", said, self._step)
                self._missing[path] = 0  # once is enough
            self._missing.setdefault(path, self._step)

    def _note_refusal(self, call: Part, action: Action, refusal: str) -> None:
        """Stale means that the text it quoted was really there once. A misquote is not."""
        names = [file_name(path) for path in action.writes]
        name = next((name for name in names if name in refusal), names[0])
        stale = bool(_CHANGED_SINCE.search(refusal))
        if not stale and _NOT_THERE.search(refusal):
            quotes = [text for key, text in named_strings(call) if OLD_TEXT.fullmatch(key)]
            quotes += _EXPECTED_LINES.findall(refusal)
            shown = [_LINE_NUMBER.sub("", text) for text in self._shown.get(name, ())]
            stale = any(quote and quote in text for quote in quotes for text in shown)
        if stale:
            self._shown.pop(name, None)
            said = f"An edit failed: `{name}` had changed since it was read"
            self._warn("stale-edit", said, self._step)

    def _note_failure(self, action: Action) -> None:
        editing = action.verb is Verb.EDIT and action.writes
        what = file_name(action.writes[0]) if editing else action.command
        if not what or (not editing and re.search(r"\b(?:sleep|checks|watch)\b", what)):  # polling
            return
        steps = self._failures.setdefault(what, [])
        if steps[-1:] != [self._step]:
            steps.append(self._step)
            if len(steps) == _REPEATS:
                subject = f"Editing `{what}`" if editing else f"`{_short(what)}`"
                said = f"{subject} failed {_REPEATS} times with no change in between"
                self._warn("repeated-failure", said, steps[0])

    def _note_writes(self, action: Action) -> None:
        for path in action.writes:
            self._missing.clear()
            if CODE.search(path) and (action.verb is not Verb.SHELL or not _SCRATCH.match(path)):
                self._edited = True
                if not self._excused and not TEST_FILE.search(file_name(path)):
                    self._untested.setdefault(file_name(path), self._step)

    def _note_run(self, outcome: CallOutcome) -> None:
        self._untested.clear()
        if outcome.is_test and outcome.failed:
            since = self._failing[0] if self._failing else self._step
            self._failing = since, outcome.summary
        elif outcome.is_test:
            self._failing = None

    def _warn(self, code: str, message: str, step: int) -> None:
        self._warnings.append(Warning(code, message, step))


def _programs(action: Action) -> list[str]:
    """The programs in a shell call that do more than look at files or keep books."""
    runs = ContentKind.LOG | ContentKind.SHORTENED
    if action.verb is not Verb.SHELL or not content_kind(action) & runs:
        return []
    script = action.command.partition("*** Begin Patch")[0]
    return [c.program for c in commands(script) if c.words and c.program not in _BOOKKEEPING]


def _finishes(call: Part) -> bool:
    return call.tool in _FINISHING_TOOLS or "COMPLETE_TASK_AND_SUBMIT" in call.text[:200]


def _short(text: str) -> str:
    """Cuts between words, since half of a secret could not be redacted later."""
    return textwrap.shorten(
        text[:400], 80, placeholder=" …", break_on_hyphens=False, break_long_words=False
    )
