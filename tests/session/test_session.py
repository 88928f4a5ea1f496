import json
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxsieve.errors import InputError, NotFoundError
from tests import fakes, runs
from tests.inprocess import InProcess
from tests.support import on_disk, sidecar

FORMAT = "openai-chat"
TASK = [{"role": "user", "content": "Make the importer accept semicolons"}]
LOG = "\n".join(
    "cache shard quokka was rebuilt" if n == 2500 else f"INFO loaded row {n}"
    for n in range(1, 5001)
)


def step(name, result, tool="Bash", **arguments):
    return runs.step(name, tool, arguments, result)


EDIT = step("edit", "ok", "Edit", file_path="importer.py")
BUILD = step("build", "Exit code 2\nimporter.py:3: error: no such name", command="make")
LOAD = step("load", LOG, command="./load.sh")


@pytest.fixture
def server(workspace):
    return InProcess(workspace)


def session(server, method, name="s", **params):
    return server.call(f"ctxsieve/session/{method}", session=name, **params)


def append(server, index, messages, name="s"):
    return session(server, "append", name, format=FORMAT, index=index, messages=messages)


def bundle(server, messages, name="s", **params):
    request = {"model": "gpt-4o", "messages": messages}
    return server.call(
        "ctxsieve/context/bundle", session=name, format=FORMAT, request=request, **params
    )["request"]["messages"]


def test_appending_gives_what_a_bundle_gives(server):
    token = fakes.fake_secret()
    steps = [TASK, step("env", f"using {token}", command="./whoami"), LOAD, BUILD]
    sent = []
    for messages in steps:
        result = append(server, len(sent), messages)
        sent += result["messages"]
        assert result["length"] == len(sent)
    assert token not in json.dumps(sent)
    assert len(sent[4]["content"]) < len(LOG) / 10
    whole = [message for messages in steps for message in messages]
    assert bundle(server, whole, history="frozen") == sent


def test_a_retry_is_harmless_after_later_appends_and_a_restart(workspace):
    with sidecar(workspace) as server:
        append(server, 0, TASK)
        first = append(server, 1, LOAD)
        assert append(server, 1, LOAD) == first
        append(server, 3, EDIT)
    with sidecar(workspace) as server:
        assert append(server, 1, LOAD) == first
        assert session(server, "delta")["length"] == 5
        assert append(server, 3, EDIT + BUILD)["length"] == 7
        assert len(session(server, "delta")["steps"]) == 3


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 4)), max_size=6))
def test_any_overlapping_appends_add_up_to_the_same_history(server, attempts):
    messages, name, held = TASK + EDIT + BUILD + step("ls", "a.py", command="ls"), uuid4().hex, 0
    for start, count in [*attempts, (7, 7)]:
        start = min(start, held)
        batch = messages[start : start + count]
        assert append(server, start, batch, name)["messages"] == batch
        held = max(held, start + len(batch))
        assert session(server, "delta", name)["length"] == held
    assert len(session(server, "delta", name)["steps"]) == 3


def test_a_gap_or_a_conflict_is_refused_and_changes_nothing(server):
    state = append(server, 0, TASK + EDIT)["state"]
    for index, messages, cause in [
        (4, BUILD, "gap: the session's length is 3"),
        (1, EDIT[:1] + BUILD, "another message at index 2"),
        (3, [*BUILD, {"content": "no role"}], r"messages\[2\]"),
    ]:
        with pytest.raises(InputError, match=cause):
            append(server, index, messages)
    assert session(server, "delta")["state"] == state


def test_an_append_keeps_signed_reasoning_and_unknown_fields(server):
    thinking = {"type": "thinking", "thinking": "hm", "signature": "c2ln"}
    messages = [*TASK, {"role": "assistant", "content": [thinking, {"type": "new", "x": 1}]}]
    for _ in range(2):
        result = session(server, "append", format="anthropic", index=0, messages=messages)
        assert result["messages"] == messages


def test_a_delta_holds_only_what_is_new(workspace, server):
    edit = step("edit", "ok", "Edit", file_path=str(workspace / "importer.py"))
    state = append(server, 0, TASK + LOAD + edit[:1])["state"]
    latest = append(server, 4, edit[1:] + BUILD)["state"]
    delta = session(server, "delta", since=state)
    assert [(step["action"], step["exitCode"]) for step in delta["steps"]] == [
        ("edit importer.py", None),
        ("make", 2),
    ]
    assert (delta["files"], delta["exitCode"], delta["reset"]) == (["importer.py"], 2, False)
    assert delta["state"] == latest
    assert session(server, "delta", since=latest)["steps"] == []


def test_a_state_from_another_branch_resets_the_delta(server):
    shared = append(server, 0, TASK + EDIT)["state"]
    left_behind = append(server, 3, BUILD)["state"]
    session(server, "delta")
    bundle(server, TASK + EDIT + LOAD)
    delta = session(server, "delta", since=left_behind)
    assert delta["reset"]
    assert [step["action"] for step in delta["steps"]] == ["edit importer.py", "./load.sh"]
    assert len(session(server, "delta", since=shared)["steps"]) == 1
    bundle(server, TASK)
    assert session(server, "delta")["length"] == 1


