"""How the agent behind a request acts on what the model replies."""

import re
from enum import StrEnum

from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import Kind, Role, Transcript


class Style(StrEnum):
    TOOLS = "tools"  # by tool calls, so all text is prose
    EDITS = "edits"  # it writes fences to files, and a person runs the commands
    COMMANDS = "commands"  # it runs what the model writes, and answers with the output
    UNSTATED = "unstated"  # perhaps a chat, so only a block that says what it is for is a call


_EDITS = lazy_regex(r"file listing|SEARCH/REPLACE|unified diff|\*\*\* Begin Patch", re.I)
_COMMANDS = lazy_regex(
    r"\b(?:bash|shell|code|command) (?:block|fence)|\bfence[sd]?\b|triple backticks"
    r"|```\w*(?:bash|sh|shell)\w*\s|\b(?:XML|tool)(?:-style)? tags\b|<function=|<tool_call>"
    r'|"(?:commands?|keystrokes|action_input)"\s*:|Action Input:',
    re.I,
)
_HAS_A_SHELL = lazy_regex(
    r"\b(?:bash|shell|terminal)\b|\b(?:run|execut)\w* [^.\n]{0,30}command", re.I
)
_RUNS_ONE = lazy_regex(r"\b(?:exactly|only) one\b[^.\n]{0,30}\b(?:command|bash|shell)", re.I)


def style_of(request: Transcript) -> Style:
    """Only the opening texts count, so that the answer holds for a whole session."""
    parts = (part for it in (request.preamble, *request.messages) for part in it.parts)
    if any(part.kind in (Kind.TOOL, Kind.CALL, Kind.RESULT) for part in parts):
        return Style.TOOLS
    system, task = [request.preamble.text], ""
    for message in request.messages:
        if message.role is not Role.SYSTEM:
            task = message.text
            break
        system.append(message.text)
    for text in ("\n".join(system), task):
        if _RUNS_ONE.search(text) or "<execute_command>" in text:
            return Style.COMMANDS
        if _EDITS.search(text):
            return Style.EDITS
        if _COMMANDS.search(text):
            return Style.COMMANDS
    return Style.COMMANDS if _HAS_A_SHELL.search("\n".join(system)) else Style.UNSTATED
