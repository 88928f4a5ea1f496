"""A step is one turn of the model with the results of its calls. It is folded whole or not."""

import re
from dataclasses import dataclass, field

from ctxsieve.actions import Action
from ctxsieve.session.entry import SentView
from ctxsieve.transcript import Part

_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,80}+(?<=\w\w)")


@dataclass(slots=True)
class ToolUse:
    call: Part
    action: Action
    files: frozenset[str]  # the names of the files that it read or changed
    answered_in: int | None = None  # the index of the message with its result
    superseded: int | None = None  # the step that showed or wrote the same file again
    lines: frozenset[int] | None = None  # hashes of what it shows of the file
    digest: str | None = None  # made when first needed
    gain: tuple[SentView, int] | None = None  # the tokens that the digest saves on that form


@dataclass(slots=True)
class Step:
    number: int
    start: int  # message indices
    end: int
    tool_uses: list[ToolUse] = field(default_factory=list)
    only_recalls: bool = False  # the step would not exist without ctxsieve
    note: str | None = None  # made when first needed
    note_size: int | None = None

    @property
    def complete(self) -> bool:
        return all(use.answered_in is not None for use in self.tool_uses)

    @property
    def foldable(self) -> bool:
        """Where calls share an id, nothing says which result is whose."""
        return self.complete and len({e.call.call_id for e in self.tool_uses}) == len(
            self.tool_uses
        )


def file_name(path: str) -> str:
    """Agents spell one file relatively and absolutely in turn, so files go by their last name."""
    return path.replace("\\", "/").rpartition("/")[2]


def files_named(text: str) -> set[str]:
    return {word for word in _FILE_NAME.findall(text) if "." in word}
