"""What a harness adds to a session: conclusions for its note, and pinned messages."""

from dataclasses import dataclass

from ctxsieve.errors import LimitError, NotFoundError
from ctxsieve.privacy.guard import Guard
from ctxsieve.progress import NOTE_TOKENS, Progress
from ctxsieve.progress.fitting import fitted
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys, WorkspaceKeys
from ctxsieve_protocol.session import AnnotateParams, AnnotateResult

MAX_CONCLUSIONS = 1000


@dataclass
class Notes:
    store: Store
    keys: WorkspaceKeys
    guard: Guard

    def pinned(self, name: str) -> set[int]:
        record = self.store.get(_key(self.keys.session(name)))
        return set(record["pinned"]) if record else set()

    def note(self, keys: SessionKeys, progress: Progress) -> str:
        text = progress.note(conclusions=self._annotations(keys).conclusions)
        # A value that was learnt since is masked too, and its placeholder may be the longer.
        return fitted(self.guard.snapshot().text(text).text, NOTE_TOKENS)

    def annotate(self, keys: SessionKeys, params: AnnotateParams) -> AnnotateResult:
        added = [
            self.guard.redact(text.strip()).text for text in params.conclusions if text.strip()
        ]
        retracted = {self.guard.redact(text.strip()).text for text in params.retract}
        with self.store.transaction():
            if self.store.get(keys.summary) is None:
                raise NotFoundError("the session has just been forgotten")
            old = self._annotations(keys)
            kept = [text for text in old.conclusions if text not in retracted]
            new = AnnotateResult(
                conclusions=list(dict.fromkeys(kept + added)),
                pinned=sorted(set(old.pinned) - set(params.unpin) | set(params.pin)),
            )
            if len(new.conclusions) > MAX_CONCLUSIONS:
                raise LimitError(f"a session holds at most {MAX_CONCLUSIONS} conclusions")
            self.store.put(_key(keys), new.model_dump())
        return new

    def _annotations(self, keys: SessionKeys) -> AnnotateResult:
        record = self.store.get(_key(keys)) or {"conclusions": [], "pinned": []}
        redactor = self.guard.snapshot()
        conclusions = [redactor.text(text).text for text in record["conclusions"]]
        return AnnotateResult(conclusions=conclusions, pinned=record["pinned"])


def _key(keys: SessionKeys) -> str:
    return f"{keys.data}annotations"
