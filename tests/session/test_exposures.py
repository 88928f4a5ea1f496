"""The ledger says what left at the time."""

import pytest

from tests.runs import bundle, growing, shell, user
from tests.support import on_disk

PLAN = "The launch of the heron project moves to the ninth of March.\n"
RUN = [
    user("Tidy up."),
    *shell("a", "ls", "ok"),
    *shell("b", "cat plan.md", PLAN),
    *shell("c", "ls", "ok"),
]


@pytest.fixture(autouse=True)
def plan(workspace):
    (workspace / "plan.md").write_text(PLAN)


def shown(server, sequence):
    [session] = server.call("ctxsieve/session/list")["sessions"]
    page = server.call("ctxsieve/ledger/show", session=session["session"], sequence=sequence)
    return "\n".join(message["text"] for message in page["messages"]), page["exposures"]


def test_a_file_that_was_sent_is_named_with_its_requests(server, home):
    last = growing(server, RUN)[-1][1]["sequence"]
    [exposure] = server.call("ctxsieve/privacy/register", paths=["plan.md"])["exposures"]
    assert (exposure["source"], exposure["requests"]) == ("plan.md", [last - 1, last])
    text, exposures = shown(server, last - 1)
    assert "plan.md left here" in text and "withheld" not in text and exposures == [exposure]
    assert shown(server, last - 2)[1] == [] and b"heron" not in on_disk(home)

    bundle(server, RUN + shell("d", "ls", "ok"))
    assert shown(server, last + 1)[1] == []
    assert server.call("ctxsieve/ledger/list")["exposures"] == [exposure]
    [session] = server.call("ctxsieve/session/list")["sessions"]
    assert [alert["code"] for alert in session["alerts"]].count("sent-before-private") == 1
    assert server.call("ctxsieve/privacy/register", paths=["other.md"])["exposures"] == []


def test_a_rule_written_by_hand_is_noticed_at_the_next_request(server, workspace):
    bundle(server, RUN)
    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    alerts = bundle(server, RUN + shell("d", "ls", "ok"))[1]["alerts"]
    assert any("plan.md left in request 1," in alert["message"] for alert in alerts)


def test_a_value_is_to_be_rotated(server):
    bundle(server, [user("The door opens with blue-heron-4417.")])
    rules = server.call("ctxsieve/privacy/register", values={"DOOR": "blue-heron-4417"})
    assert [(it["source"], it["rotate"]) for it in rules["exposures"]] == [("DOOR", True)]


@pytest.mark.parametrize("how", [{"purpose": "subtask"}, {"purpose": "status"}])
def test_a_one_off_view_keeps_its_messages_after_a_rule(server, workspace, home, how):
    bundle(server, RUN[:-2], **how)
    before, _ = shown(server, 1)
    server.call("ctxsieve/privacy/register", paths=["other.md"])
    assert shown(server, 1) == (before, []) and "heron" in before
    (workspace / "plan.md").write_text("Only its path can give the earlier text away.\n")
    server.call("ctxsieve/privacy/register", paths=["plan.md"])
    text, [exposure] = shown(server, 1)
    assert "Tidy up." in text and "plan.md left here" in text and exposure["requests"] == [1]
    assert b"heron" not in on_disk(home)


@pytest.mark.parametrize("purpose", ["main", "subtask"])
def test_an_attached_file_counts_too(server, workspace, home, purpose):
    bundle(server, RUN[:1], files=["plan.md"], purpose=purpose)
    (workspace / "plan.md").write_text("Only its path can give the earlier text away.\n")
    [exposure] = server.call("ctxsieve/privacy/register", paths=["plan.md"])["exposures"]
    assert exposure["source"] == "plan.md" and b"heron" not in on_disk(home)
