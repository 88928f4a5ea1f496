"""What a harness adds to a session: conclusions for its note, and pinned messages."""

from typing import TYPE_CHECKING

from ctxsieve.errors import LimitError, NotFoundError
from ctxsieve.progress import NOTE_TOKENS, Progress
from ctxsieve.progress.fitting import fitted
from ctxsieve.store.keys import SessionKeys
from ctxsieve_protocol.session import AnnotateParams, AnnotateResult

if TYPE_CHECKING:
    from ctxsieve.service import Service
    from ctxsieve.session.state import Conversation

MAX_CONCLUSIONS = 1000


def pinned(service: "Service", name: str) -> set[int]:
    record = service.store.get(_key(service.keys.session(name)))
    return set(record["pinned"]) if record else set()


def note(service: "Service", conversation: "Conversation", name: str) -> str:
    return note_on(service, service.keys.session(name), conversation.derived(Progress))


def note_on(service: "Service", keys: SessionKeys, progress: Progress) -> str:
    text = progress.note(conclusions=_annotations(service, keys).conclusions)
    # A value that was learnt since is masked too, and its placeholder may be the longer.
    return fitted(service.guard.redactor().text(text).text, NOTE_TOKENS)


def annotate(service: "Service", keys: SessionKeys, params: AnnotateParams) -> AnnotateResult:
    redactor = service.guard.redactor()
    added = [redactor.text(text.strip()).text for text in params.conclusions if text.strip()]
    retracted = {redactor.text(text.strip()).text for text in params.retract}
    with service.store.transaction():
        if service.ledger.summary(keys) is None:
            raise NotFoundError("the session has just been forgotten")
        old = _annotations(service, keys)
        kept = [text for text in old.conclusions if text not in retracted]
        new = AnnotateResult(
            conclusions=list(dict.fromkeys(kept + added)),
            pinned=sorted(set(old.pinned) - set(params.unpin) | set(params.pin)),
        )
        if len(new.conclusions) > MAX_CONCLUSIONS:
            raise LimitError(f"a session holds at most {MAX_CONCLUSIONS} conclusions")
        service.store.put(_key(keys), new.model_dump())
    return new


def _annotations(service: "Service", keys: SessionKeys) -> AnnotateResult:
    record = service.store.get(_key(keys)) or {"conclusions": [], "pinned": []}
    redactor = service.guard.redactor()
    conclusions = [redactor.text(text).text for text in record["conclusions"]]
    return AnnotateResult(conclusions=conclusions, pinned=record["pinned"])


def _key(keys: SessionKeys) -> str:
    return f"{keys.data}annotations"
