"""Redaction inside a session, where text that was recalled is as private as its source is now."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ctxsieve.actions import Verb, action_of
from ctxsieve.compaction.envelope import unwrap
from ctxsieve.privacy.placeholders import Finding
from ctxsieve.privacy.redact import Redactor
from ctxsieve.text.markers import HANDLE_LENGTH, marker, markers_in
from ctxsieve.transcript import Kind, Message, Part, Role

KeptText = dict[str, Any]  # as it is stored: `text`, and the `call` that it is the result of

_HANDLE = re.compile(rf"\b[0-9a-f]{{{HANDLE_LENGTH}}}\b")
_NOW_PRIVATE = marker("other lines withheld: their source has become private", None)


@dataclass(frozen=True, slots=True)
class SessionRedactor:
    plain: Redactor
    handle_of: Callable[[str], str]
    kept_under: Callable[[str], KeptText | None]

    @property
    def version(self) -> str:
        return self.plain.version

    @property
    def unlearnt(self) -> "SessionRedactor":
        return replace(self, plain=self.plain.unlearnt)

    def message(
        self, message: Message, calls: Mapping[str, Part]
    ) -> tuple[Message, tuple[Finding, ...]]:
        message, findings = self.plain.message(message, calls)
        parts = (self._still_public(part, calls.get(part.call_id)) for part in message.parts)
        return message.with_parts(parts), findings

    def kept_text(self, kept: KeptText) -> KeptText:
        call = call_of(kept)
        step = Message(Role.TOOL, (call, Part(Kind.RESULT, kept["text"], call.call_id)))
        call, result = self.message(step, {call.call_id: call})[0].parts
        return kept | {"text": result.text, "call": kept["call"] and [call.tool, call.text]}

    def has_changed(self, handle: str) -> bool:
        """Whether the rules now withhold some of what the handle was made for."""
        return self.handle_of(self._current(handle)) != handle and bool(self.kept_under(handle))

    def _current(self, handle: str) -> str:
        kept = self.kept_under(handle)
        return str(self.unlearnt.kept_text(kept)["text"]) if kept else ""

    def _still_public(self, part: Part, call: Part | None) -> Part:
        if part.kind is not Kind.RESULT or not call or action_of(call).verb is not Verb.RECALL:
            return part
        cited = set(_HANDLE.findall(call.text) or _HANDLE.findall(part.text))
        cited.discard(self.handle_of(part.text))
        if not any(map(self.has_changed, cited)):
            return part
        sources = "\n".join(unwrap(self._current(handle)).body for handle in cited)
        public = {line.strip() for line in sources.split("\n")} - {""}
        lines = unwrap(part.text).body.split("\n")
        # A line that was recalled by pattern has its number before it.
        kept = [line for line in lines if {line.strip(), line.partition(":")[2].strip()} & public]
        others = {line for line in lines if line.strip("- \r") and not markers_in(line)} - set(kept)
        return part.with_text("\n".join([*kept, _NOW_PRIVATE])) if others else part


def call_of(kept: KeptText) -> Part:
    tool, arguments = kept["call"] or ("", "{}")
    return Part(Kind.CALL, arguments, "call", tool)
