"""What a run sent that today's privacy rules would have held back."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ctxsieve.core.actions import action_of
from ctxsieve.core.audit.run import Run
from ctxsieve.core.audit.steps import named_strings
from ctxsieve.core.privacy.placeholders import LOCAL_PATH, PRIVATE_FILE, VARIABLE, placeholder
from ctxsieve.core.privacy.redactor import Finding, Redactor
from ctxsieve.core.privacy.secrets import Detector
from ctxsieve.core.transcript import Kind, Message, Part, Role

_PLACES = {Role.SYSTEM: "system prompt", Role.USER: "user message", Role.ASSISTANT: "reply"}
_DETECTOR = Detector()


@dataclass(frozen=True, slots=True)
class Sighting:
    key: object  # equal for the sightings that make one entry of the report
    kind: str
    source: str | None
    rotate: bool
    index: int
    place: str


class Scan:
    """A run's redacted messages, and what their redaction found."""

    def __init__(self, run: Run, redactor: Redactor) -> None:
        self.messages: list[Message] = []
        self.sightings: list[Sighting] = []
        self.calls: dict[Part, Part] = {}  # from each call as it was to its redacted form
        self._redactor = redactor
        calls: dict[str, Part] = {}
        for index, message in enumerate((run.preamble, *run.messages), -1):
            calls.update((call.call_id, call) for call in message.of(Kind.CALL))
            parts = [self._part(index, message.role, part, calls) for part in message.parts]
            self.messages.append(message.with_parts(parts))
        del self.messages[0]

    def _part(self, index: int, role: Role, part: Part, calls: Mapping[str, Part]) -> Part:
        # Signed reasoning cannot be redacted, but what it holds has left all the same.
        open_part = Part(Kind.TEXT, part.text) if part.signed else part
        redacted, findings = self._redactor.message(Message(role, (open_part,)), calls)
        if part.kind is Kind.CALL:
            self.calls[part] = redacted.parts[0]
        if findings:
            place = self._place(role, part, calls.get(part.call_id))
            for found in findings:
                kind, secret = found.kind, found.kind not in (LOCAL_PATH, PRIVATE_FILE)
                key = found.placeholder if secret else (kind, found.source)
                if kind == LOCAL_PATH:  # they are everywhere, so only the kind of place matters
                    key = general = place.partition(":")[0]
                    self.sightings.append(Sighting(key, kind, None, False, index, general))
                else:
                    rotate = secret and kind != VARIABLE
                    self.sightings.append(Sighting(key, kind, found.source, rotate, index, place))
            for kind, key, source in self._covered(part.text, findings):
                self.sightings.append(Sighting(key, kind, source, True, index, place))
        return redacted.parts[0]

    def _covered(self, text: str, findings: tuple[Finding, ...]) -> Iterator[tuple[str, str, str]]:
        """Credentials that were withheld with a whole file or variable, and so had no name."""
        covers = [found for found in findings if found.source]
        named = {found.placeholder for found in findings}
        for secret in _DETECTOR.find(text) if covers else ():
            digest = self._redactor.vault.digest(text[secret.start : secret.end])
            key = placeholder(secret.kind, digest)
            cover = next((c for c in covers if c.start <= secret.start < c.end), covers[0])
            if key not in named:
                yield secret.kind, key, str(cover.source)

    def _place(self, role: Role, part: Part, call: Part | None) -> str:
        if part.kind is Kind.TOOL:
            return f"schema of {part.tool}"
        if call is None:
            return _PLACES.get(role, "tool result")
        return f"{'call' if part.kind is Kind.CALL else 'result'} of {describe(self.calls[call])}"


def describe(call: Part) -> str:
    """The tool, and what it was asked."""
    action = action_of(call)
    command = re.sub(r"^cd \S+ && ", "", action.command)
    asked = command or " ".join(action.reads + action.writes)
    asked = asked or next((text for _, text in named_strings(call) if text), "")
    return f"{call.tool}: {asked}" if asked else call.tool
