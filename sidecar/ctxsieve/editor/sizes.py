"""Tokens in a document and its parts. After an edit, only what changed is counted again."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

from ctxsieve.agents.transcripts import message_lines
from ctxsieve.cancel import checkpoint
from ctxsieve.cost.counting import Counter
from ctxsieve.errors import InputError
from ctxsieve.text.outline import code_sections, markdown_sections
from ctxsieve.transcript import Kind

LARGE = 1_000_000  # characters; a longer document is counted by samples, and has no outline

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
_LOGS = ("", ".json", ".jsonl", ".ndjson", ".traj")
_LINES_IN_A_PIECE = 32  # on average


@dataclass(frozen=True, slots=True)
class Size:
    what: str  # "file", a section's kind, or a message's speaker
    line: int  # from 0
    tokens: int


@dataclass(frozen=True, slots=True)
class Sizes:
    file: Size
    sections: Sequence[Size] = ()
    messages: Sequence[Size] = ()

    def times(self, factor: float) -> "Sizes":
        def scaled(size: Size) -> Size:
            return Size(size.what, size.line, round(size.tokens * factor))

        return Sizes(
            scaled(self.file), [*map(scaled, self.sections)], [*map(scaled, self.messages)]
        )


class Meter:
    """Belongs to one document, and remembers the pieces of its previous version."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        self._earlier: dict[str, int] = {}
        self._counted: dict[str, int] = {}

    def measure(self, path: PurePath, text: str, lines: Sequence[str]) -> Sizes:
        suffix = path.suffix.lower()
        messages = list(self._messages(text)) if suffix in _LOGS else []
        if len(text) > LARGE:
            sizes = Sizes(Size("file", 0, self._counter.count(text)), messages=messages)
        else:
            cuts = _cuts(lines) if self._counter.ready else []
            outline = markdown_sections(lines) if suffix in _MARKDOWN else code_sections(lines)
            sections = [
                Size(part.kind, part.start, self._span(lines, cuts, part.start, part.end))
                for part in outline
            ]
            sizes = Sizes(
                Size("file", 0, self._span(lines, cuts, 0, len(lines))), sections, messages
            )
        self._earlier, self._counted = self._counted, {}
        return sizes

    def _span(self, lines: Sequence[str], cuts: list[int], start: int, end: int) -> int:
        edges = (start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end)
        return sum(self._count("".join(lines[top:bottom])) for top, bottom in pairwise(edges))

    def _messages(self, text: str) -> Iterator[Size]:
        if not text.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
            return
        try:
            located = message_lines(text)
        except InputError:
            return
        for line, message in located:
            speaker = "result" if message.of(Kind.RESULT) else message.role.value
            texts = (part.text for part in message.parts if part.kind is not Kind.MEDIA)
            yield Size(speaker, line, sum(map(self._count, texts)))

    def _count(self, text: str) -> int:
        checkpoint()
        if not self._counter.ready:  # an estimate is cheap, and must not outlive the download
            return self._counter.count(text)
        if text not in self._counted:
            self._counted[text] = self._earlier.get(text) or self._counter.count(text)
        return self._counted[text]


def _cuts(lines: Sequence[str]) -> list[int]:
    """Lines chosen by their content, so that adding one leaves all other pieces as they were.

    The pieces' counts add up exactly: no token spans the start of a line, unless that line is
    blank or begins with a slash.
    """
    chosen = (n for n, line in enumerate(lines) if hash(line) % _LINES_IN_A_PIECE == 0)
    return [n for n in chosen if lines[n].strip() and not lines[n].startswith("/")]
