"""What a run sent that today's privacy rules would have held back."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ctxsieve.actions import action_of
from ctxsieve.agents.logs.run import Run
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.placeholders import LOCAL_PATH, PLACEHOLDER, PRIVATE_FILE, VARIABLE
from ctxsieve.privacy.redact import Finding
from ctxsieve.privacy.secrets import looks_secret
from ctxsieve.reading import named_strings
from ctxsieve.transcript import Kind, Message, Part, Role

_PLACES = {Role.SYSTEM: "system prompt", Role.USER: "user message", Role.ASSISTANT: "reply"}
_PATHS = (LOCAL_PATH, "path")
# The rules know only this machine's home folder, and a log may come from another.
HOME_FOLDER = re.compile(r"(?:/Users/|/home/|[A-Z]:\\+Users\\+)[\w.-]+(?=[/\\])")

_Found = tuple[object, str, str | None, bool, str]  # key, kind, source, rotate, value


@dataclass(frozen=True, slots=True)
class Sighting:
    key: object  # equal for the sightings that make one entry of the report
    kind: str
    source: str | None
    rotate: bool
    index: int
    place: str
    value: str = field(default="", repr=False)  # to look it up in the ledger; never reported
    rule: str = ""  # the kind of rule that hides it, where it has no value or source


class Scan:
    """A run's redacted messages, and what their redaction found."""

    def __init__(self, run: Run, guard: Guard) -> None:
        self.messages: list[Message] = []
        self.sightings: list[Sighting] = []
        self.calls: dict[Part, Part] = {}  # from each call as it was to its redacted form
        self._guard, self._redactor = guard, guard.snapshot()
        calls: dict[str, Part] = {}
        for index, message in enumerate((run.preamble, *run.messages), -1):
            calls.update(message.calls())
            parts = [self._part(index, message.role, part, calls) for part in message.parts]
            self.messages.append(message.with_parts(parts))
        del self.messages[0]

    def _part(self, index: int, role: Role, part: Part, calls: Mapping[str, Part]) -> Part:
        # Signed reasoning cannot be redacted, but what it holds has left all the same.
        open_part = Part(Kind.TEXT, part.text) if part.signed else part
        message = Message(role, (open_part,))
        self._redactor = self._guard.learn(self._redactor, [message], calls)
        redacted, findings = self._redactor.message(message, calls)
        if part.kind is Kind.CALL:
            self.calls[part] = redacted.parts[0]
        text = redacted.parts[0].text if part.kind is not Kind.MEDIA else ""
        rules = [""] * len(HOME_FOLDER.findall(text))  # no rule knows another machine's folders
        rules += (LOCAL_PATH for found in findings if found.kind in _PATHS)
        if findings or rules:
            place = self._place(role, part, calls.get(part.call_id))
            # Paths are everywhere, so only the kind of place tells anything.
            general = place.partition(":")[0]
            self.sightings += (
                Sighting(general, LOCAL_PATH, None, False, index, general, rule=rule)
                for rule in rules
            )
            for key, kind, source, rotate, value in self._private(part.text, findings):
                self.sightings.append(Sighting(key, kind, source, rotate, index, place, value))
        return part if part.signed else redacted.parts[0]

    def _private(self, text: str, findings: tuple[Finding, ...]) -> Iterator[_Found]:
        vault, finder = self._redactor.vault, self._redactor.finder
        named = set(finder.allowed)
        for found in findings:
            stand_in = PLACEHOLDER.fullmatch(found.placeholder)
            if found.kind == PRIVATE_FILE:
                yield (found.kind, found.source), found.kind, found.source, False, ""
            elif stand_in and found.kind not in _PATHS:
                value = vault.value(stand_in) or ""
                secret = found.kind != VARIABLE or looks_secret(found.source or "", value)
                named |= {stand_in["hash"]} if secret else set()
                yield stand_in["hash"], found.kind, found.source, secret, value
        # A credential that is withheld with a whole file or variable has no finding of its own.
        covers = [found for found in findings if found.source]
        for inner in finder.detector.find(text) if covers else ():
            value = text[inner.start : inner.end]
            if (digest := vault.digest(value)) not in named:
                cover = next((c for c in covers if c.start <= inner.start < c.end), covers[0])
                yield digest, inner.kind, cover.source, True, value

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
    asked = command or " ".join(map(_tail, action.reads + action.writes))
    asked = asked or next((text for _, text in named_strings(call) if text), "")
    return f"{call.tool}: {asked}" if asked else call.tool


def _tail(path: str) -> str:
    folders = re.split(r"[/\\]", path)
    return path if len(folders) <= 5 else "/".join(["…", *folders[-3:]])
