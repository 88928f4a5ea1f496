"""Redacts all that a workspace has stored again, after a rule was added."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ctxsieve.privacy.redact import Redactor
from ctxsieve.session.records import Record
from ctxsieve.store import Store
from ctxsieve.store.keys import SessionKeys
from ctxsieve.transcript import Part

if TYPE_CHECKING:
    from ctxsieve.service import Service


def purge(service: "Service") -> None:
    store, redactor = service.store, service.guard.redactor()

    def any_text(value: Any) -> Any:
        return redactor.json(value)[0]

    for keys in list(service.ledger.session_keys()):
        with service.conversations.locked(keys):
            changed = _purge_records(service, keys.entry(""), redactor)
            changed |= _purge_records(service, keys.preamble(""), redactor)
            records = (keys.entry(""), keys.preamble(""))
            _update(
                store, (k for k in store.keys(keys.data) if not k.startswith(records)), any_text
            )
            _update(store, [keys.summary], any_text)
            _update(store, store.keys(keys.ledger), _without_copied_text)
            if changed:
                _reload_everywhere(store, keys)
    texts = service.handles.owned_by(service.keys.owner)
    _update(store, texts, lambda record: service.handles.redacted(record, redactor))
    _update(store, store.keys(service.keys.memory), any_text)
    store.scrub()


def _purge_records(service: "Service", prefix: str, redactor: Redactor) -> bool:
    """Parents first, since a message's form may quote any message before it."""
    store = service.store
    children: dict[str, list[str]] = defaultdict(list)
    for key, data in store.items(prefix):
        children[data["parent"]].append(key.removeprefix(prefix))
    calls: dict[str, Part] = {}
    waiting = [(name, False) for name in children[""]]
    changed: list[Record] = []
    while waiting:
        name, stale = waiting.pop()
        record = Record.load(name, store.get(prefix + name))
        calls.update(record.whole.calls())
        stale |= record.rules != redactor.version and record.recheck(
            redactor, service.handles, calls
        )
        if stale:
            record.wipe()
            changed.append(record)
        waiting += ((child, stale) for child in children[name])
    with store.transaction():
        for record in changed:
            store.put(prefix + record.name, record.dump())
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
