"""Workspace memory. Entries are redacted when they are put, and again whenever they are read."""

import time
from typing import TYPE_CHECKING

from ctxsieve.errors import InputError, LimitError, NotFoundError
from ctxsieve.memory.files import bound_path, shape_of
from ctxsieve.text.retrieval import rank
from ctxsieve.text.size import estimate_tokens
from ctxsieve_protocol.memory import MemoryEntry, PutMemoryParams

if TYPE_CHECKING:
    from ctxsieve.service import Service

MAX_ENTRIES = 1000
_OPENING_TOKENS = 3000
_RELEVANCE = 0.25  # of the best entry's score


def entries(service: "Service", query: str | None = None) -> list[MemoryEntry]:
    """All by name, or those that bear on `query`, best first."""
    stored = sorted(_stored(service).values(), key=lambda entry: entry.name.casefold())
    found = [_with_shape(service, entry) for entry in stored]
    return found if query is None else _relevant(found, query)


def put(service: "Service", params: PutMemoryParams) -> MemoryEntry:
    if params.file is not None and params.kind != "schema":
        raise InputError("only a schema can be bound to a file")
    if params.file is None and not params.text.strip():
        raise InputError("a memory entry needs text, or a file if it is a schema")
    entry = MemoryEntry(
        name=_name(service, params.name),
        kind=params.kind,
        text=service.guard.redactor().text(params.text.replace("\r\n", "\n").strip()).text,
        file=None if params.file is None else bound_path(service, params.file),
        shape=None,
        updated=time.time(),
    )
    with service.store.transaction():
        stored = _stored(service)
        replaced = _key_of(stored, entry.name)
        if replaced is None and len(stored) >= MAX_ENTRIES:
            raise LimitError(f"a workspace holds at most {MAX_ENTRIES} memory entries")
        key = replaced or service.keys.memory + service.store.fingerprint("memory", entry.name)
        service.store.put(key, entry.model_dump())
    if replaced:
        service.store.scrub()
    return _with_shape(service, entry)


def delete(service: "Service", name: str) -> MemoryEntry:
    stored = _stored(service)
    key = _key_of(stored, _name(service, name))
    if key is None:
        raise NotFoundError("no memory entry has that name")
    service.store.delete(key)
    service.store.scrub()
    return stored[key]


def opening(service: "Service", goal: str) -> str:
    """What a new session is told: every constraint, and the other entries that bear on `goal`."""
    known = entries(service)
    constraints = [entry for entry in known if entry.kind == "constraint"]
    others = _relevant([entry for entry in known if entry.kind != "constraint"], goal)
    told: list[str] = []
    left_out: list[str] = []
    room = _OPENING_TOKENS
    for entry in constraints + others:
        if (size := estimate_tokens(text := describe(entry))) <= room:
            told.append(text)
            room -= size
        else:
            left_out.append(entry.name)
    if left_out:
        more = f" and {len(left_out) - 20} more" if len(left_out) > 20 else ""
        told.append(f"Left out for length: {', '.join(left_out[:20])}{more}")
    return "\n\n".join(["Saved for this workspace in earlier sessions:", *told]) if told else ""


def describe(entry: MemoryEntry) -> str:
    shape = f"{entry.file}: {entry.shape}" if entry.shape else ""
    return "\n".join(filter(None, (f"{entry.name} ({entry.kind})", entry.text, shape)))


def _relevant(known: list[MemoryEntry], query: str) -> list[MemoryEntry]:
    texts = [f"{e.name} {e.file or ''}\n{e.text}\n{e.shape or ''}" for e in known]
    fragments = rank(query, texts, 10 * len(known)) if known else []
    good = (f.index for f in fragments if f.score >= fragments[0].score * _RELEVANCE)
    return [known[index] for index in dict.fromkeys(good)]


def _stored(service: "Service") -> dict[str, MemoryEntry]:
    redactor = service.guard.redactor()
    found = {key: MemoryEntry(**record) for key, record in service.store.items(service.keys.memory)}
    for entry in found.values():
        entry.name, entry.text = redactor.text(entry.name).text, redactor.text(entry.text).text
        entry.file = entry.file and redactor.text(entry.file).text
    return found


def _key_of(stored: dict[str, MemoryEntry], name: str) -> str | None:
    """Names are compared as they read now, since a new rule may have changed one."""
    return next((key for key, entry in stored.items() if entry.name == name), None)


def _name(service: "Service", name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise InputError("a memory entry's name is one line of text")
    return service.guard.redactor().text(name.strip()).text


def _with_shape(service: "Service", entry: MemoryEntry) -> MemoryEntry:
    if entry.file is not None:
        try:
            entry.shape = shape_of(service, entry.file)
        except InputError as error:
            entry.shape = f"no shape, as {error}"
    return entry
