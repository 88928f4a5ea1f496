"""The redacted originals behind `context/recall`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.errors import NotFoundError
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.redact import Redactor
from ctxsieve.session.redaction import KeptText, SessionRedactor, call_of
from ctxsieve.store import Store
from ctxsieve.store.keys import TEXTS, WorkspaceKeys, owner_of_text, text_key
from ctxsieve.text.markers import HANDLE_LENGTH
from ctxsieve.transcript import Part
from ctxsieve.workspace import Workspace

_LONGEST_CALL = 4000  # characters; only a call's paths and command matter here


@dataclass
class Handles:
    workspace: Workspace
    store: Store
    keys: WorkspaceKeys
    guard_of: Callable[[tuple[Path, ...]], Guard]  # by a workspace's roots

    def handle_of(self, text: str) -> str:
        return self.store.fingerprint("text", text)[:HANDLE_LENGTH]

    def redactor(self, plain: Redactor) -> SessionRedactor:
        return SessionRedactor(plain, self.handle_of, self._kept_under)

    def keep(self, text: str, call: Part | None, owner: str | None = None) -> str:
        """`call` is kept too, so that the text is withheld if its file becomes private."""
        handle = self.handle_of(text)
        kept = {
            "text": text,
            "call": [call.tool, call.text] if call and len(call.text) <= _LONGEST_CALL else None,
            "roots": [str(root) for root in self.workspace.roots],
            "time": time.time(),
        }
        self.store.put(text_key(handle, owner or f"{self.keys.owner}/"), kept)
        return handle

    def recall(self, handle: str) -> str:
        """Under today's rules: this workspace's, and those of the one that it came from."""
        own = self.redactor(self.guard_of(self.workspace.roots).snapshot())
        kept = self._kept_under(handle.strip().lower())
        if kept is None:
            raise NotFoundError("no text has this handle: it is mistyped, or its session is gone")
        if (roots := tuple(map(Path, kept["roots"]))) != self.workspace.roots:
            kept = self.redactor(self.guard_of(roots).snapshot()).kept_text(kept)
        return str(own.kept_text(kept)["text"])

    def owned_by(self, owner: str) -> list[str]:
        """The store keys of a workspace's or a session's texts."""
        return [key for key in self.store.keys(TEXTS) if owner_of_text(key).startswith(owner)]

    def texts_of(self, owner: str) -> list[tuple[str, Part]]:
        found = filter(None, map(self.store.get, self.owned_by(owner)))
        return [(kept["text"], call_of(kept)) for kept in found]

    def _kept_under(self, handle: str) -> KeptText | None:
        owners = (self.keys.owner, "") if handle.isalnum() else ()
        found = (kept for owner in owners for _, kept in self.store.items(text_key(handle, owner)))
        return next(found, None)
