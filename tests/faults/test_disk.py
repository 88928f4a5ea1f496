"""A disk that is full or read-only, and what the store leaves on it."""

import json
import resource
import shutil
import stat

import pytest

from ctxsieve_protocol import ErrorCode
from tests.faults.agent import SECRET, bundle, files_in, handles, on_disk, recall, refusal, sent


def leave_room(server, size):
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def set_modes(store, folders, files):
    for path in [store, *store.rglob("*")]:
        path.chmod(folders if path.is_dir() else files)


def is_refused(server, store, steps):
    error = refusal(bundle, server, "s", steps)
    return error.code == ErrorCode.STORE_FAILED and str(store) in error.message


@pytest.mark.parametrize("room", [0, 1500, 20_000])
def test_a_full_disk_refuses_and_then_recovers(start, store, room):
    server = start()
    first = bundle(server, "s", 2)
    leave_room(server, (store / "1" / "cache.db-wal").stat().st_size + room)
    assert is_refused(server, store, 12) and is_refused(server, store, 12)
    assert "unit 75" in recall(server, handles(first)[0])
    assert bundle(start(), "other", 1)  # the failed write holds no lock
    leave_room(server, resource.RLIM_INFINITY)
    later = bundle(server, "s", 3)
    assert later["report"]["sequence"] == 2 and sent(later)[:5] == sent(first)
    assert sent(bundle(start(), "s", 3, recall=False)) == sent(later)
    assert not (store / "2").exists() and not on_disk(store, SECRET)


@pytest.mark.parametrize("room", [0, 50, 1000, 10_000, 40_000])
def test_a_disk_that_fills_while_the_store_is_made(start, store, room):
    server = start()
    leave_room(server, room)
    assert is_refused(server, store, 1)
    leave_room(server, resource.RLIM_INFINITY)
    assert bundle(server, "s", 1)["report"]["sequence"] == 1
    assert not (store / "2").exists()


@pytest.mark.parametrize("restart", [False, True])
def test_a_read_only_store_refuses_and_then_recovers(start, store, restart):
    server = start()
    first = bundle(server, "s", 1)
    if restart:
        server.kill()
        server = start()
    set_modes(store, 0o500, 0o400)
    assert is_refused(server, store, 2)
    set_modes(store, 0o700, 0o600)
    assert sent(bundle(server, "s", 2))[:3] == sent(first)
    assert not (store / "2").exists()


def test_a_database_that_was_read_only_when_it_was_opened(start, store):
    bundle(first := start(), "s", 1)
    first.kill()
    set_modes(store / "1", 0o500, 0o400)
    server = start()
    assert is_refused(server, store, 2)
    set_modes(store, 0o700, 0o600)
    assert bundle(server, "s", 2)["report"]["sequence"] == 2


def test_everything_is_for_the_owner_only(start, store):
    server = start()  # with a umask of 0
    bundle(server, "s", 1)
    (store / "1" / "cache.db").unlink()
    bundle(server, "s", 1)
    paths = [store.parent, *store.parent.rglob("*")]
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in paths}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_a_newer_store_is_refused_and_left_untouched(start, store):
    bundle(first := start(), "s", 1)
    first.kill()
    (store / "format.json").write_text(json.dumps({"version": 2}))
    shutil.rmtree(store / "locks")
    before = files_in(store)
    error = refusal(bundle, start(), "s", 1)
    assert error.code == ErrorCode.STORE_FAILED and "from a newer ctxsieve" in error.message
    assert files_in(store) == before and not (store / "locks").exists()


def test_a_dollar_sign_in_the_folder_is_not_a_variable(start, home, monkeypatch):
    monkeypatch.setenv("CTXSIEVE_HOME", str(home / "$PRICE"))
    monkeypatch.setenv("PRICE", "expanded")
    bundle(start(), "s", 1)
    assert on_disk(home / "$PRICE", "Build s.") and not (home / "expanded").exists()


def test_a_store_that_is_deleted_under_a_server(start, store):
    server = start()
    first = bundle(server, "s", 1)
    shutil.rmtree(store)
    assert sent(bundle(server, "s", 1)) == sent(first)
    assert bundle(start(), "s", 1)["report"]["sequence"] == 2

    shutil.rmtree(store)
    bundle(start(), "s", 1)  # with a key of its own
    assert "start ctxsieve again" in refusal(bundle, server, "s", 1).message
