"""Workspace memory. Entries are redacted when they are put, and again whenever they are read."""

import time
from dataclasses import dataclass

from ctxsieve.errors import InputError, LimitError, NotFoundError
from ctxsieve.memory.files import bound_path, shape_of
from ctxsieve.privacy.guard import Guard
from ctxsieve.store import Store
from ctxsieve.store.keys import WorkspaceKeys
from ctxsieve.text.retrieval import rank
from ctxsieve.text.size import estimate_tokens
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.memory import MemoryEntry, PutMemoryParams

MAX_ENTRIES = 1000
_OPENING_TOKENS = 3000
_RELEVANCE = 0.25  # of the best entry's score


@dataclass
class Memory:
    workspace: Workspace
    store: Store
    keys: WorkspaceKeys
    guard: Guard

    def entries(self, query: str | None = None) -> list[MemoryEntry]:
        """All by name, or those that bear on `query`, best first."""
        stored = sorted(self._stored().values(), key=lambda entry: entry.name.casefold())
        found = [self._with_shape(entry) for entry in stored]
        return found if query is None else _relevant(found, query)

    def put(self, params: PutMemoryParams) -> MemoryEntry:
        if params.file is not None and params.kind != "schema":
            raise InputError("only a schema can be bound to a file")
        if params.file is None and not params.text.strip():
            raise InputError("a memory entry needs text, or a file if it is a schema")
        entry = MemoryEntry(
            name=self._name(params.name),
            kind=params.kind,
            text=self.guard.redact(params.text.replace("\r\n", "\n").strip()).text,
            file=None
            if params.file is None
            else bound_path(self.workspace.roots, self.guard.snapshot(), params.file),
            shape=None,
            updated=time.time(),
        )
        with self.store.transaction():
            stored = self._stored()
            replaced = _key_of(stored, entry.name)
            if replaced is None and len(stored) >= MAX_ENTRIES:
                raise LimitError(f"a workspace holds at most {MAX_ENTRIES} memory entries")
            key = replaced or self.keys.memory + self.store.fingerprint("memory", entry.name)
            self.store.put(key, entry.model_dump())
        if replaced:
            self.store.scrub()
        return self._with_shape(entry)

    def delete(self, name: str) -> MemoryEntry:
        stored = self._stored()
        key = _key_of(stored, self._name(name))
        if key is None:
            raise NotFoundError("no memory entry has that name")
        self.store.delete(key)
        self.store.scrub()
        return stored[key]

    def opening(self, goal: str) -> str:
        """What a new session is told: every constraint, and what else bears on `goal`."""
        known = self.entries()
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

    def _stored(self) -> dict[str, MemoryEntry]:
        redactor = self.guard.snapshot()
        found = {key: MemoryEntry(**record) for key, record in self.store.items(self.keys.memory)}
        for entry in found.values():
            entry.name, entry.text = redactor.text(entry.name).text, redactor.text(entry.text).text
            entry.file = entry.file and redactor.text(entry.file).text
        return found

    def _name(self, name: str) -> str:
        if not name.strip() or not name.isprintable():
            raise InputError("a memory entry's name is one line of text")
        return self.guard.redact(name.strip()).text

    def _with_shape(self, entry: MemoryEntry) -> MemoryEntry:
        if entry.file is not None:
            try:
                entry.shape = shape_of(self.workspace.roots, self.guard.snapshot(), entry.file)
            except InputError as error:
                entry.shape = f"no shape, as {error}"
        return entry


def describe(entry: MemoryEntry) -> str:
    shape = f"{entry.file}: {entry.shape}" if entry.shape else ""
    return "\n".join(filter(None, (f"{entry.name} ({entry.kind})", entry.text, shape)))


def _relevant(known: list[MemoryEntry], query: str) -> list[MemoryEntry]:
    texts = [f"{e.name} {e.file or ''}\n{e.text}\n{e.shape or ''}" for e in known]
    fragments = rank(query, texts, 10 * len(known)) if known else []
    good = (f.index for f in fragments if f.score >= fragments[0].score * _RELEVANCE)
    return [known[index] for index in dict.fromkeys(good)]


def _key_of(stored: dict[str, MemoryEntry], name: str) -> str | None:
    """Names are compared as they read now, since a new rule may have changed one."""
    return next((key for key, entry in stored.items() if entry.name == name), None)
