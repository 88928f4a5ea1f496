"""Separates what a tool printed from what the harness wrapped around it."""

import re
from dataclasses import dataclass

from ctxsieve.text import jsontext
from ctxsieve.text.patterns import lazy_regex

# Each row is one harness's way to open a result, or to close it.
_HEADS = (
    r"(?:Chunk ID|Wall time|Exit code|Script \w+)[^\n]*\n(?:[^\n]+\n){0,5}?Output:\n\n?"  # Codex
    r"(?:Warning: truncated output[^\n]*\n)?(?:Total output lines: \d+\n\n)?",
    r"<returncode>-?\d+</returncode>\n(?:<warning>.*?</warning>)?<output(?:_head)?>\n",  # mini-swe
    r"(?:Error: )?Exit code -?\d+\n",  # Claude Code
    r"<path>[^\n]*</path>\n<type>\w+</type>\n<content>\n|<file>\n",  # OpenCode
    r"OBSERVATION:\n",  # SWE-agent
    r"Command: [^\n]*\nDirectory: [^\n]*\n(?:Stdout|Output): ",  # Gemini CLI
    r"<untrusted_context[^>\n]*>\n(?:Output: )?",  # its later versions
)
_TAILS = (
    r"</output(?:_tail)?>",
    r"\n(?:\n\([^\n]*\)\n)?</(?:content|file)>",
    r"\n\[(?:The command completed|Current working directory|Command finished)[^\n]*"  # OpenHands
    r"(?:\n\[[^\n]*)*",
    r"\n\nCommand exited with code -?\d+",  # pi
    r"(?:^|\n)[\[(](?i:exit(?:ed)?(?: with)?(?: code| status)?):? -?\d+[\])]",
    r"\n(?:Stderr: \(empty\)\n)?Error: \(none\)\nExit Code: -?\d+(?:\n[\w ]+: [^\n]*)*",
    r"(?:\nExit Code: -?\d+)?(?:\n(?:Signal|Background PIDs|Process Group PGID): [^\n]*)*"
    r"\n</untrusted_context>",
)
_HEAD = lazy_regex("|".join(_HEADS), re.S)
# Every tail opens with one of these signs, which spares trying each row at each character.
_TAIL = lazy_regex(rf"(?=[<\n\[(])(?:{'|'.join(_TAILS)})\s*\Z")
_EXIT = lazy_regex(
    r"(?:<returncode>|\bexit(?:ed)?(?: with)?(?: code| status)?:? )(-?\d{1,10})", re.I
)
_JSON_BODY = lazy_regex(r'"(?:output|stdout)"\s*:\s*("(?:[^"\\]++|\\.)*+")')
_JSON_EXIT = lazy_regex(r'"(?:exit_?[cC]ode|return_?code)"\s*:\s*(-?\d{1,10})')
_RUNNING = lazy_regex(r'running with (cell|session) ID (\w{1,40})|"(session)_id": ?(\d{1,12})')
_REMINDER, _REMINDER_END = "\n<system-reminder>", "</system-reminder>"
_REACH = 1200  # how far from either end a wrapper can extend, in characters


@dataclass(frozen=True, slots=True)
class Envelope:
    body: str
    exit_code: int | None = None
    head: str = ""
    tail: str = ""
    quoted: bool = False  # the body stands in a JSON string

    @property
    def running(self) -> str:
        """What the harness calls a command that has not ended yet, such as `session 4`."""
        found = _RUNNING.search(self.head + self.tail) if self.exit_code is None else None
        return " ".join(filter(None, found.groups())) if found else ""

    def wrap(self, new_body: str) -> str:
        return self.head + (jsontext.dumps(new_body) if self.quoted else new_body) + self.tail


def unwrap(text: str) -> Envelope:
    start = opening.end() if (opening := _HEAD.match(text, 0, _REACH)) else 0
    end = _before_reminders(text, start)
    if closing := _TAIL.search(text, max(start, end - _REACH // 3), end):
        end = closing.start()
    code = _EXIT.search(text[:start]) or (closing and _EXIT.search(closing[0]))
    plain = Envelope(text[start:end], int(code[1]) if code else None, text[:start], text[end:])
    return _unquoted(plain) if plain.body.startswith("{") else plain


def _before_reminders(text: str, start: int) -> int:
    """Where the instructions begin that a harness appended to the result."""
    end = len(text)
    while text[max(start, end - 30) : end].rstrip().endswith(_REMINDER_END):
        opening = text.rfind(_REMINDER, start, end)
        if opening < 0:
            break
        end = opening
    return end


def _unquoted(outer: Envelope) -> Envelope:
    """Opens `{"output": "...", ...}`, where the other fields are only bookkeeping."""
    field = _JSON_BODY.search(outer.body)
    if not field or len(outer.body) - len(field[1]) > _REACH:
        return outer
    before, after = outer.body[: field.start(1)], outer.body[field.end(1) :]
    try:
        body, rest = jsontext.loads(field[1]), jsontext.loads(f'{before}""{after}')
    except ValueError:
        return outer
    if "" not in (rest.get("output"), rest.get("stdout")):
        return outer
    code = _JSON_EXIT.search(before + after)
    exit_code = int(code[1]) if code else outer.exit_code
    return Envelope(body, exit_code, outer.head + before, after + outer.tail, quoted=True)
