"""Restores one text of a reply, whole or as it streams, with the same outcome.

Prose gets its real paths back and passes at once. A block waits until it is complete, and is then
restored or refused like any other call.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ctxsieve.actions.in_text.blocks import Block, Form, next_block, settled
from ctxsieve.actions.in_text.stand_ins import stand_in
from ctxsieve.actions.in_text.style import Style
from ctxsieve.errors import InputError
from ctxsieve.privacy.aliases import Aliases
from ctxsieve.privacy.placeholders import splice
from ctxsieve.transcript import IMPLIED, Part

_CONTEXT = 300  # characters that tell whether an alias stands in a path


@dataclass(frozen=True, slots=True)
class TextRules:
    style: Style
    aliases: Aliases
    restore: Callable[[Part], tuple[Part, str | None]]  # the call to run, or why it must not


class ReplyText:
    def __init__(self, rules: TextRules, lead: str = "") -> None:
        """`lead` is the start of the text, if the request gave it for the model to go on from."""
        self._rules, self._lead = rules, len(lead)
        self._text = lead
        self._passed = len(lead)  # the agent has the text up to here
        self._scanned = 0  # no block begins before this
        self._awaited = ""
        self._path = ""
        self._calls = 0

    @property
    def holding(self) -> bool:
        return self._passed < len(self._text)

    def feed(self, piece: str, last: bool = False) -> str:
        """What the agent may have now."""
        self._text += piece
        text, style, output = self._text, self._rules.style, []
        if style is Style.TOOLS:
            return self._prose(len(text), last)
        if not last and self._awaited not in text[-len(piece) - len(self._awaited) :]:
            return ""
        self._awaited = ""
        while block := next_block(text, self._scanned, style, self._path, last):
            output.append(self._prose(block.start, True))
            if block.awaits and not last:
                self._scanned, self._awaited = block.start, block.awaits.strip("\0")
                if block.form is Form.PROSE and block.awaits != "\0" and block.awaits != "\n":
                    self._awaited = ""
                    output.append(self._prose(len(text), False))
                return "".join(output)
            if block.form is not Form.PROSE and block.end > self._passed:
                output += self._prose(block.core[0], True), self._core(block)
            self._scanned, self._path = block.end, block.path or self._path
        self._scanned = len(text) if last else settled(text, self._scanned)
        return "".join([*output, self._prose(self._scanned, last)])

    def _core(self, block: Block) -> str:
        text, (start, end) = self._text, block.core
        self._calls += 1
        call = block.call(text, f"{IMPLIED}{self._calls}")
        restored, refusal = self._rules.restore(call)
        core = text[start:end] if restored == call else block.core_for(text, restored)
        given = text[start : self._lead]
        if given and (refusal or not core.startswith(given)):
            # The agent has the block's start already, and would act on half of it.
            raise InputError(refusal or "a block that goes on from the request cannot be restored")
        self._passed = max(end, self._passed)
        if refusal:
            return stand_in(block, text, refusal)
        return core[len(given) :]

    def _prose(self, end: int, last: bool) -> str:
        text, start, aliases = self._text, self._passed, self._rules.aliases
        if not last:
            end = start + aliases.settled(text[max(0, start - 1) : end], start > 0)
        if end <= start:
            return ""
        self._passed, low = end, max(0, start - _CONTEXT)
        changes = aliases.reversible(text[low:end], start - low)
        return splice(text[low:end], changes)[start - low :]
