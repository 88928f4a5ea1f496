"""`memory/…`: what the workspace remembers."""

from ctxsieve.memory import entries as memory
from ctxsieve.service import Service
from ctxsieve_protocol.memory import (
    ListMemoryParams,
    ListMemoryResult,
    MemoryEntry,
    MemoryNameParams,
    PutMemoryParams,
)


def list_(service: Service, params: ListMemoryParams) -> ListMemoryResult:
    return ListMemoryResult(entries=memory.entries(service, params.query))


def put(service: Service, params: PutMemoryParams) -> MemoryEntry:
    return memory.put(service, params)


def delete(service: Service, params: MemoryNameParams) -> MemoryEntry:
    return memory.delete(service, params.name)
