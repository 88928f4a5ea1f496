"""Redacts all that a workspace has stored again, after a rule was added."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ctxsieve.errors import BusyError
from ctxsieve.files.index import FileIndex
from ctxsieve.privacy.redact import Redactor
from ctxsieve.session.locks import locked
from ctxsieve.session.message import SessionMessage
from ctxsieve.session.recall import Handles
from ctxsieve.session.redaction import SessionRedactor
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys, WorkspaceKeys
from ctxsieve.transcript import Part


def purge(store: Store, workspace: WorkspaceKeys, handles: Handles, plain: Redactor) -> None:
    redactor = handles.redactor(plain)

    def any_text(value: Any) -> Any:
        return plain.json(value)[0]

    def purge_session(keys: SessionKeys) -> None:
        with locked(store, keys):
            changed = _purge_messages(store, keys.entry(""), redactor)
            changed |= _purge_messages(store, keys.preamble(""), redactor)
            records = (keys.entry(""), keys.preamble(""))
            _update(
                store, (k for k in store.keys(keys.data) if not k.startswith(records)), any_text
            )
            _update(store, [keys.summary], any_text)
            _update(store, store.keys(keys.ledger), _without_copied_text)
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


def _purge_messages(store: Store, prefix: str, redactor: SessionRedactor) -> bool:
    """Parents first, since a message's view may quote any message before it."""
    children: dict[str, list[str]] = defaultdict(list)
    for key, data in store.items(prefix):
        children[data["parent"]].append(key.removeprefix(prefix))
    calls: dict[str, Part] = {}
    waiting = [(name, False) for name in children[""]]
    changed: list[SessionMessage] = []
    while waiting:
        name, stale = waiting.pop()
        message = SessionMessage.load(name, store.get(prefix + name))
        calls.update(message.whole.calls())
        stale |= message.recheck(redactor, calls)
        if stale:
            message.wipe()
            changed.append(message)
        waiting += ((child, stale) for child in children[name])
    with store.transaction():
        for message in changed:
            store.put(prefix + message.chain_hash, message.dump())
    return bool(changed)


def _without_copied_text(request: dict[str, Any]) -> dict[str, Any]:
    """A one-off view is flat text, in which nothing says what came from which file."""
    return request | {"sent": {"texts": []}} if "texts" in request["sent"] else request


def _update(store: Store, keys: Iterable[str], change: Callable[[Any], Any]) -> None:
    for key in keys:
        if (old := store.get(key)) is not None and change(old) != old:
            with store.transaction():
                if (old := store.get(key)) is not None:
                    store.put(key, change(old))


def _reload_everywhere(store: Store, keys: SessionKeys) -> None:
    _update(store, [keys.summary], lambda summary: summary | {"revision": secrets.token_hex(8)})
