"""What a message says, without its encoding and without the harness's own remarks."""

import re
from collections.abc import Iterator
from typing import Any

from ctxsieve.actions import arguments_of
from ctxsieve.transcript import Kind, Message, Part, Role

OLD_TEXT = re.compile(r"old_?(?:str|string|text)", re.I)  # the argument in which an edit quotes
_NOTICES = (
    *("<system-reminder>", "<environment_context>", "<user_instructions>", "<turn_aborted>"),
    *("<local-command-", "<task-notification>", "<subagent_notification>", "[Request interrupted"),
    *("Caveat: The messages below", "# AGENTS.md instructions", "Base directory for this skill"),
)


def readable(part: Part) -> str:
    """A part as the model reads it: a call's arguments without their JSON escapes."""
    if part.kind is not Kind.CALL:
        return "" if part.kind is Kind.MEDIA else part.text
    return "\n".join(text for _, text in named_strings(part))


def whole_results(message: Message) -> Iterator[Part]:
    """One part for each call answered: a harness may put the exit code in a block of its own."""
    failed = {part.call_id for part in message.parts if part.failed}
    for call_id, text in message.results().items():
        yield Part(Kind.RESULT, text, call_id, failed=call_id in failed)


def named_strings(call: Part) -> Iterator[tuple[str, str]]:
    """Every string among a call's arguments, with the name nearest to it."""
    stack: list[tuple[str, Any]] = [("", arguments_of(call.text))]
    while stack:
        key, value = stack.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            stack += reversed(value.items())
        elif isinstance(value, list):
            stack += ((key, item) for item in reversed(value))


def is_prompt(message: Message) -> bool:
    """Whether the user said something here, and not just the harness in the user's name."""
    return message.role is Role.USER and not all(map(is_notice, message.of(Kind.TEXT)))


def is_notice(part: Part) -> bool:
    return part.text.lstrip().startswith(_NOTICES)
