"""Removes sessions from the disk, on request or by age."""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from ctxsieve.errors import BusyError, SieveError
from ctxsieve.files.index import FileIndex
from ctxsieve.privacy.index.indexer import drop_abandoned
from ctxsieve.privacy.memory import PrivacyMemory
from ctxsieve.session import conversations
from ctxsieve.session.locks import locked
from ctxsieve.session.recall import Handles
from ctxsieve.session.repository import Sessions
from ctxsieve.store import Store
from ctxsieve.store.keys import (
    COLLECTED,
    SESSIONS,
    TEXTS,
    WORKSPACES,
    SessionKeys,
    handle_of_text,
    owner_of_text,
    state_of,
    text_key,
)
from ctxsieve.text import jsontext
from ctxsieve.text.markers import HANDLE_LENGTH

DAY = 86_400
_FIRST_LOOK, _NEXT_LOOK = 10, 3600  # seconds; the first requests go before it
_HANDLE = re.compile(rf'[ "]([0-9a-f]{{{HANDLE_LENGTH}}})\b')


class Collected(NamedTuple):
    sessions: int
    outputs: int  # texts from `output/compact`, which belong to no session


def forget(sessions: Sessions, handles: Handles, keys: SessionKeys) -> None:
    store = handles.store
    with locked(store, keys), store.transaction():
        _remove(store, keys, handles.owned_by(keys.owner))
        sessions.release(keys)
    store.scrub()


def collect(store: Store, days: float) -> Collected:
    """In every workspace, remove what has been idle for `days`. A live session loses nothing."""
    oldest = time.time() - days * DAY
    texts: dict[str, list[str]] = {}
    for key in store.keys(TEXTS):
        texts.setdefault(owner_of_text(key), []).append(key)
    live: dict[SessionKeys, list[str]] = {}
    idle: dict[SessionKeys, list[str]] = {}
    for keys in map(SessionKeys.of_summary, store.keys(SESSIONS)):
        (idle if _is_idle(store, keys, oldest) else live)[keys] = texts.pop(keys.owner, [])
    old = [key for key in chain(*texts.values()) if _is_old(store, key, oldest)]
    _hand_over(store, [*old, *chain(*idle.values())], live)

    sessions = outputs = 0
    for keys, owned in idle.items():
        with suppress(BusyError), locked(store, keys), store.transaction():
            if _is_idle(store, keys, oldest):
                _remove(store, keys, owned)
                sessions += 1
    for key in old:
        with store.transaction():
            if _is_old(store, key, oldest):
                store.delete(key)
                outputs += 1
    for state in {state_of(key) for key in store.keys(WORKSPACES)}:
        PrivacyMemory(store, state).collect(oldest)
        FileIndex(store, state).drop(oldest)
    drop_abandoned(store, oldest)
    conversations.collect(store, oldest)
    store.scrub()
    return Collected(sessions, outputs)


def daily(collect_if_due: Callable[[], None]) -> None:
    """For a process that serves. All that share a store collect once a day between them."""

    def run() -> None:
        time.sleep(_FIRST_LOOK)
        while True:
            try:
                collect_if_due()
            except SieveError as error:
                logging.getLogger(__name__).warning("ctxsieve: idle sessions stay: %s", error)
            time.sleep(_NEXT_LOOK)

    threading.Thread(target=run, name="retention", daemon=True).start()


def collect_if_due(store: Store, days: float) -> None:
    if abs(time.time() - (store.get(COLLECTED) or 0)) > DAY:
        collect(store, days)
        store.put(COLLECTED, time.time())


def _is_idle(store: Store, keys: SessionKeys, oldest: float) -> bool:
    return bool((summary := store.get(keys.summary)) and summary["updated"] < oldest)


def _is_old(store: Store, key: str, oldest: float) -> bool:
    return bool((record := store.get(key)) and record["time"] < oldest)


def _hand_over(store: Store, leaving: list[str], live: Iterable[SessionKeys]) -> None:
    """A live session gets its own copy of a text whose handle it was shown, as by `exec`."""
    by_handle = {handle_of_text(key): key for key in leaving}
    for keys in live if leaving else ():
        records = (jsontext.dumps(record) for _, record in store.items(keys.entry("")))
        shown = {word for record in records for word in _HANDLE.findall(record)}
        for handle in shown & by_handle.keys():
            with store.transaction():
                if store.get(keys.summary) and (text := store.get(by_handle[handle])):
                    store.put(text_key(handle, keys.owner), text)


def _remove(store: Store, keys: SessionKeys, texts: list[str]) -> None:
    for key in (keys.summary, *store.keys(keys.data), *texts):
        store.delete(key)
