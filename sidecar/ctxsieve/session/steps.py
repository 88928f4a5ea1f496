"""A step is one turn of the model with the results of its calls. It is folded whole or not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ctxsieve.actions import Action, Verb, action_of
from ctxsieve.compaction.kinds import ContentKind, content_kind
from ctxsieve.providers.anchors import is_anchor
from ctxsieve.session.view import SentView
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Message, Part, Role

_FILE_NAME = lazy_regex(r"(?<![\w.-])[\w.-]{1,80}+(?<=\w\w)")
_SIDE_AGENT = lazy_regex(r"^task(?:output)?$|agent", re.I)
_NAMING_CHARACTERS = 20_000


@dataclass(slots=True)
class ToolUse:
    call: Part
    action: Action
    files: frozenset[str]  # the names of the files that it read or changed
    answered_in: int | None = None  # the index of the message with its result
    superseded: int | None = None  # the step that showed or wrote the same file again
    lines: frozenset[int] | None = None  # hashes of what it shows of the file
    digest: str | None = None  # made when first needed
    gain: tuple[SentView, int] | None = None  # the tokens that the digest saves on that view

    @property
    def is_report(self) -> bool:
        """Whether a side agent answers it, with what is already a summary of much work."""
        return self.action.verb is Verb.OTHER and bool(_SIDE_AGENT.search(self.call.tool))


@dataclass(slots=True)
class Step:
    number: int
    start: int  # message indices
    end: int
    tool_uses: list[ToolUse] = field(default_factory=list)
    only_recalls: bool = False  # the step would not exist without ctxsieve
    anchored: bool = False  # other messages rely on it, or on its place
    note: str | None = None  # made when first needed
    note_size: int | None = None

    @property
    def complete(self) -> bool:
        return all(use.answered_in is not None for use in self.tool_uses)

    @property
    def foldable(self) -> bool:
        """Where calls share an id, nothing says which result is whose."""
        if len(self.tool_uses) == 1:  # the usual case, asked of every step in every request
            return self.tool_uses[0].answered_in is not None and not self.anchored
        ids = {use.call.call_id for use in self.tool_uses}
        return self.complete and not self.anchored and len(ids) == len(self.tool_uses)


@dataclass(slots=True)
class FileUse:
    """What the steps have done with each file, by its name."""

    touched: dict[str, int] = field(default_factory=dict)  # the last step that named it
    central: set[str] = field(default_factory=set)  # the agent changed it, or the user named it
    by_file: dict[str, list[ToolUse]] = field(default_factory=dict)  # those not superseded
    compared: int = 0  # how many steps `by_file` covers
    plan: ToolUse | None = None  # the newest to-do list, which is the agent's file on its work


def add_to_steps(
    steps: list[Step], files: FileUse, index: int, message: Message, previous: Message | None
) -> None:
    step = steps[-1] if steps and steps[-1].end == index else None
    named: set[str] = set()
    if message.role is Role.ASSISTANT:
        if step is None or (previous and previous.role is not Role.ASSISTANT):
            steps.append(step := Step(len(steps), index, index))
        step.end = index + 1
        for call in message.of(Kind.CALL):
            action = action_of(call)
            use = ToolUse(call, action, frozenset(map(file_name, action.reads + action.writes)))
            step.tool_uses.append(use)
            files.central.update(map(file_name, action.writes))
            if action.verb is Verb.PLAN:
                files.plan = use
            said = call.text if action.verb is Verb.PLAN else action.command
            named |= use.files | _files_named(said)
        step.only_recalls = {content_kind(use.action) for use in step.tool_uses} == {
            ContentKind.RECALLED
        }
    elif step is not None:
        answered = {part.call_id for part in message.parts if part.call_id}
        for use in step.tool_uses:
            if use.call.call_id in answered:
                use.answered_in, step.end = index, index + 1
        # A late result, for an earlier step's call, must open its message: no note may precede it.
        step.anchored |= bool(answered - {use.call.call_id for use in step.tool_uses})
    if step is not None and step.end > index:
        step.anchored |= any(map(is_anchor, message.parts))
    if message.role is not Role.SYSTEM:
        named |= _files_named(message.text)
    if message.role is Role.USER:
        files.central |= named
    files.touched.update(dict.fromkeys(named, len(steps) - 1))


def newest_calls(messages: Sequence[Message]) -> Iterator[Part]:
    """The calls of the last step."""
    found = False
    for message in reversed(messages):
        if found and message.of(Kind.RESULT):
            return
        for call in message.of(Kind.CALL):
            found = True
            yield call


def bound_by_reasoning(messages: Sequence[Message]) -> int:
    """How many messages precede the turn that holds the newest signed reasoning."""
    signed = [i for i, message in enumerate(messages) for part in message.parts if part.signed]
    index = signed[-1] if signed else 0
    while index and messages[index - 1].role is Role.ASSISTANT:
        index -= 1
    return index


def file_name(path: str) -> str:
    """Agents spell one file relatively and absolutely in turn, so files go by their last name."""
    return path.replace("\\", "/").rpartition("/")[2]


def _files_named(text: str) -> set[str]:
    return {word for word in _FILE_NAME.findall(text[:_NAMING_CHARACTERS]) if "." in word}
