"""Which call a result answers. Ids are optional, and some clients give one to a result alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ctxsieve.providers.gemini.reading import NUMBERED
from ctxsieve.providers.wire import Wire
from ctxsieve.transcript import Kind, Message, Part, Role


def paired(messages: Sequence[Message]) -> Iterator[Message]:
    """A result whose id no open call has answers the first open call of its tool."""
    waiting: dict[str, str] = {}  # the tool of each open call
    previous = Role.USER
    for message in messages:
        if message.role is Role.ASSISTANT:
            waiting = waiting if previous is Role.ASSISTANT else {}
            message = _with_ids(message, _renumbered(message, waiting))
            waiting |= {call.call_id: call.tool for call in message.of(Kind.CALL)}
            yield message
        else:
            yield _with_ids(message, _strays(message, waiting))
        previous = message.role


def _renumbered(message: Message, waiting: dict[str, str]) -> dict[str, str]:
    """Google's SDKs keep each chunk of a streamed reply as a message, so numbers go on."""
    ids, counts = {}, Counter(waiting.values())
    for call in message.of(Kind.CALL):
        counts[call.tool] += 1
        number = f"{call.tool}{NUMBERED}{counts[call.tool]}"
        if NUMBERED in call.call_id and call.call_id != number:
            ids[call.call_id] = number
    return ids


def _strays(message: Message, waiting: dict[str, str]) -> dict[str, str]:
    unmatched = [it for it in message.of(Kind.RESULT) if waiting.pop(it.call_id, None) is None]
    ids = {}
    for result in unmatched:
        tool = _tool_of(result, message)
        if call_id := next((name for name in waiting if waiting[name] == tool), None):
            ids[result.call_id] = call_id
            del waiting[call_id]
    return ids


def _tool_of(result: Part, message: Message) -> str:
    part: Any = message.wire.item
    for step in result.place.block:
        part = part[step]
    return str((part.get("functionResponse") or part["function_response"])["name"])


def _with_ids(message: Message, ids: dict[str, str]) -> Message:
    if not ids:
        return message
    parts = tuple(replace(it, call_id=ids.get(it.call_id, it.call_id)) for it in message.parts)
    return Message(message.role, parts, Wire(message.wire.item, parts))