def test_the_list_follows_another_process(workspace, server):
    with sidecar(workspace) as other:
        bundle(other, TASK + EDIT, "old")
        bundle(other, TASK + EDIT)
        assert "failure" not in server.call("ctxsieve/session/list")["sessions"][0]["line"]
        bundle(other, TASK + EDIT + BUILD)
    newest, older = server.call("ctxsieve/session/list")["sessions"]
    assert (newest["session"], newest["model"], older["session"]) == ("s", "gpt-4o", "old")
    assert newest["totals"]["requests"] == 2
    assert "1 file changed · 1 failure open" in newest["line"]
    assert newest["line"] == session(server, "status")["line"]


def test_conclusions_are_redacted_and_can_be_retracted(server, home):
    token = fakes.fake_secret()
    append(server, 0, TASK)
    for _ in range(2):
        result = session(server, "annotate", conclusions=["It is the BOM", f"CI uses {token}"])
    assert len(result["conclusions"]) == 2
    assert "It is the BOM" in session(server, "status")["note"]
    assert token.encode() not in on_disk(home)
    session(server, "annotate", retract=["It is the BOM"])
    assert "BOM" not in session(server, "status")["note"]


def test_a_pinned_message_is_not_folded(server):
    steps = [step(f"c{n}", f"part {n}: " + f"word{n} " * 200, command=f"./r{n}") for n in range(30)]
    messages = TASK + [message for pair in steps for message in pair]
    for name in ("pinned", "free"):
        append(server, 0, TASK, name)
    assert session(server, "annotate", "pinned", pin=[4, 6], unpin=[8])["pinned"] == [4, 6]
    assert session(server, "annotate", "pinned", unpin=[6])["pinned"] == [4]
    assert messages[4] in bundle(server, messages, "pinned", budget=3000)
    assert messages[4] not in bundle(server, messages, "free", budget=3000)


def test_search_finds_what_was_cut_and_its_handle_recalls_it(server):
    lines = [f"INFO loaded row {n} from shard s{n}x" for n in range(1, 5001)]
    sent = bundle(server, TASK + step("load", "\n".join(lines), command="./load.sh") + BUILD)
    assert "s2500x" not in json.dumps(sent)
    hit = session(server, "search", query='"s2500x" AND (')["hits"][0]
    assert (hit["message"], hit["source"]) == (2, "./load.sh")
    assert hit["start"] <= 2500 <= hit["end"]
    where = {key: hit[key] for key in ("handle", "start", "end")}
    recalled = server.call("ctxsieve/context/recall", **where)["text"]
    assert recalled.rstrip("\n") == hit["text"] == "\n".join(lines[hit["start"] - 1 : hit["end"]])


def test_search_without_a_session_covers_recent_ones_but_not_its_own_calls(server):
    bundle(server, TASK + LOAD, "earlier")
    bundle(server, TASK + step("q", "quokka", "mcp__ctxsieve__search", query="quokka"))
    hits = server.call("ctxsieve/session/search", query="quokka")["hits"]
    assert [hit["session"] for hit in hits] == ["earlier"]
    assert session(server, "search", query="quokka")["hits"] == []


def test_what_becomes_private_leaves_search_and_status(workspace, server):
    line = "plan.md:1: error: the launch of project quokka is set for the ninth of May"
    (workspace / "plan.md").write_text(line)
    read = step("read", line, "Read", file_path="plan.md")
    append(server, 0, TASK + read + step("run", f"Exit code 1\n{line}", command="make"))
    assert session(server, "search", query="quokka")["hits"]
    assert "quokka" in session(server, "status")["note"]
    server.call("ctxsieve/privacy/register", paths=["plan.md"])
    assert session(server, "search", query="quokka")["hits"] == []
    assert "quokka" not in json.dumps([session(server, "status"), session(server, "delta")])
    assert append(server, 5, EDIT)["stale"]


def test_forgetting_removes_the_text_from_disk(server, home):
    bundle(server, TASK + LOAD)
    bundle(server, TASK, "other")
    session(server, "annotate", conclusions=["the quokka did it"])
    handle = session(server, "search", query="quokka")["hits"][0]["handle"]
    assert b"quokka" in on_disk(home)
    session(server, "forget")
    assert b"quokka" not in on_disk(home)
    assert [s["session"] for s in server.call("ctxsieve/session/list")["sessions"]] == ["other"]
    with pytest.raises(NotFoundError):
        server.call("ctxsieve/context/recall", handle=handle)
    for method in ("status", "delta", "annotate", "forget"):
        with pytest.raises(NotFoundError):
            session(server, method)


def test_a_name_that_holds_a_secret_works_as_it_is_listed(server):
    token = fakes.fake_secret()
    bundle(server, TASK, f"job {token}")
    (listed,) = server.call("ctxsieve/session/list")["sessions"]
    assert token not in listed["session"]
    assert "semicolons" in session(server, "status", listed["session"])["note"]
    session(server, "forget", listed["session"])
    assert server.call("ctxsieve/session/list")["sessions"] == []
