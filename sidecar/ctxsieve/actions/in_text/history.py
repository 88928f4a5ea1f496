"""Shows each step of a text agent as a call with its result, and turns that back into text.

The model's message keeps its text and gains an *implied* call, which is never sent. The output in
the user message that answers it becomes that call's result.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from ctxsieve.actions import Verb, action_of, arguments_of, keys
from ctxsieve.actions.in_text.blocks import Block, Form, blocks_in
from ctxsieve.actions.in_text.stand_ins import as_written
from ctxsieve.actions.in_text.style import Style
from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex
from ctxsieve.transcript import IMPLIED, Kind, Message, Part, Role, Transcript

Unrestore = Callable[[str], str]  # from a restored argument to the model's own

_ANSWERED = (Form.COMMAND, Form.TAG, Form.JSON, Form.MEMBERS)
# How harnesses open a result, as a person would not.
_LOOKS_LIKE_OUTPUT = lazy_regex(
    r"\s*(?:<(?:returncode|exception|output|stdout|observation|result|tool_\w+|function_results)\b"
    r"|\{\s*\"(?:returncode|exit_?code|output|stdout)\"|\[\w+[^\n]*\] Result:|I ran this command:"
    r"|\[?(?:exit|return)[ _]?(?:code|status)?[:=]? ?-?\d|\$ \S"
    r"|(?:observation|stdout|(?:(?:command|tool|execution) )?(?:output|result))( of [^\n]*)?:)",
    re.I,
)
_HEADING = lazy_regex(r"\[\w+[^\n]*\] Result:\s*|EXECUTION RESULT of [^\n]*\n")
_ATTACHED = lazy_regex(r'<file_content path="([^"\n]+)">\n(.*?)(?:\n</file_content>|\Z)', re.S)
_NOT_OUTPUT = lazy_regex(r"\n{0,2}<environment_details>\n|The user [^\n]{0,100}\n<feedback>")
_FROM_A_PERSON = lazy_regex(r"(?:\[\w+[^\n]*\] Result:\s*)?<(?:user_message|answer|task)>")


def with_calls(request: Transcript, style: Style, unrestore: Unrestore) -> Transcript:
    if style is Style.TOOLS:
        return request
    messages = list(request.messages)
    turn: list[int] = []  # the model's messages since the user's last
    calls: list[Part] = []
    reasons: list[str] = []
    for index, message in enumerate(request.messages):
        if message.role is Role.ASSISTANT:
            parts = []
            for part in message.parts:
                if part.kind is Kind.TEXT:
                    text, stopped = as_written(part.text)
                    text, made = _unrestored(text, style, unrestore)
                    part = part.with_text(text)
                    calls, reasons = calls + made, reasons + stopped
                parts.append(part)
            messages[index] = message.with_parts(parts)
            turn.append(index)
        elif message.role is Role.USER and turn:
            is_result = style is Style.COMMANDS or _LOOKS_LIKE_OUTPUT.match(message.text)
            if calls and is_result and message.text and not _FROM_A_PERSON.match(message.text):
                call, last = _as_one(calls, f"{IMPLIED}{index}"), messages[turn[-1]]
                messages[turn[-1]] = last.with_parts((*last.parts, call))
                message = message.with_parts(_as_result(message.parts, call.call_id))
            messages[index] = _told(message, reasons, len(calls)) if reasons else message
            turn, calls, reasons = [], [], []
        if message.role is Role.USER:
            parts = [it for part in messages[index].parts for it in _by_source(part, style)]
            messages[index] = messages[index].with_parts(parts)
    return replace(request, messages=tuple(messages))


def as_text(transcript: Transcript) -> Transcript:
    """Undoes `with_calls`, and keeps what was done to the texts since."""

    def joined(message: Message) -> Message:
        if not any(part.call_id or part.source for part in message.parts):
            return message
        parts = []
        for _, same in groupby(message.sent_parts, _place):
            first, *rest = same
            kind = Kind.TEXT if first.kind is Kind.RESULT else first.kind
            text = "".join(part.text for part in (first, *rest))
            parts.append(replace(first, kind=kind, text=text, call_id="", source=""))
        return message.with_parts(parts)

    return replace(transcript, messages=tuple(map(joined, transcript.messages)))


def _place(part: Part) -> object:
    return part.place or object()


@lru_cache(maxsize=1024)
def _blocks(text: str, style: Style) -> tuple[Block, ...]:
    return tuple(it for it in blocks_in(text, style) if it.form is not Form.PROSE)


def _unrestored(text: str, style: Style, unrestore: Unrestore) -> tuple[str, list[Part]]:
    """The text as the model wrote it, and those of its calls that get an answer."""
    for block in reversed(_blocks(text, style)):
        for _, start, end in reversed(block.arguments):
            if block.form is Form.MEMBERS:
                written = unrestore(block.call(text).text)[1:-1]
            else:
                written = unrestore(text[start:end])
            text = text[:start] + written + text[end:]
    return text, [it.call(text) for it in _blocks(text, style) if it.form in _ANSWERED]


def _as_one(calls: Sequence[Part], call_id: str) -> Part:
    """One message answers them all, so nothing tells which output is whose."""
    if len(calls) == 1:
        # What a file is given stands in the message already.
        arguments = arguments_of(calls[0].text)
        if action_of(calls[0]).verb is Verb.WRITE:
            arguments = {key: "" if keys.is_content(key) else it for key, it in arguments.items()}
        return replace(calls[0], text=jsontext.dumps(arguments), call_id=call_id)
    actions = map(action_of, calls)
    lines = (it.command or shlex.join(["cat", *it.reads, *it.writes]) for it in actions)
    return Part(Kind.CALL, jsontext.dumps({"command": "\n".join(lines)}), call_id, "bash")


def _as_result(parts: Sequence[Part], call_id: str) -> Iterator[Part]:
    is_output = True
    for part in parts:
        if part.kind is Kind.MEDIA and is_output:
            yield replace(part, call_id=call_id)
        elif part.kind is not Kind.TEXT or not is_output:
            yield part
        else:
            start = heading.end() if (heading := _HEADING.match(part.text)) else 0
            # The last of them, since a file that was read may hold the same words.
            others = list(_NOT_OUTPUT.finditer(part.text, start))
            end = others[-1].start() if others else len(part.text)
            if start:
                yield replace(part, text=part.text[:start], call_id=call_id)
            if start < end:
                yield replace(part, kind=Kind.RESULT, text=part.text[start:end], call_id=call_id)
            if others:
                is_output = False
                yield part.with_text(part.text[end:])


def _by_source(part: Part, style: Style) -> Iterator[Part]:
    """Sets apart each file that the agent has put in the user's text, under its name."""
    text, done = part.text, 0
    if part.kind is not Kind.TEXT or part.call_id or part.source or part.place is None:
        listed = []
    elif style is Style.EDITS:
        files = (it for it in blocks_in(text, style) if it.form is Form.FILE and it.path)
        listed = [(it.path, *it.arguments[0][1:]) for it in files]
    else:
        listed = [(it[1], *it.span(2)) for it in _ATTACHED.finditer(text)]
    for path, start, end in listed:
        yield part.with_text(text[done:start])
        yield replace(part, text=text[start:end], source=path)
        done = end
    yield part.with_text(text[done:])


def _told(message: Message, reasons: Sequence[str], calls: int) -> Message:
    """The reasons take the result's place if nothing else ran, and else come first."""
    said, parts = "\n".join(reasons), []
    only_stopped = len(reasons) >= calls and message.of(Kind.RESULT)
    for part in message.parts:
        if only_stopped and part.kind is Kind.RESULT:
            part, said = part.with_text(said or "Not run."), ""
        elif not only_stopped and part.kind in (Kind.TEXT, Kind.RESULT):
            text = as_written(part.text)[0]  # an agent's complaint may quote the stand-in
            if said and part.call_id:
                parts.append(replace(part, kind=Kind.TEXT, text=f"{said}\n\n"))
            part = part.with_text(f"{said}\n\n{text}" if said and not part.call_id else text)
            said = ""
        parts.append(part)
    return message.with_parts(parts)
