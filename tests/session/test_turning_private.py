"""What was sent already, when its file becomes private."""

import json

import pytest

from tests.runs import (
    bundle,
    growing,
    read,
    reading,
    recall,
    step,
    text_of,
    thinking_step,
    unmarked,
    user,
)
from tests.support import on_disk, sidecar

TASK = [user("Tidy the project.")]
PLAN = "The launch of the heron project moves to the ninth of March.\n"


def make_private(server, workspace, name):
    """Edited first, so that only its path can give the earlier text away."""
    (workspace / name).write_text("Nothing is left of what this file once said.\n")
    server.call("ctxsieve/privacy/register", paths=[name])


@pytest.mark.parametrize("restart", [False, True])
def test_marking_a_sent_file_private_redacts_the_history_again(workspace, restart):
    (workspace / "plan.md").write_text(PLAN)
    run = TASK + thinking_step("a", "ok") + thinking_step("b", PLAN, "cat plan.md")
    run += thinking_step("c", "ok")
    with sidecar(workspace) as server, sidecar(workspace) as other:
        assert "heron" in text_of(growing(server, run, format="anthropic")[-1][0])
        server.call("ctxsieve/privacy/register", paths=["plan.md"])
        server = other if restart else server
        run += thinking_step("d", "ok")
        sent, report = bundle(server, run, format="anthropic")
        later, quiet = bundle(server, run + thinking_step("e", "ok"), format="anthropic")
    assert "heron" not in text_of(sent)
    assert [f"by-{n}" in text_of(later) for n in "abcde"] == [True, True, False, False, True]
    assert report["rewritten"] and "history-redacted" in [a["code"] for a in report["alerts"]]
    assert later[: len(sent)] == sent and not quiet["rewritten"] and not quiet["alerts"]


def test_dropped_reasoning_stays_dropped_after_a_rewind_and_a_second_rule(server, workspace):
    run = TASK + thinking_step("a", PLAN, "cat one.md") + thinking_step("b", "ok")
    run += thinking_step("c", "The osprey budget is nine.\n", "cat two.md")
    growing(server, run, format="anthropic")
    make_private(server, workspace, "one.md")
    first, _ = bundle(server, run, format="anthropic")
    assert unmarked(bundle(server, run[:5], format="anthropic")[0]) == unmarked(first[:5])
    make_private(server, workspace, "two.md")
    second = text_of(bundle(server, run, format="anthropic")[0])
    assert "osprey" not in second and [f"by-{n}" in second for n in "abc"] == [True, False, False]


def test_recalled_lines_follow_their_source(server, workspace, home):
    handle = server.call("ctxsieve/output/compact", text=PLAN * 3, command="cat plan.md")["handle"]
    arguments = {"handle": handle, "pattern": "heron"}
    run = TASK + step("r", "ctxsieve_recall", {"handle": handle}, recall(server, **arguments))
    assert "heron" in text_of(bundle(server, run)[0])
    make_private(server, workspace, "plan.md")
    assert b"heron" not in on_disk(home)
    assert "heron" not in text_of(bundle(server, run)[0]) + text_of(bundle(server, run, "new")[0])


def test_added_files_and_one_off_views_follow_their_paths(server, workspace, home):
    (workspace / "plan.py").write_text(PLAN)
    assert "heron" in text_of(bundle(server, TASK, files=["plan.py"])[0])
    bundle(server, TASK + read("plan", PLAN), "side", purpose="subtask")
    make_private(server, workspace, "plan.py")
    assert b"heron" not in on_disk(home)
    sent, report = bundle(server, TASK)
    assert "heron" not in text_of(sent) and report["rewritten"]
    assert "heron" not in json.dumps(
        server.call("ctxsieve/ledger/show", session="side", sequence=1)
    )


def test_a_frozen_history_fits_its_budget_again(server, workspace):
    run = TASK + reading(12) + read("plan", PLAN)
    bundle(server, run, history="frozen", budget=3000)
    make_private(server, workspace, "plan.py")
    assert bundle(server, run, history="frozen", budget=3000)[1]["budget"]["met"]
