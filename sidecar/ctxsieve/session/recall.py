"""The redacted originals behind `context/recall`."""

import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctxsieve.actions import Verb, action_of
from ctxsieve.compaction.envelope import unwrap
from ctxsieve.errors import NotFoundError
from ctxsieve.privacy.redact import Finding, Redactor
from ctxsieve.store.keys import TEXTS, owner_of_text, text_key
from ctxsieve.text.markers import HANDLE_LENGTH, marker, markers_in
from ctxsieve.transcript import Kind, Message, Part, Role

if TYPE_CHECKING:
    from ctxsieve.service import Service

Json = dict[str, Any]

_HANDLE = re.compile(rf"\b[0-9a-f]{{{HANDLE_LENGTH}}}\b")
_NOW_PRIVATE = marker("other lines withheld: their source has become private", None)
_LONGEST_CALL = 4000  # characters; only a call's paths and command matter here


class Handles:
    def __init__(self, service: "Service") -> None:
        self._service = service

    def name(self, text: str) -> str:
        return self._service.store.fingerprint("text", text)[:HANDLE_LENGTH]

    def keep(self, text: str, call: Part | None, owner: str) -> str:
        """`call` is kept too, so that the text is withheld if its file becomes private."""
        service, handle = self._service, self.name(text)
        record = {
            "text": text,
            "call": [call.tool, call.text] if call and len(call.text) <= _LONGEST_CALL else None,
            "roots": [str(root) for root in service.workspace.roots],
            "time": time.time(),
        }
        service.store.put(text_key(handle, owner), record)
        return handle

    def recall(self, handle: str) -> str:
        """Under today's rules: this workspace's, and those of the one that it came from."""
        from ctxsieve.service import Service

        service = self._service
        redactor = service.guard.redactor()
        record = self._record(handle.strip().lower())
        if record is None:
            raise NotFoundError("no text has this handle: it is mistyped, or its session is gone")
        roots = tuple(map(Path, record["roots"]))
        if roots != service.workspace.roots:
            record = self.redacted(
                record, Service(roots, service.workspace.environ).guard.redactor()
            )
        return str(self.redacted(record, redactor)["text"])

    def redacted(self, record: Json, redactor: Redactor, *, learned: bool = True) -> Json:
        call = _call(record)
        step = Message(Role.TOOL, (call, Part(Kind.RESULT, record["text"], call.call_id)))
        call, result = self.redact(step, {call.call_id: call}, redactor, learned=learned)[0].parts
        return record | {"text": result.text, "call": record["call"] and [call.tool, call.text]}

    def redact(
        self, message: Message, calls: Mapping[str, Part], redactor: Redactor, *, learned: bool
    ) -> tuple[Message, tuple[Finding, ...]]:
        """`Redactor.message`, where text that was recalled is as private as its source is now."""
        message, findings = redactor.message(message, calls, learned=learned)
        parts = (
            part.with_text(self._still_public(part.text, call, redactor))
            if part.kind is Kind.RESULT
            and (call := calls.get(part.call_id))
            and action_of(call).verb is Verb.RECALL
            else part
            for part in message.parts
        )
        return message.with_parts(parts), findings

    def has_changed(self, handle: str, redactor: Redactor) -> bool:
        """Whether the rules now withhold some of what the handle was made for."""
        return self.name(self._current(handle, redactor)) != handle and bool(self._record(handle))

    def _current(self, handle: str, redactor: Redactor) -> str:
        record = self._record(handle)
        return str(self.redacted(record, redactor, learned=False)["text"]) if record else ""

    def _still_public(self, text: str, call: Part, redactor: Redactor) -> str:
        cited = set(_HANDLE.findall(call.text) or _HANDLE.findall(text)) - {self.name(text)}
        if not any(self.has_changed(handle, redactor) for handle in cited):
            return text
        sources = "\n".join(unwrap(self._current(handle, redactor)).body for handle in cited)
        public = {line.strip() for line in sources.split("\n")}
        lines = unwrap(text).body.split("\n")
        kept = [
            line for line in lines if {line.strip(), line.partition(":")[2].strip()} & public - {""}
        ]
        others = {line for line in lines if line.strip("- \r") and not markers_in(line)} - set(kept)
        return "\n".join([*kept, _NOW_PRIVATE]) if others else text

    def _record(self, handle: str) -> Json | None:
        owners = (self._service.keys.owner, "") if handle.isalnum() else ()
        records = (pair for o in owners for pair in self._service.store.items(text_key(handle, o)))
        return next((record for _, record in records), None)

    def owned_by(self, owner: str) -> list[str]:
        """The store keys of a workspace's or a session's texts."""
        keys = self._service.store.keys(TEXTS)
        return [key for key in keys if owner_of_text(key).startswith(owner)]

    def texts_of(self, owner: str) -> list[tuple[str, Part]]:
        records = filter(None, map(self._service.store.get, self.owned_by(owner)))
        return [(record["text"], _call(record)) for record in records]


def _call(record: Json) -> Part:
    tool, arguments = record["call"] or ("", "{}")
    return Part(Kind.CALL, arguments, "call", tool)


class Keeper:
    """Collects the texts that a request cuts, to be stored with it in one transaction."""

    def __init__(self, handles: Handles) -> None:
        self.can_recall = True
        self._handles = handles
        self._unsaved: dict[str, tuple[str, Part | None]] = {}
        self._saved: set[str] = set()

    def handle(self, text: str) -> str | None:
        return self._handles.name(text) if self.can_recall else None

    def __call__(self, text: str, call: Part | None) -> str | None:
        return self.always(text, call) if self.can_recall else None

    def always(self, text: str, call: Part | None) -> str:
        handle = self._handles.name(text)
        if handle not in self._saved:
            self._unsaved[handle] = text, call
        return handle

    def adopt(self, owner: str) -> None:
        """Keep copies of another session's texts, so that they outlive it."""
        for text, call in self._handles.texts_of(owner):
            self.always(text, call)

    def save(self, owner: str) -> None:
        for text, call in self._unsaved.values():
            self._handles.keep(text, call, owner)
        self._saved.update(self._unsaved)
        self._unsaved.clear()
