"""How agents mark the pieces of their prompts. Other harnesses often copy these forms."""

import re

from ctxsieve.text.patterns import lazy_regex

_FLAGS = re.M | re.S

INSTRUCTION_FILES = tuple(
    lazy_regex(pattern, _FLAGS)
    for pattern in (
        # Claude Code
        r"^Contents of (?P<name>[^\n]+?)(?: \([^()\n]*\))?:\n\n"
        r".*?(?=^Contents of [^\n]+:\n\n|^</system-reminder>|\Z)",
        # Codex
        r"^# (?P<name>\S+) instructions(?: for (?P<folder>[^\n]+))?\n+<INSTRUCTIONS>"
        r".*?(?:</INSTRUCTIONS>|\Z)",
        # OpenCode
        r"^Instructions from: (?P<name>[^\n]+)\n"
        r".*?(?=^Instructions from: |^<mcp_instructions>|^Skills provide |^<available_skills>|\Z)",
        # Gemini CLI
        r"^--- Context from: (?P<name>[^\n]+) ---\n.*?(?:^--- End of Context from: [^\n]+|\Z)",
    )
)

SKILL_LISTS = tuple(
    lazy_regex(pattern, _FLAGS)
    for pattern in (
        r"^The following skills are available[^\n]*\n\n.*?(?=\n\n(?!- )|^</system-reminder>|\Z)",
        r"<skills_instructions>.*?(?:</skills_instructions>|\Z)",
        r"<available_skills>.*?(?:</available_skills>|\Z)",
    )
)
SKILLS = (
    lazy_regex(r"<skill>\s*<name>\s*(?P<name>[^<]*?)\s*</name>.*?</skill>", _FLAGS),
    lazy_regex(r"^- (?P<name>[\w.:/-]+?)(?:: |$).*?(?=^- |^#|^</|\Z)", _FLAGS),
)

# What MCP servers say of themselves: the whole section, and one server's part of it.
SERVER_NOTES = tuple(
    (lazy_regex(section, _FLAGS), lazy_regex(one, _FLAGS))
    for section, one in (
        (
            r"^# MCP Server Instructions\n.*?(?=^# |^The following skills|^</system-reminder>|\Z)",
            r"^## (?P<name>\S+)\n.*?(?=^## \S+\n|\Z)",
        ),
        (
            r"<mcp_instructions>.*?(?:</mcp_instructions>|\Z)",
            r'<server name="(?P<name>[^"]+)">.*?</server>',
        ),
        (r"^<tools>\n.*?(?:</tools>|\Z)", r"^- mcp__(?P<name>[\w-]+)[^\n]*"),
    )
)

# Text that a harness puts in a user's message.
REMINDER = lazy_regex(r"\s*<(?:system-reminder|environment_context)>")
# A line by which the agent names a tool that it has deferred itself.
DEFERRED_NAME = lazy_regex(r"^(?P<name>mcp__[\w-]+__[\w-]+)\n", re.M)
# Codex declares most tools in the description of the one that runs scripts.
SCRIPT_TOOL = "exec"
SCRIPTED_TOOL = lazy_regex(r"^### `(?P<name>\w+)`\n.*?(?=^##|\Z)", _FLAGS)
# These leave the provider's tool search out of the history that they send back.
LOSE_TOOL_SEARCH = ("opencode",)
# These name a server's tools `SERVER_TOOL`, with nothing to say that they are a server's.
BARE_SERVER_NAMES = ("opencode",)
