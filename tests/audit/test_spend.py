import json
import os
import sqlite3
from contextlib import closing

import pytest
import zstandard

from ctxsieve.agents.discovery import discover
from ctxsieve.agents.sources import from_paths
from ctxsieve.cli.commands.audit import audit_logs
from ctxsieve.errors import InputError
from ctxsieve.service import Service
from tests.logs import NOON, ClaudeLog, codex, codex_log, codex_total, jsonl

NOTHING = {"cache_creation_input_tokens": 0, "output_tokens": 0}


def report(*paths, **options):
    return audit_logs(Service().workspace, from_paths(paths), **options).report


def test_a_million_one_hour_writes_cost_twice_the_base_price(workspace):
    log, hour = ClaudeLog(), {"ephemeral_1h_input_tokens": 100_000}
    for _ in range(10):
        log.user("go").reply("ok", **NOTHING, cache_read_input_tokens=0, cache_creation=hour)
    total = report(log.save(workspace / "a.jsonl")).total
    assert (total.cost, total.estimated) == (pytest.approx(6), False)


def test_spend_by_day_and_model_with_an_unpriced_one(workspace):
    log = ClaudeLog().user("go").reply("ok", **NOTHING, input_tokens=1000).idle(86_400)
    log.model = "home-made"
    found = report(log.user("on").reply("ok").save(workspace / "a.jsonl"))
    assert [(m.name, m.cost) for m in found.models] == [
        ("claude-sonnet-4-5", 0.003),
        ("home-made", None),
    ]
    assert [day.requests for day in found.days] == [1, 1]
    assert (found.total.cost, found.total.unpriced) == (0.003, 1)


def test_a_resumed_session_does_not_pay_for_the_lines_it_copied(workspace):
    first = ClaudeLog("old").user("go").reply("one")
    os.utime(first.save(workspace / "z.jsonl"), (1, 1))
    first.session, first.common["sessionId"] = "new", "new"
    first.user("on").reply("two").save(workspace / "a.jsonl")
    found = report(workspace)
    assert [(s.session, s.requests) for s in found.sessions] == [("old", 1), ("new", 1)]
    assert found.analysis.requests == 2
    assert found.analysis.cost == pytest.approx(found.total.cost)


def test_a_codex_fork_does_not_pay_for_its_parent(workspace):
    (workspace / "a.jsonl").write_text(jsonl(codex_log("parent")))
    (workspace / "b.jsonl").write_text(jsonl(codex_log("unrelated")))
    fork = [codex("session_meta", id="fork", forked_from_id="parent"), *codex_log("parent")]
    (workspace / "c.jsonl").write_text(jsonl([*fork, codex_total((2500, 900, 71), (300, 0, 1))]))
    spent = {s.session: s.usage.input_tokens for s in report(workspace).sessions}
    assert spent == {"parent": 1300, "unrelated": 1300, "fork": 300}


def test_messages_without_usage_are_estimated(workspace):
    messages = [{"role": "user", "content": "word " * 500}, {"role": "assistant", "content": "ok"}]
    (workspace / "a.json").write_text(json.dumps(messages * 2))
    total = report(workspace / "a.json").total
    assert (total.requests, total.estimated, total.cost) == (2, True, None)
    assert 400 < total.usage.cache_read_tokens < 650


def test_bad_files_are_named_and_stop_nothing(workspace):
    ClaudeLog().user("go").reply("ok").save(workspace / "good.jsonl")
    (workspace / "opencode.db").write_text("no database")
    (workspace / "x.jsonl.zst").write_text("not packed")
    (workspace / "package.json").write_text("{}")
    found = report(workspace, workspace / "gone.jsonl")
    assert found.total.requests == 1
    names = {"opencode.db", "x.jsonl.zst", "package.json", "gone.jsonl"}
    assert {skipped.file for skipped in found.skipped} == names
    with pytest.raises(InputError, match=r"gone\.jsonl: cannot be read"):
        report(workspace / "gone.jsonl")


def test_only_the_newest_conversation_is_analysed_but_all_usage_is_counted(workspace):
    for number in range(3):
        log = ClaudeLog(f"s{number}", time=NOON + number).user("go")
        log.bash("ls", "x" * 400).bash("ls", "y" * 400).reply("ok").save(
            workspace / f"{number}.jsonl"
        )
    found = report(workspace, room=11_000)
    assert [session.analysed for session in found.sessions] == ["none", "part", "all"]
    assert (found.total.requests, found.analysis.requests) == (9, 4)


def opencode_database(path, sessions):
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE session (id, parent_id, directory, time_created);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
        )
        for time, (id, parent, folder) in enumerate(sessions, 1):
            info = {"role": "assistant", "time": {"created": time}, "tokens": {"input": 10}}
            part = {"type": "text", "text": "Hello."}
            database.execute(
                "INSERT INTO session VALUES (?,?,?,?)", (id, parent, str(folder), time)
            )
            database.execute(
                "INSERT INTO message VALUES (?,?,?,?)", (id, id, time, json.dumps(info))
            )
            database.execute("INSERT INTO part VALUES (?,?,?,?)", (id, id, id, json.dumps(part)))


def test_discovery_finds_this_workspace_and_no_other(workspace, home, monkeypatch):
    other, projects = f"{workspace}-2", home / ".claude/projects"
    ClaudeLog("here", workspace).user("go").reply("ok").save(projects / "p/here.jsonl")
    side = ClaudeLog("side", workspace / "src", sessionId="here", isSidechain=True, agentId="a")
    side.user("go").reply("ok").save(projects / "p/here/subagents/agent-a.jsonl")
    ClaudeLog("elsewhere", other).user("go").reply("ok").save(projects / "p-2/elsewhere.jsonl")
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    (day := home / "moved/sessions/2026/03/02").mkdir(parents=True)
    packed = zstandard.compress(jsonl(codex_log("packed", workspace)).encode())
    (day / "rollout-1.jsonl.zst").write_bytes(packed)
    (day / "rollout-2.jsonl").write_text(jsonl(codex_log("elsewhere", other)))
    database = home / ".local/share/opencode/opencode.db"
    opencode_database(
        database, [("oc", None, workspace), ("child", "oc", workspace), ("no", None, other)]
    )
    before = database.read_bytes()
    service = Service()
    found = audit_logs(
        service.workspace, discover(service.workspace.roots, service.workspace.environ)
    ).report
    assert {s.session: s.requests for s in found.sessions} == {"here": 2, "packed": 2, "oc": 2}
    assert not found.skipped
    assert (list(database.parent.iterdir()), database.read_bytes()) == ([database], before)
