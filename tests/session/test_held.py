import random

import pytest

from ctxsieve.session import held
from ctxsieve.session.held import HeldSessions
from ctxsieve.session.repository import Sessions
from tests.inprocess import InProcess
from tests.runs import bundle, read, shell, source, user


def misses(sessions, names, tokens=1000):
    count = 0
    for name in names:
        count += sessions.take(name) is None
        sessions.put(name, name, tokens)
    return count


def kept(sessions, names):
    return [name for name in names if sessions.take(name) is not None]


@pytest.mark.parametrize("agents", [30, 40, 200])
def test_agents_that_take_turns_all_stay(agents):
    sessions = HeldSessions()
    misses(sessions, [*range(agents)] * 2)
    assert misses(sessions, [*range(agents)] * 3) == 0


def test_where_not_all_fit_only_the_excess_is_loaded_again():
    sessions, tokens = HeldSessions(), held.MOST_TOKENS // 36
    misses(sessions, [*range(40)] * 3, tokens)
    assert misses(sessions, range(40), tokens) <= 5


def test_sessions_that_have_ended_make_way_and_their_places_are_given_up():
    sessions = HeldSessions()
    misses(sessions, [*range(60)] * 2)
    assert misses(sessions, ["a", "b"] * 500) == 2
    assert len(kept(sessions, [*range(60), "a", "b"])) == held.USUAL_SESSIONS


def test_memory_is_bounded_whatever_the_order():
    chance, sessions = random.Random(0), HeldSessions()
    sizes = [chance.choice([1, 1, 5000, 300_000]) for _ in range(700)]
    for name in chance.choices(range(700), k=5000):
        misses(sessions, [name], sizes[name])
    names = kept(sessions, range(700))
    assert len(names) <= held.MOST_SESSIONS and sum(sizes[n] for n in names) <= held.MOST_TOKENS


@pytest.fixture
def loads(monkeypatch):
    counted, load = [], Sessions.load
    monkeypatch.setattr(Sessions, "load", lambda *a, **k: counted.append(1) or load(*a, **k))
    return counted


def test_processes_that_take_turns_send_what_one_would_and_load_only_once(workspace, loads):
    one, *two = (InProcess(workspace) for _ in range(3))
    run, rewrites = [user("Tidy up.")], 0
    folding = {"history": "rewrite", "budget": 5000}
    for n in range(16):
        if n % 7 == 6:
            del run[-4:]  # a rewind
        run += shell(f"job{n}", f"./job {n}", source(f"job{n}", 60))
        sent, report = bundle(two[n % 2], run, "shared", **folding)
        assert sent == bundle(one, run, "alone", **folding)[0]
        rewrites += report["rewritten"]
    assert rewrites and len(loads) == 3


def test_what_another_process_redacted_again_is_loaded_anew(workspace):
    first, second = InProcess(workspace), InProcess(workspace)
    run = [user("The code word is okapi-lantern-47."), *read("a", source("a"))]
    assert "okapi" in str(bundle(first, run)[0])
    second.service.guard.give({"CODE_WORD": "okapi-lantern-47"})  # which only it knows
    assert "okapi" not in str(bundle(second, run + read("b", source("b")))[0])
    assert "okapi" not in str(bundle(first, run + read("c", source("c")))[0])
