"""What a workspace remembers from one session to the next."""

from typing import Literal

from pydantic import Field

from ctxsieve_protocol.base import Method, Model, Params

MemoryKind = Literal["task", "schema", "tool", "constraint"]
"""A task specification, a data schema, a tool configuration or an output constraint."""


class MemoryEntry(Model):
    name: str
    kind: MemoryKind
    text: str
    file: str | None
    """The data file that a schema is bound to, relative to the workspace."""
    shape: str | None
    """That file's columns and types as they are now, or why they cannot be given."""
    updated: float
    """When the entry was last put, in seconds since 1970."""


class ListMemoryParams(Params):
    query: str | None = None
    """Gives only the entries that bear on these words, best first."""


class ListMemoryResult(Model):
    entries: list[MemoryEntry]


class MemoryNameParams(Params):
    name: str = Field(min_length=1, max_length=100)


class PutMemoryParams(MemoryNameParams):
    kind: MemoryKind
    text: str = Field(default="", max_length=8000)
    """May be empty when there is a `file`."""
    file: str | None = None
    """A CSV, JSON or SQLite file in the workspace. Only for a schema."""


LIST_MEMORY = Method(
    "ctxsieve/memory/list", ListMemoryParams, ListMemoryResult, "List the workspace's memory."
)
PUT_MEMORY = Method(
    "ctxsieve/memory/put",
    PutMemoryParams,
    MemoryEntry,
    "Add a memory entry, or replace the one of that name.",
)
DELETE_MEMORY = Method(
    "ctxsieve/memory/delete", MemoryNameParams, MemoryEntry, "Remove a memory entry from disk."
)
