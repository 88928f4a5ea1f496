"""Redacts all that a workspace has stored again, after a rule was added."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ctxsieve.errors import BusyError
from ctxsieve.files.index import FileIndex
from ctxsieve.privacy.redact import Redactor
from ctxsieve.session.exposures import Carried, carried_by, note_exposures
from ctxsieve.session.locks import locked
from ctxsieve.session.message import LateFinding, SessionMessage
from ctxsieve.session.recall import Handles
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.session.sent import rechecked_texts, rechecked_view
from ctxsieve.session.summary import SessionSummary
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys, WorkspaceKeys
from ctxsieve.transcript import Part


def purge(store: Store, workspace: WorkspaceKeys, handles: Handles, plain: Redactor) -> None:
    redactor = handles.redactor(plain)

    def any_text(value: Any) -> Any:
        return plain.json(value)[0]

    def purge_session(keys: SessionKeys) -> None:
        with locked(store, keys):
            records = (keys.entry(""), keys.preamble(""))
            changed: list[SessionMessage] = []
            messages = (
                it for prefix in records for it in _purged(store, prefix, redactor, changed)
            )
            carried = list(carried_by(store, keys, messages))
            _update(
                store, (k for k in store.keys(keys.data) if not k.startswith(records)), any_text
            )
            _update(store, store.keys(keys.ledger), partial(_request_purged, redactor))
            carried += _in_one_off_views(store, keys)
            _update(store, [keys.summary], partial(_with_exposures, carried))
            _update(store, [keys.summary], any_text)
            if changed:
                _reload_everywhere(store, keys)

    busy = None
    for keys in list(workspace.all_sessions()):
        try:
            purge_session(keys)
        except BusyError as error:  # the others need not wait, and the purge stays asked for
            busy = error
    _update(store, handles.owned_by(workspace.owner), redactor.kept_text)
    _update(store, store.keys(workspace.memory), any_text)
    FileIndex(store, workspace.state).drop()
    store.scrub()
    if busy:
        raise busy


def _purged(
    store: Store, prefix: str, redactor: SessionRedactor, changed: list[SessionMessage]
) -> Iterator[SessionMessage]:
    """Every message, parents first, since a view may quote any message before its own."""
    children: dict[str, list[str]] = defaultdict(list)
    for key, data in store.items(prefix):
        children[data["parent"]].append(key.removeprefix(prefix))
    calls: dict[str, Part] = {}
    waiting = [(name, False) for name in children[""]]
    start = len(changed)
    while waiting:
        name, stale = waiting.pop()
        message = SessionMessage.load(name, store.get(prefix + name))
        calls.update(message.whole.calls())
        stale |= message.recheck(redactor, calls)
        if stale:
            message.wipe()
            changed.append(message)
        waiting += ((child, stale) for child in children[name])
        yield message
    with store.transaction():
        for message in changed[start:]:
            store.put(prefix + message.chain_hash, message.dump())


def _request_purged(redactor: SessionRedactor, request: dict[str, Any]) -> dict[str, Any]:
    sent = request["sent"]
    if "texts" in sent:
        return request | {"sent": rechecked_texts(sent, redactor)}
    return request | {"sent": rechecked_view(sent, redactor)} if "view" in sent else request


def _in_one_off_views(store: Store, keys: SessionKeys) -> Iterator[Carried]:
    for _, request in store.items(keys.ledger):
        for finding in request["sent"].get("late", ()):
            yield request["entry"]["sequence"], LateFinding(*finding)


def _with_exposures(carried: list[Carried], stored: dict[str, Any]) -> dict[str, Any]:
    summary = SessionSummary.model_validate(stored)
    if not note_exposures(summary, carried):
        return stored
    return summary.model_dump(mode="json") | {"revision": secrets.token_hex(8)}


def _update(store: Store, keys: Iterable[str], change: Callable[[Any], Any]) -> None:
    for key in keys:
        if (old := store.get(key)) is not None and change(old) != old:
            with store.transaction():
                if (old := store.get(key)) is not None:
                    store.put(key, change(old))


def _reload_everywhere(store: Store, keys: SessionKeys) -> None:
    _update(store, [keys.summary], lambda summary: summary | {"revision": secrets.token_hex(8)})
