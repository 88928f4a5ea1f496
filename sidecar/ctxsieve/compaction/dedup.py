"""An index of the lines in the model's context, exactly as they were sent, to find repeats."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ctxsieve.actions import Action, Verb, action_of, arguments_of
from ctxsieve.compaction import gutter
from ctxsieve.compaction.draft import NOTICE, Line, clip
from ctxsieve.compaction.envelope import unwrap
from ctxsieve.compaction.kinds import NOTHING, ContentKind, content_kind, parts_of
from ctxsieve.compaction.outcome import outcome_of
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Message, Part, Role

_TELLING = 12  # characters: shorter lines, like a lone brace, are too common to look up
_PLACES = 4  # how many of a line's latest occurrences are remembered
_MAX_LINES = 20_000  # of one text
POINTER = lazy_regex(r"\[ctxsieve: [\w -]+ as in ")
_PATCH_SIGN = lazy_regex(r"^[+ ]", re.M)
_REMARK = lazy_regex(r"<(system-reminder|warning)>\n?([^<]{120,}?)\n?</\1>")
_CD = lazy_regex(r"^cd \S+ *(?:&&|;) *")


@dataclass(frozen=True, slots=True)
class Passage:
    """One text in the context. Only its lines' hashes are kept, and they never reach the output."""

    message: int
    # A name such as "read of app.py", and the ordinal among the passages of that name. The whole
    # is named under NOTHING, and each part of a mixed command under what it printed.
    names: Mapping[ContentKind, tuple[str, int]]
    hashes: Sequence[int]
    numbers: Sequence[int]


class DedupIndex:
    def __init__(self) -> None:
        self._passages: list[Passage] = []
        self._places: dict[int, tuple[int, ...]] = {}
        self._names: Counter[str] = Counter()
        self._remarks: dict[int, int] = {}
        self._pointed: tuple[tuple[str, ...], str] | None = None
        self._failed_edits: set[str] = set()

    def add(self, index: int, message: Message, calls: Mapping[str, Part]) -> None:
        """Indexes each sent message once, in order. `calls` maps a call's id to the call."""
        for part in message.parts:
            if part.kind is Kind.RESULT:
                self._add_result(index, part, calls.get(part.call_id))
            elif part.kind is Kind.CALL:
                self._add_call(index, part)
            elif part.kind is Kind.TEXT and message.role is Role.USER:
                self._remember(index, "user message", gutter.read_back(part.text))

    def places(self, text: str) -> Iterator[tuple[Passage, int]]:
        """Where a line stands in the context, latest first."""
        for place in self._places.get(hash(text), ()):
            passage, offset = divmod(place, _MAX_LINES)
            yield self._passages[passage], offset

    def describe(self, passage: Passage, content: ContentKind) -> str:
        """How to name the passage in a result that holds `content`."""
        name, ordinal = passage.names.get(content, passage.names[NOTHING])
        total = self._names[name]
        return f"the last {name}" if ordinal == total else f"{name} ({ordinal} of {total} so far)"

    def remark(self, text: str) -> int | None:
        """The message in whose wrapper the harness already said this."""
        return self._remarks.get(hash(text))

    def just_pointed(self, action: Action, first_line: str) -> bool:
        """Whether the latest result answered the same read, from the same line, with pointers."""
        return self._pointed == (action.reads, first_line)

    def edit_failed(self, path: str) -> bool:
        """Whether an edit of this file failed, and the file was not read since."""
        return _short(path) in self._failed_edits

    def _add_result(self, index: int, result: Part, call: Part | None) -> None:
        action, envelope = action_of(call), unwrap(result.text)
        lines = gutter.read_back(envelope.body)
        first = next((line.text for line in lines if NOTICE not in line.text), "")
        self._pointed = (action.reads, first) if POINTER.search(envelope.body) else None
        self._failed_edits.difference_update(map(_short, action.reads))
        if action.verb is Verb.EDIT and outcome_of(action, result.text, result.failed).failed:
            self._failed_edits.update(map(_short, action.writes))
        for remark in remarks_in(envelope.head + envelope.tail):
            self._remarks[hash(remark)] = index
        self._remember(index, _name(action, call.tool if call else "tool"), lines, _parts(action))

    def _add_call(self, index: int, call: Part) -> None:
        action = action_of(call)
        if action.writes:
            text = "\n".join(_written(arguments_of(call.text)))
            if "*** Begin Patch" in text:
                text = _PATCH_SIGN.sub("", text)
            self._remember(index, f"edit of {_files(action.writes)}", gutter.read_back(text))

    def _remember(
        self, index: int, name: str, lines: list[Line], parts: Mapping[ContentKind, str] = {}
    ) -> None:
        names = {NOTHING: name, **parts}
        self._names.update(set(names.values()))
        if len(lines) < 3:
            return
        lines = lines[:_MAX_LINES]
        first = len(self._passages) * _MAX_LINES
        # A marker matches nothing, so no pointer spans text that was itself cut.
        hashes = array("q", [0 if NOTICE in line.text else hash(line.text) for line in lines])
        numbers = array("i", [line.number for line in lines])
        ordinals = {kind: (each, self._names[each]) for kind, each in names.items()}
        self._passages.append(Passage(index, ordinals, hashes, numbers))
        for offset in reversed(range(len(lines))):
            if len(lines[offset].text) >= _TELLING and (key := hashes[offset]):
                self._places[key] = (first + offset, *self._places.get(key, ())[: _PLACES - 1])


def remarks_in(wrapper: str) -> list[str]:
    return [found[2] for found in _REMARK.finditer(wrapper)]


def _written(value: Any) -> Iterator[str]:
    """The strings among a call's arguments, but for the text that it replaces."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, Mapping):
            pending += [item[key] for key in reversed(list(item)) if not key.startswith("old")]


def _name(action: Action, tool: str) -> str:
    if action.reads and content_kind(action) is ContentKind.FILE:
        return f"read of {_files(action.reads)}"
    if action.command:
        return _output_of(_CD.sub("", action.command[:400]))
    return f"{tool} result" + (f" for {_files(action.writes)}" if action.writes else "")


def _parts(action: Action) -> dict[ContentKind, str]:
    """Names for the parts of a command that prints several kinds of text."""
    if len(content_kind(action)) < 2 or not action.command:
        return {}
    printers: dict[ContentKind, list[str]] = {}
    for kind, command in parts_of(action.command):
        printers.setdefault(kind, []).append(" ".join(command.words))
    names = {kind: _output_of(found[0]) for kind, found in printers.items() if len(found) == 1}
    return names | ({ContentKind.FILE: f"read of {_files(action.reads)}"} if action.reads else {})


def _output_of(command: str) -> str:
    return f"output of `{clip(' '.join(command.split()), 50)}`"


def _files(paths: tuple[str, ...]) -> str:
    return ", ".join(_short(path) for path in paths[:3]) + (", ..." if paths[3:] else "")


def _short(path: str) -> str:
    return clip("/".join(path.replace("\\", "/").split("/")[-2:]), 100)
