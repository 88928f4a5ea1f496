"""The redacted originals behind `context/recall`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctxsieve.core.errors import NotFoundError
from ctxsieve.core.markers import HANDLE_LENGTH
from ctxsieve.core.privacy.redactor import Redactor
from ctxsieve.core.transcript import Kind, Message, Part, Role
from ctxsieve.store.keys import TEXTS, owner_of_text, text_key

if TYPE_CHECKING:
    from ctxsieve.service import Service

_LONGEST_CALL = 4000  # characters; only a call's paths and command matter here


class Handles:
    def __init__(self, service: "Service") -> None:
        self._service = service

    def name(self, text: str) -> str:
        return self._service.store.fingerprint("text", text)[:HANDLE_LENGTH]

    def keep(self, text: str, call: Part | None, session: str | None) -> str:
        """`call` is kept too, so that the text is withheld if its file becomes private."""
        keys = self._service.keys
        return self.put(text, call, keys.session(session).owner if session else f"{keys.owner}/")

    def put(self, text: str, call: Part | None, owner: str) -> str:
        service, handle = self._service, self.name(text)
        record = {
            "text": text,
            "call": [call.tool, call.text] if call and len(call.text) <= _LONGEST_CALL else None,
            "roots": [str(root) for root in service.roots],
            "time": time.time(),
        }
        service.store.put(text_key(handle, owner), record)
        return handle

    def recall(self, handle: str) -> str:
        """Under today's rules: this workspace's, and those of the one that it came from."""
        from ctxsieve.service import Service

        service = self._service
        redactor = service.guard.redactor()
        name = handle.strip().lower()
        for prefix in (text_key(name, service.keys.owner), text_key(name)):
            for _, record in service.store.items(prefix) if name.isalnum() else ():
                roots = tuple(map(Path, record["roots"]))
                if roots != service.roots:
                    record = redacted(record, Service(roots, service.environ).guard.redactor())
                return str(redacted(record, redactor)["text"])
        raise NotFoundError("no text has this handle: it is mistyped, or its session was forgotten")

    def owned_by(self, owner: str) -> list[str]:
        """The store keys of a workspace's or a session's texts."""
        keys = self._service.store.keys(TEXTS)
        return [key for key in keys if owner_of_text(key).startswith(owner)]

    def texts_of(self, owner: str) -> list[tuple[str, Part]]:
        records = filter(None, map(self._service.store.get, self.owned_by(owner)))
        return [(record["text"], _call(record)) for record in records]


def _call(record: dict[str, Any]) -> Part:
    tool, arguments = record["call"] or ("", "{}")
    return Part(Kind.CALL, arguments, "call", tool)


def redacted(record: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    call = _call(record)
    result = Message(Role.TOOL, (Part(Kind.RESULT, record["text"], "call"),))
    text = redactor.message(result, {"call": call})[0].parts[0].text
    safe_call = redactor.message(Message(Role.ASSISTANT, (call,)), {})[0].parts[0]
    return record | {"text": text, "call": record["call"] and [call.tool, safe_call.text]}


class Keeper:
    """Collects the texts that a request cuts, to be stored with it in one transaction."""

    def __init__(self, handles: Handles) -> None:
        self.can_recall = True
        self._handles = handles
        self._unsaved: dict[str, tuple[str, Part | None]] = {}

    def handle(self, text: str) -> str | None:
        return self._handles.name(text) if self.can_recall else None

    def __call__(self, text: str, call: Part | None) -> str | None:
        if handle := self.handle(text):
            self._unsaved[handle] = text, call
        return handle

    def adopt(self, owner: str) -> None:
        """Keep copies of another session's texts, so that they outlive it."""
        for text, call in self._handles.texts_of(owner):
            self(text, call)

    def save(self, owner: str) -> None:
        for text, call in self._unsaved.values():
            self._handles.put(text, call, owner)
        self._unsaved.clear()
