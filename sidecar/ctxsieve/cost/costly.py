"""Files that cost an agent more than they tell it, or that it pays for on every request."""

import re
from enum import StrEnum
from pathlib import PurePath


class Costly(StrEnum):
    LOCKFILE = "lockfile"
    GENERATED = "generated"
    INSTRUCTIONS = "instructions"


_PATHS = {
    Costly.INSTRUCTIONS: r"/(?:AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md"
    r"|/\.(?:cursor|windsurf|cline)rules|/\.github/copilot-instructions\.md"
    r"|/\.(?:clinerules|claude/rules)/[^/]+\.md",
    Costly.LOCKFILE: r"\.lock|\.lockfile|[-.]lock\.(?:json|yaml|hcl)"
    r"|/(?:npm-shrinkwrap\.json|go\.sum|Package\.resolved|pylock\.toml)",
    Costly.GENERATED: r"\.min\.(?:js|css)|\.(?:[cm]?js|css)\.map|\.snap|_pb2(?:_grpc)?\.pyi?"
    r"|\.pb\.(?:go|cc|h)|\.(?:g|freezed)\.dart|\.(?:generated|[Dd]esigner)\.\w+",
}
_NOTICE = re.compile(
    r"^[ \t]*(?:#|//|/?\*|--|<!--|;).*"
    r"(?:@generated|(?:auto-?|automatically )generated|generated.*do not (?:edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)
_NOTICE_WITHIN = 500  # characters from the top


def costly(path: PurePath, text: str) -> Costly | None:
    for kind, ending in _PATHS.items():
        if re.search(f"(?:{ending})$", f"/{path.as_posix()}"):
            return kind
    return Costly.GENERATED if _NOTICE.search(text[:_NOTICE_WITHIN]) else None
