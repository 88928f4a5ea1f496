"""What an editor's sessions view and session page are told."""

import json
import time
import uuid

import pytest

from ctxsieve.errors import NotFoundError, PausedError
from ctxsieve.service import Service
from tests.fakes import fake_secret
from tests.inprocess import InProcess
from tests.runs import shell, user

LOG = "".join(f"step {n} of the build finished\n" for n in range(900))
PLAN = "The launch of the heron project moves to the ninth of March.\n"
CLAUDE = f"claude-{uuid.UUID(int=7)}"


@pytest.fixture
def editor(workspace):
    return InProcess(workspace)


def send(sidecar, session, messages, **params):
    request = {"model": "gpt-5", "messages": messages}
    params |= {"session": session, "format": "openai-chat", "request": request}
    return sidecar.call("ctxsieve/context/bundle", **params)["report"]


def listed(editor, **params):
    return editor.call("ctxsieve/editor/sessions", **params)["sessions"]


@pytest.mark.parametrize(
    ("name", "said", "title"),
    [
        (CLAUDE, ["Fix the\ntax rounding"], "Claude Code: Fix the tax rounding"),
        (CLAUDE, ["hi", "Rename the cart module"], "Claude Code: Rename the cart module"),
        (CLAUDE, ["<system-reminder>Be brief</system-reminder>"], "Claude Code"),
        ("nightly", ["Update the lock file", "Now the docs too"], "nightly: Update the lock file"),
        ("proxy-0a1b2c3d4e5f", ["Go"], "gpt-5: Go"),
    ],
)
def test_a_session_is_named_by_its_agent_and_first_goal(editor, name, said, title):
    for count in range(len(said)):
        send(editor, name, [user(text) for text in said[: count + 1]])
    assert [it["title"] for it in listed(editor)] == [title]


def test_traffic_and_compaction_change_neither_order_nor_name(editor):
    for name in "abc":
        send(editor, name, [user(f"Look after part {name}")])
    before = [it["title"] for it in listed(editor)]
    send(editor, "a", [user("This session is being continued from another"), user("Carry on now")])
    assert [it["title"] for it in listed(editor)] == before
    few = editor.call("ctxsieve/editor/sessions", limit=2)
    assert ([it["session"] for it in few["sessions"]], few["omitted"]) == (["c", "a"], 1)


def test_side_agents_count_towards_their_lead(editor):
    send(editor, CLAUDE, [user("Audit the harbour")])
    send(editor, f"{CLAUDE}/1", [user("Count the lighthouses")], parent=CLAUDE)
    [lead] = listed(editor)
    assert lead["sideAgents"] == {f"{CLAUDE}/1": "Side agent: Count the lighthouses"}
    requests = editor.call("ctxsieve/editor/timeline", session=CLAUDE)["requests"]
    assert [it["session"] for it in requests] == [CLAUDE, f"{CLAUDE}/1"]
    assert lead["totals"]["spent"] == pytest.approx(sum(it["dollars"] for it in requests))


def test_a_spend_alert_counts_side_agents_as_the_page_does(editor, workspace):
    (workspace / ".ctxsieve.toml").write_text("[alerts]\nspend_limit = 1.5\n")
    for name in (f"{CLAUDE}/1", CLAUDE):
        send(editor, name, [user("Go")], parent=CLAUDE)
        usage = {"inputTokens": 800_000}
        editor.call("ctxsieve/ledger/record", session=name, sequence=1, usage=usage)
    [alert] = editor.call("ctxsieve/editor/alerts")["alerts"]
    assert alert["message"].startswith("This session has spent $2.00")


