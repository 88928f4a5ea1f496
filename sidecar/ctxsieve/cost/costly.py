"""Files that cost an agent more than they tell it, or that it pays for on every request."""

import re
from enum import StrEnum
from pathlib import PurePath

from ctxsieve.text.file_kinds import GENERATED_FILE, LOCKFILE, says_it_is_generated


class Costly(StrEnum):
    LOCKFILE = "lockfile"
    GENERATED = "generated"
    INSTRUCTIONS = "instructions"


_INSTRUCTIONS = re.compile(
    r"(?:/(?:AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md"
    r"|/\.(?:cursor|windsurf|cline)rules|/\.github/copilot-instructions\.md"
    r"|/\.(?:clinerules|claude/rules)/[^/]+\.md)$"
)
_PATHS = {
    Costly.INSTRUCTIONS: _INSTRUCTIONS,
    Costly.LOCKFILE: LOCKFILE,
    Costly.GENERATED: GENERATED_FILE,
}


def costly(path: PurePath, text: str) -> Costly | None:
    for kind, pattern in _PATHS.items():
        if pattern.search(f"/{path.as_posix()}"):
            return kind
    return Costly.GENERATED if says_it_is_generated(text) else None
