"""The messages of one conversation, each in the form in which it is sent."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from ctxsieve.actions import Verb, action_of
from ctxsieve.cancel import checkpoint
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.progress import Progress
from ctxsieve.session.entry import Entry, SentView
from ctxsieve.session.first_sight import Keep, first_form
from ctxsieve.session.steps import Step, ToolUse, file_name, files_named
from ctxsieve.transcript import Kind, Message, Part, Role

_GOAL_CHARACTERS = 3000  # from each end of what the user asked for
_NAMING_CHARACTERS = 20_000


class Follower(Protocol):
    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None: ...


F = TypeVar("F", bound=Follower)


class History:
    def __init__(self, keep: Keep) -> None:
        self.keep = keep
        self.entries: list[Entry] = []
        self.calls: dict[str, Part] = {}
        self.steps: list[Step] = []
        self.touched: dict[str, int] = {}  # the last step that named each file
        self.central: set[str] = set()  # files that the agent changed or the user named
        self.by_file: dict[str, list[ToolUse]] = {}  # those that are not superseded
        self.compared = 0  # how many steps `by_file` covers
        self.size = self.whole_size = 0  # estimated tokens, as sent and uncut
        self.failures = 0  # results sent whole because shortening failed
        self._answers: list[dict[str, Part]] = []  # each message's calls; harnesses reuse ids
        self._followers: dict[Callable[[], Follower], tuple[Follower, int]] = {}

    @property
    def goal(self) -> str:
        asked = self.derived(Progress).goal
        return asked[:_GOAL_CHARACTERS] + asked[_GOAL_CHARACTERS:][-_GOAL_CHARACTERS:]

    @property
    def steps_end(self) -> int:
        return self.steps[-1].end if self.steps else 0

    def calls_of(self, index: int) -> dict[str, Part]:
        """The calls that a message makes or answers."""
        return self._answers[index]

    def add(self, entry: Entry) -> None:
        """Take an entry whose form is settled."""
        message, index = entry.whole, len(self.entries)
        self.entries.append(entry)
        self.size += entry.size
        self.whole_size += entry.whole_size
        self.calls.update(message.calls())
        named = (part.call_id for part in message.parts)
        self._answers.append({name: self.calls[name] for name in named if name in self.calls})
        self._add_to_steps(index, message)

    def shortened(self, index: int, goal: str | None) -> SentView:
        """The form that a message would get on first sight, after those before it as they are."""
        checkpoint()
        seen = self._follower(DedupIndex, index, lambda entry: entry.sent)
        whole = self.entries[index].whole
        form, failures = first_form(whole, self._answers[index], goal or self.goal, seen, self.keep)
        self.failures += failures
        return form

    def set_view(self, index: int, form: SentView) -> None:
        entry = self.entries[index]
        if form.texts != entry.form.texts and index < self._followers.get(DedupIndex, (None, 0))[1]:
            del self._followers[DedupIndex]
        self.size -= entry.size
        entry.set_view(form)
        self.size += entry.size

    def forms(self) -> list[SentView]:
        return [entry.form for entry in self.entries]

    def changed_since(self, forms: Sequence[SentView]) -> list[int]:
        pairs = enumerate(zip(self.entries, forms, strict=True))
        return [i for i, (entry, old) in pairs if entry.form is not old and entry.form != old]

    def add_after(self, name: str, text: str, handle: str) -> None:
        """Quote a kept text at the very end, where it leaves the cached prefix whole."""
        form = self.entries[-1].form
        after = "\n\n".join(filter(None, (form.after, text)))
        quoted = (*form.quoted, (name, handle))
        self.set_view(len(self.entries) - 1, replace(form, after=after, quoted=quoted))

    def derived(self, kind: Callable[[], F], *, steps_only: bool = False) -> F:
        """A `kind()` that has been shown each uncut message once, or those up to the last step."""
        count = self.steps_end if steps_only else len(self.entries)
        return self._follower(kind, count, lambda entry: entry.whole)

    def drop_tail(self, count: int) -> None:
        """Keep `count` entries. Only what follows the last step can be taken back."""
        assert count >= self.steps_end
        self.size -= sum(entry.size for entry in self.entries[count:])
        self.whole_size -= sum(entry.whole_size for entry in self.entries[count:])
        del self.entries[count:], self._answers[count:]
        self._followers = {k: pair for k, pair in self._followers.items() if pair[1] <= count}

    def _follower(
        self, kind: Callable[[], F], count: int, view: Callable[[Entry], Message | None]
    ) -> F:
        follower, shown = self._followers.pop(kind, (None, 0))
        if follower is None or shown > count:
            follower, shown = kind(), 0
        for index in range(shown, count):
            checkpoint()
            if message := view(self.entries[index]):
                follower.add(index, message, self._answers[index])
        self._followers[kind] = follower, count
        return follower  # type: ignore[return-value]

    def _add_to_steps(self, index: int, message: Message) -> None:
        step = self.steps[-1] if self.steps and self.steps[-1].end == index else None
        if message.role is Role.ASSISTANT:
            if step is None or self.entries[index - 1].whole.role is not Role.ASSISTANT:
                step = Step(len(self.steps), index, index)
                self.steps.append(step)
            step.end = index + 1
            for call in message.of(Kind.CALL):
                action = action_of(call)
                files = frozenset(map(file_name, action.reads + action.writes))
                step.tool_uses.append(ToolUse(call, action, files))
                self.central.update(map(file_name, action.writes))
                said = call.text if action.verb is Verb.PLAN else action.command
                self._touch(files | files_named(said[:_NAMING_CHARACTERS]))
            step.only_recalls = {e.action.verb for e in step.tool_uses} == {Verb.RECALL}
        elif step is not None:
            answered = {part.call_id for part in message.parts if part.call_id}
            for use in step.tool_uses:
                if use.call.call_id in answered:
                    use.answered_in, step.end = index, index + 1
        if message.role is not Role.SYSTEM and message.text:
            named = files_named(message.text[:_NAMING_CHARACTERS])
            self._touch(named)
            if message.role is Role.USER:
                self.central |= named

    def _touch(self, files: Iterable[str]) -> None:
        self.touched.update(dict.fromkeys(files, len(self.steps) - 1))