def test_a_request_has_its_action_its_dollars_and_its_cut_but_no_secret(editor):
    token = fake_secret()
    run = [user("Build it"), *shell("a", f"make KEY={token}", f"{token}\n{LOG}")]
    send(editor, "s", run[:1])
    send(editor, "s", run)
    editor.call("ctxsieve/ledger/record", session="s", sequence=2, usage={"inputTokens": 800_000})
    page = editor.call("ctxsieve/editor/timeline", session="s")
    first, second = page["requests"]
    assert (first["action"], first["estimated"], first["cut"]) == ("“Build it”", True, 0)
    assert second["action"].startswith("make") and second["cut"] > 1000
    assert (second["dollars"], second["estimated"]) == (1, False)
    later = editor.call("ctxsieve/editor/timeline", session="s", since=second["time"])
    assert later["requests"] == [second]

    compared = editor.call("ctxsieve/editor/compare", session="s", sequence=2)
    [cut] = compared["comparisons"]
    assert LOG in cut["whole"] and "step 450 " not in cut["sent"] and not compared["remade"]
    assert cut["sent"] == compared["messages"][-1]["text"]
    assert token not in json.dumps([page, compared])


def test_folded_steps_stand_beside_their_note(editor):
    run = [user("Build it")]
    for n in range(12):
        run += shell(f"c{n}", f"echo {n}", " ".join(f"w{n}x{i}" for i in range(60)))
    report = send(editor, "s", run, budget=900)
    compared = editor.call("ctxsieve/editor/compare", session="s", sequence=1)["comparisons"]
    assert sum(it["tokens"] for it in compared) == sum(cut["tokens"] for cut in report["cuts"]) > 0
    assert "w1x30" in "".join(it["whole"] for it in compared)
    assert "w1x30" not in "".join(it["sent"] for it in compared)


def test_no_alert_is_lost_to_later_ones(editor, workspace):
    send(editor, "s", [user("Go")])
    start = time.time()
    for limit in range(1, 15):
        (workspace / ".ctxsieve.toml").write_text(f"[alerts]\nspend_limit = {limit}\n")
        usage = {"inputTokens": 800_000 * limit + 1}
        editor.call("ctxsieve/ledger/record", session="s", sequence=1, usage=usage)
    alerts = InProcess(workspace).call("ctxsieve/editor/alerts", since=start)["alerts"]
    assert [it["number"] for it in alerts] == list(range(1, 15))
    assert len({it["message"] for it in alerts}) == 14
    assert editor.call("ctxsieve/editor/alerts", since=alerts[2]["time"])["alerts"] == alerts[2:]
    assert len(editor.call("ctxsieve/session/list")["sessions"][0]["alerts"]) == 10


def test_an_alert_points_at_the_request_where_it_began(editor):
    run = [user("Mend the tests"), *shell("a", "ls", "ok")]
    send(editor, "s", run)
    for n in range(6):
        run += shell(f"c{n}", "pytest", "FAILED test_tax.py::test_cents\n=== 1 failed in 2s ===")
        send(editor, "s", run)
    alerts = editor.call("ctxsieve/editor/timeline", session="s")["alerts"]
    assert [(it["code"], it["sequence"]) for it in alerts] == [("repeated-failure", 2)]


def test_every_folder_is_listed_paused_and_told_what_had_left(tmp_path):
    first, repository = tmp_path / "api", tmp_path / "web"
    for folder in (first, repository / ".git", repository / "src"):
        folder.mkdir(parents=True)
    (repository / "src/plan.md").write_text(PLAN)
    agents = [InProcess(first), InProcess(repository)]
    send(agents[0], "s", [user("Speed up the api")])
    send(agents[1], "s", [user("Read the plan"), *shell("a", "cat src/plan.md", PLAN)])
    editor = InProcess(first)
    editor.service = Service([first, repository / "src"])
    assert [it["folder"] for it in listed(editor)] == [str(repository), str(first)]

    there = {"session": "s", "folder": str(repository)}
    editor.call("ctxsieve/session/pause", **there)
    send(agents[0], "s", [user("Speed up the api")])
    with pytest.raises(PausedError):
        send(agents[1], "s", [user("Go on")])
    with pytest.raises(NotFoundError):
        editor.call("ctxsieve/editor/timeline", session="s", folder=str(tmp_path))

    editor.call("ctxsieve/privacy/register", files=[str(repository / "src/plan.md")])
    [alert] = editor.call("ctxsieve/editor/alerts")["alerts"]
    assert (alert["exposure"]["source"], alert["sequence"]) == ("src/plan.md", 1)
    compared = editor.call("ctxsieve/editor/compare", sequence=1, **there)
    assert compared["exposures"] == [alert["exposure"]] and "heron" not in json.dumps(compared)
