"""A damaged store is set aside and reported, and the request that met it is still served."""

import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from ctxsieve_protocol import ErrorCode
from tests.fakes import noise
from tests.faults.agent import bundle, handles, on_disk, recall, refusal, sent, sql
from tests.support import run_cli

AN_ENTRY = "(SELECT min(rowid) FROM Cache WHERE key LIKE '%/entry/%')"


def overwrite(store, offset, data):
    sql(store, "PRAGMA wal_checkpoint(TRUNCATE)")
    with (store / "1" / "cache.db").open("r+b") as file:
        file.seek(offset)
        file.write(data)


def header(store):
    overwrite(store, 0, b"not a database")


def pages(store):
    ((size,),) = sql(store, "PRAGMA page_size")
    ((root,),) = sql(store, "SELECT rootpage FROM sqlite_master WHERE name = 'Cache'")
    overwrite(store, (root - 1) * size, b"\xff" * size)


def one_letter(store):
    sql(store, "PRAGMA wal_checkpoint(TRUNCATE)")
    overwrite(store, (store / "1" / "cache.db").read_bytes().index(b"Build s."), b"G")


def missing_link(store):
    sql(store, f"DELETE FROM Cache WHERE rowid = {AN_ENTRY}")


def settings(store):
    sql(store, "INSERT INTO Settings VALUES ('disk_garbled', 1)")


def assert_reported(server, store):
    alert = server.wait_for("ctxsieve/session/alert", lambda a: a["code"] == "store-damaged")
    assert str(store / "1") in alert["message"]
    assert on_disk(store / "1", "Compiling s-0") and not (store / "3").exists()


@pytest.mark.parametrize("damage", [header, pages, one_letter, missing_link, settings])
def test_damage_that_a_new_server_meets(start, store, damage):
    first = bundle(earlier := start(), "s", 2)
    earlier.kill()
    damage(store)
    later = bundle(server := start(), "s", 3)
    assert later["report"]["sequence"] == 1
    assert sent(later)[:5] == sent(
        first
    )  # the key is the same, and so are placeholders and handles
    assert "unit 75" in recall(server, handles(first)[0])
    assert_reported(server, store)


def test_damage_in_the_middle_of_a_request_keeps_what_only_memory_knows(start, store):
    server, value = start(), noise(14)
    server.call("ctxsieve/privacy/register", values={"BUILD_ID": value})
    masked = server.call("ctxsieve/text/redact", text=value)["text"]
    bundle(server, "s", 2)
    pages(store)
    bundle(server, "s", 3)
    assert_reported(server, store)
    assert server.call("ctxsieve/text/redact", text=value)["text"] == masked != value
    assert server.call("ctxsieve/text/restore", text=masked)["text"] == value


def test_every_process_moves_on_to_the_same_new_store(start, store):
    servers = [start() for _ in range(8)]
    for server in servers:
        bundle(server, "s", 2)
    one_letter(store)
    servers[0] = start()  # the others hold the session in memory, and never read the damage
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda server: bundle(server, "s", 3), servers))
    for server in servers:
        assert sent(bundle(server, "s", 3)) == sent(results[0])
        assert_reported(server, store)
    assert sent(bundle(start(), "s", 3, recall=False)) == sent(results[0])


def test_memory_is_rescued(start, store):
    server = start()
    server.call("ctxsieve/memory/put", name="dates", kind="constraint", text="Dates are in UTC.")
    bundle(server, "s", 1)
    missing_link(store)
    bundle(start(), "s", 1)
    entries = server.call("ctxsieve/memory/list")["entries"]
    assert [entry["text"] for entry in entries] == ["Dates are in UTC."]
    assert_reported(server, store)


def test_a_damaged_key_is_set_aside_with_its_records(start, store):
    bundle(earlier := start(), "s", 1)
    earlier.kill()
    (store / "format.json").write_bytes(b"\0" * 20)
    server = start()
    assert bundle(server, "s", 1)["report"]["sequence"] == 1
    assert_reported(server, store)
    assert (store / "1" / "format.json").read_bytes() == b"\0" * 20


def test_a_pickled_row_is_never_loaded_and_a_named_file_never_removed(start, store, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "loaded"), "w")

    bundle(server := start(), "s", 1)
    (bystander := tmp_path / "bystander").touch()
    sql(store, "UPDATE Cache SET filename = ?", str(bystander))
    bundle(server, "s", 2)
    sql(
        store,
        f"UPDATE Cache SET mode = 4, value = ? WHERE rowid = {AN_ENTRY}",
        pickle.dumps(Touch()),
    )
    bundle(server := start(), "s", 2)
    assert_reported(server, store)
    assert bystander.exists() and not (tmp_path / "loaded").exists()


def test_doctor_finds_damage_and_goes_on_naming_it(start, store):
    bundle(start(), "s", 1)
    one_letter(store)
    checks = json.loads(run_cli("doctor", "--json").stdout)["checks"]
    notes = [c["detail"] for c in checks if (c["name"], c["status"]) == ("store", "note")]
    assert len(notes) == 1 and f"{store / '1'} was damaged" in notes[0]


@pytest.mark.parametrize("seed", range(12))
def test_random_damage_never_changes_what_is_sent(start, store, seed):
    first = bundle(earlier := start(), "s", 3)
    earlier.kill()
    sql(store, "PRAGMA wal_checkpoint(TRUNCATE)")
    chance, file = random.Random(seed), store / "1" / "cache.db"
    data = bytearray(file.read_bytes())
    for _ in range(4 ** (seed % 4 + 1)):
        data[chance.randrange(len(data))] = chance.randrange(256)
    file.write_bytes(data)
    assert sent(bundle(start(), "s", 4))[:7] == sent(first)


def test_appending_after_damage_asks_for_the_history(start, store):
    bundle(start(), "s", 1)
    missing_link(store)
    more = {"format": "openai-chat", "index": 3, "messages": [{"role": "user", "content": "Go on"}]}
    error = refusal(start().call, "ctxsieve/session/append", session="s", **more)
    assert error.code == ErrorCode.NOT_FOUND
