"""A context cut into pieces, each of which somebody put there for one reason."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from ctxsieve.agents.logs.run import Run
from ctxsieve.audit.steps import Count, part_size
from ctxsieve.reading import is_notice
from ctxsieve.session.view import MESSAGE_TOKENS
from ctxsieve.transcript import Kind, Part, Role


class Category(StrEnum):
    UNLOGGED = "unlogged"  # what the first request held beyond the log: system prompt and tools
    SYSTEM = "system"
    SCHEMAS = "schemas"
    INSTRUCTIONS = "instructions"
    HIDDEN = "hidden"  # history that the log does not show, such as encrypted reasoning
    PROMPTS = "prompts"
    REPLIES = "replies"
    RESULTS = "results"


HARNESS = (Category.UNLOGGED, Category.SYSTEM, Category.SCHEMAS, Category.INSTRUCTIONS)

# How Claude Code, Codex and OpenCode introduce an instruction file.
_INSTRUCTION_FILE = re.compile(
    r"^(?:Contents of |# (?=\S+ instructions for )|Instructions from: )([^\n]{0,300}?\.md)\b", re.M
)


@dataclass(slots=True)
class Piece:
    index: int  # of its message; -1 before the messages
    category: Category
    name: str  # the tool or the instruction file
    size: int
    call: Part | None = None  # the call that a result answers
    # Over all the requests that carried it:
    tokens: float = 0
    cost: float = 0


def pieces_of(run: Run, count: Count) -> list[Piece]:
    calls: dict[str, Part] = {}
    pieces: list[Piece] = []
    for index, message in enumerate((run.preamble, *run.messages), -1):
        calls.update(message.calls())
        for part in message.parts:
            size, call = part_size(part, count), calls.get(part.call_id)
            for piece in _pieces(index, message.role, part, size, call):
                last = pieces[-1] if pieces else None
                if last and piece.call and (last.index, last.call) == (index, piece.call):
                    last.size += piece.size
                else:
                    pieces.append(piece)
        if message.parts:
            pieces[-1].size += MESSAGE_TOKENS
    return pieces


def _pieces(index: int, role: Role, part: Part, size: int, call: Part | None) -> Iterator[Piece]:
    if part.kind is Kind.TOOL:
        yield Piece(index, Category.SCHEMAS, part.tool, size)
    elif role is Role.ASSISTANT:
        yield Piece(index, Category.REPLIES, part.tool, size)
    elif part.call_id:
        yield Piece(index, Category.RESULTS, call.tool if call else "", size, call)
    elif part.kind is Kind.TEXT and (role is Role.SYSTEM or is_notice(part)):
        files = _INSTRUCTION_FILE.split(part.text)[1:]
        sizes = [size * len(text) // len(part.text) for text in files[1::2]]
        yield Piece(index, Category.SYSTEM, "", size - sum(sizes))
        for path, share in zip(files[::2], sizes, strict=True):
            yield Piece(index, Category.INSTRUCTIONS, path, share)
    else:
        category = Category.SYSTEM if role is Role.SYSTEM else Category.PROMPTS
        yield Piece(index, category, "", size)
