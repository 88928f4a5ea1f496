"""What is removed is gone from the bytes, and what is live stays."""

import random
import time

import pytest

from ctxsieve.service import Service
from ctxsieve.session import repository, retention
from ctxsieve.session.locks import locked
from ctxsieve.session.retention import DAY
from ctxsieve.store import Store
from ctxsieve_protocol import ErrorCode
from tests.faults.agent import bundle, handles, on_disk, recall, refusal, step


@pytest.fixture
def service(workspace):
    return Service([workspace])


def age(service, days, *sessions):
    """Moves these sessions, and all texts, into the past."""
    store = service.store
    for key in (service.keys.session(name).summary for name in sessions):
        store.put(key, store.get(key) | {"updated": time.time() - days * DAY})
    for key, record in store.items("text/"):
        store.put(key, record | {"time": time.time() - days * DAY})


def test_forgetting_removes_the_bytes_while_another_process_holds_the_store(start, store):
    holder, server = start(), start()
    for steps in range(1, 6):
        gone, kept = bundle(holder, "walrus", steps), bundle(holder, "heron", steps)
    holder.call("ctxsieve/session/annotate", session="walrus", conclusions=["walrus builds"])
    holder.call("ctxsieve/session/search", query="Compiling walrus")
    bundle(holder, "walrus", 5, purpose="subtask")
    assert on_disk(store, "walrus")
    server.call("ctxsieve/session/forget", session="walrus")
    assert not on_disk(store, "walrus")
    assert refusal(recall, holder, handles(gone)[0]).code == ErrorCode.NOT_FOUND
    assert "heron-0 unit 75" in recall(holder, handles(kept)[0])
    assert bundle(holder, "walrus", 1)["report"]["sequence"] == 1


def test_rows_that_sqlite_has_moved_leave_no_copy_behind(tmp_path):
    chance, store = random.Random(2), Store(tmp_path / "store")
    with store.transaction():
        for _ in range(3000):
            owner = chance.randrange(20)
            key, size = f"{owner}/{chance.randrange(200)}", chance.choice([5, 30, 100, 300, 1500])
            store.put(key, f"<O{owner}>" * size)
    for owner in range(20):
        with store.transaction():
            for key in store.keys(f"{owner}/"):
                store.delete(key)
        store.scrub()
        assert not on_disk(store.folder, f"<O{owner}>")
    assert (store.database / "cache.db").stat().st_size < 50_000


def test_a_live_sessions_handles_never_expire(start, service, store):
    server = start()
    own, idle = bundle(server, "live", 1), bundle(server, "idle", 2)
    shown, unused = (
        server.call("ctxsieve/output/compact", text=step(name, 0)[1]["content"], command="make")
        for name in ("shown", "unused")
    )
    quoted = f"{shown['text']}\nand recall {handles(idle)[0]}"
    more = {"format": "openai-chat", "index": 3, "messages": [{"role": "user", "content": quoted}]}
    server.call("ctxsieve/session/append", session="live", **more)
    age(service, 400, "idle")
    assert retention.collect(service.store, 30) == (1, 2)
    for handle in (handles(own)[0], shown["handle"], handles(idle)[0]):
        assert "unit 75" in recall(server, handle)
    assert refusal(recall, server, unused["handle"]).code == ErrorCode.NOT_FOUND
    assert not on_disk(store, "unused-0") and not on_disk(store, "idle-1")
    server.call("ctxsieve/session/forget", session="live")
    assert not on_disk(store, "Compiling")


def test_retention_runs_by_itself_once_a_day(start, service, monkeypatch):
    def names():
        return {summary.name for summary in service.ledger.sessions()}

    server = start()
    for name in "abc":
        bundle(server, name, 1)
    server.kill()
    age(service, 31, "a")
    age(service, 29.5, "b")
    retention.collect_if_due(service.store, service.workspace.settings().retention.days)
    assert names() == {"b", "c"}
    age(service, 31, "b")
    retention.collect_if_due(service.store, service.workspace.settings().retention.days)
    assert names() == {"b", "c"}
    tomorrow = time.time() + DAY + 1
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    retention.collect_if_due(service.store, service.workspace.settings().retention.days)
    assert names() == {"c"}


def test_past_the_limit_only_new_sessions_are_refused(start, service):
    server = start()
    bundle(server, "first", 1)
    summary = service.store.get(service.keys.session("first").summary)
    with service.store.transaction():
        for number in range(repository.MOST_SESSIONS - 2):
            service.store.put(service.keys.session(f"s{number}").summary, summary | {"head": ""})
    bundle(server, "last", 1)
    error = refusal(bundle, server, "one more", 1)
    assert error.code == ErrorCode.LIMIT_PASSED and "ctxsieve gc" in error.message
    bundle(server, "first", 2)
    server.call("ctxsieve/session/forget", session="last")
    bundle(server, "one more", 1)


def test_lock_files_do_not_pile_up(service, store):
    for number in range(1000):
        with locked(service.store, service.keys.session(f"s{number}")):
            pass
    assert len(list((store / "locks").iterdir())) <= 257
