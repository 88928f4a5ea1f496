"""Removes sessions from the disk, on request or by age."""

import time
from typing import NamedTuple

from ctxsieve.core.errors import NotFoundError
from ctxsieve.service import Service
from ctxsieve.store.keys import TEXTS, SessionKeys, owner_of_text

DAY = 86_400


class Collected(NamedTuple):
    sessions: int
    outputs: int  # texts from `output/compact`, which belong to no session


def forget(service: Service, name: str) -> None:
    keys = service.keys.session(name)
    if service.ledger.summary(keys) is None:
        # A name that held a secret is listed redacted, and must be forgettable as listed.
        ledger = service.ledger
        listed = (k for k in ledger.session_keys() if (s := ledger.summary(k)) and s.name == name)
        if (found := next(listed, None)) is None:
            raise NotFoundError("this workspace has no session of that name")
        keys = found
    with service.conversations.locked(keys):
        _remove(service, keys, service.handles.owned_by(keys.owner))
    service.store.scrub()


def collect(service: Service, days: float) -> Collected:
    """In every workspace, remove what has been idle for `days`. A live session loses nothing."""
    store, oldest = service.store, time.time() - days * DAY
    texts: dict[str, list[str]] = {}
    for key in store.keys(TEXTS):
        texts.setdefault(owner_of_text(key), []).append(key)
    sessions = outputs = 0
    for key in list(store.keys("session/")):
        keys = SessionKeys.of_summary(key)
        owned = texts.pop(keys.owner, [])
        with service.conversations.locked(keys):
            if (summary := service.ledger.summary(keys)) and summary.updated < oldest:
                _remove(service, keys, owned)
                sessions += 1
    for key in (key for keys_left in texts.values() for key in keys_left):
        with store.transaction():
            if (record := store.get(key)) and record["time"] < oldest:
                store.delete(key)
                outputs += 1
    store.scrub()
    return Collected(sessions, outputs)


def _remove(service: Service, keys: SessionKeys, texts: list[str]) -> None:
    store = service.store
    with store.transaction():
        for key in (keys.summary, *store.keys(keys.data), *texts):
            store.delete(key)
    service.conversations.release(keys)
