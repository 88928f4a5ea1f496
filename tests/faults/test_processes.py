"""Servers that die, crowd one store, or lose their client."""

import json
import os
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.faults.agent import SECRET, bundle, handles, on_disk, params, recall, sent, sql
from tests.support import framed

BUNDLE = "ctxsieve/context/bundle"


def ledger(server, session):
    entries = server.call("ctxsieve/ledger/list", session=session, limit=10_000)["entries"]
    return [entry["sequence"] for entry in entries]


def kill_while_writing(server, store, writes):
    """Watches the log, and strikes just as it has been written to for the last of `writes`."""
    log, deadline = store / "1" / "cache.db-wal", time.monotonic() + 0.1
    seen = log.stat().st_mtime_ns, log.stat().st_size
    while writes and time.monotonic() < deadline:
        status = log.stat()
        writes -= (now := (status.st_mtime_ns, status.st_size)) != seen
        seen = now
        os.sched_yield()
    server.kill()


def test_kill_9_loses_nothing_that_was_acknowledged(start, store):
    chance, acknowledged, unanswered = random.Random(0), defaultdict(list), 0
    for number in range(101):
        server = start()
        # Each server first checks what the one before it had acknowledged.
        for session in {f"s{max(number - 1, 0) // 5}", f"s{number // 5}"}:
            results = acknowledged[session]
            steps = len(sent(results[-1])) // 2 if results else 0
            if results:
                last = results[-1]
                numbers = ledger(server, session)
                assert numbers == list(range(1, len(numbers) + 1))
                assert len(numbers) >= last["report"]["sequence"]
                assert "unit 75 of 150" in recall(server, handles(last)[-1])
            # Without recall, anything that had to be made again would come out differently.
            again = bundle(server, session, steps, history="frozen", recall=False)
            assert not results or sent(again) == sent(results[-1])
            results.append(bundle(server, session, steps + 1, history="frozen"))
            assert sent(results[-1])[: len(sent(again))] == sent(again)
        session = f"s{number // 5}"
        steps = len(sent(acknowledged[session][-1])) // 2
        waiting = [
            server.request(BUNDLE, **params(session, steps + more, history="frozen"))
            for more in (1, 2, 3)
        ]
        kill_while_writing(server, store, chance.randint(1, 4))
        unanswered += len(waiting)
        with suppress(AssertionError):  # the output ends
            for request in waiting:
                acknowledged[session].append(server.result(request))
                unanswered -= 1
    assert unanswered, "no kill came in time"
    assert sql(store, "PRAGMA integrity_check") == [("ok",)]
    assert not (store / "2").exists() and not on_disk(store, SECRET)


def in_parallel(servers, work):
    with ThreadPoolExecutor(len(servers)) as threads:
        return list(threads.map(work, servers, range(len(servers))))


def test_eight_processes_create_one_store_and_share_it(start, store):
    servers = [start() for _ in range(8)]
    results = in_parallel(servers, lambda s, n: [bundle(s, f"s{n}", i) for i in range(1, 7)][-1])
    assert len({result["report"]["findings"][0]["placeholder"] for result in results}) == 1
    for number, result in enumerate(results):
        other = servers[number - 1]
        assert ledger(other, f"s{number}") == [1, 2, 3, 4, 5, 6]
        assert f"s{number}-0 unit 75" in recall(other, handles(result)[0])
    assert sorted(path.name for path in store.iterdir()) == ["1", "format.json", "locks"]


def test_eight_processes_agree_on_one_session(start):
    servers = [start() for _ in range(8)]

    def work(server, number):  # whoever comes first decides, with or without recall
        return [bundle(server, "s", i, history="frozen", recall=number < 4) for i in range(1, 6)]

    results = [result for each in in_parallel(servers, work) for result in each]
    assert sorted(result["report"]["sequence"] for result in results) == list(range(1, 41))
    longest = max(map(sent, results), key=len)
    assert all(sent(result) == longest[: len(sent(result))] for result in results)


@pytest.mark.parametrize("share", [0.5, 1], ids=["while sending", "while waiting"])
def test_a_client_vanishes(start, store, share):
    server = start()
    first = bundle(server, "s", 1, history="frozen")
    request = {"jsonrpc": "2.0", "id": 9, "method": BUNDLE, "params": params("s", 40)}
    data = framed(json.dumps(request).encode())
    server.write(data[: int(len(data) * share)])
    server.process.stdin.close()
    server.wait()
    assert server.stderr == ""
    assert sent(bundle(start(), "s", 2, history="frozen"))[:3] == sent(first)
    assert not on_disk(store, SECRET)
