import itertools
import json

import pytest

from tests.fakes import fake_secret
from tests.providers.requests import REQUESTS
from tests.runs import (
    bundle,
    growing,
    handles_in,
    is_paired,
    log,
    read,
    reading,
    recall,
    shell,
    source,
    step,
    text_of,
    unmarked,
    user,
)
from tests.support import RpcError, sidecar

TASK = [user("Find out why the server is slow.")]


def test_a_clean_request_comes_back_equal_and_a_secret_leaves_by_no_field(server):
    secret = fake_secret()
    for format, make in REQUESTS.items():
        params = {"session": format, "format": format}
        clean = server.call("ctxsieve/context/bundle", request=make("hello"), **params)
        assert clean["request"] == make("hello")
        assert clean["report"]["cuts"] == clean["report"]["findings"] == []
        reply = server.call("ctxsieve/context/bundle", request=make(secret), **params)
        (finding,) = reply["report"]["findings"]
        assert secret not in json.dumps(reply)
        assert reply["request"] == make(finding["placeholder"])


def test_frozen_requests_keep_their_prefix_and_handles_across_a_restart(workspace):
    run = list(TASK)
    for n in range(15):
        run += shell(f"run{n}", "./serve", log(f"worker{n}", 600)) + read(
            f"module{n % 4}", None, f"r{n}"
        )
    with sidecar(workspace) as server:
        replies = growing(server, run[:31], history="frozen")
    with sidecar(workspace) as server:
        replies += growing(server, run, start=33, history="frozen", goal="another goal")
        first_cut = replies[-1][1]["cuts"][0]
        assert recall(server, first_cut["handle"]) == log("worker0", 600)
    for (earlier, _), (later, report) in itertools.pairwise(replies):
        assert later[: len(earlier)] == earlier and not report["rewritten"]
    assert report["tokens"]["after"] < report["tokens"]["before"] / 5


def test_branches_of_one_session_do_not_mix(server):
    trunk = TASK + read("shared")
    left, right = trunk + read("left"), trunk + read("right", call_id="left")
    sent_left, _ = bundle(server, left + read("left", call_id="again"))
    sent_right, _ = bundle(server, right + read("left", call_id="again"))
    assert "as in the last read of left.py" in sent_left[-1]["content"]
    assert source("left") in sent_right[-1]["content"]
    assert bundle(server, left + read("left", call_id="again"))[0] == sent_left


def test_parallel_results_are_each_shortened_and_stay_with_their_calls(server):
    steps = [shell(name, "./serve", log(name)) for name in "abc"]
    turn = steps[0][0] | {"tool_calls": [s[0]["tool_calls"][0] for s in steps]}
    sent, report = bundle(server, [*TASK, turn, *(s[1] for s in steps)])
    assert is_paired(sent) and sent[1] == turn
    assert [cut["message"] for cut in report["cuts"]] == [2, 3, 4]


def test_recall_by_range_and_pattern_and_its_result_is_sent_whole(server):
    run = TASK + shell("a", "./serve", log("api"))
    (handle,) = set(handles_in(text_of(bundle(server, run)[0])))
    lines = log("api").split("\n")
    assert recall(server, handle, start=2, end=3) == "\n".join(lines[1:3])
    assert f"1235:{lines[1234]}" in recall(server, handle, pattern=r"request 1234\b").split("\n")
    assert "None of the" in recall(server, handle, pattern="missing(")
    recalled = recall(server, handle, end=150)
    run += step("b", "ctxsieve_recall", {"handle": handle}, recalled)
    sent, report = bundle(server, run, body={"model": "gpt-5"})
    assert sent[-1]["content"] == recalled
    assert report["cost"]["before"] == 0 < report["cost"]["after"]
    with pytest.raises(RpcError, match="no text has this handle"):
        recall(server, "0" * 10)


def test_without_recall_nothing_needs_a_handle(server):
    run = TASK + shell("a", "./serve", log("api")) + reading(40)
    sent, report = bundle(server, run, recall=False, budget=2000)
    assert not handles_in(text_of(sent)) and "request 1234 " in sent[2]["content"]
    assert not report["budget"]["met"]


@pytest.mark.parametrize("history", ["frozen", "rewrite"])
def test_a_budget_goes_to_what_bears_on_the_goal(server, history):
    wanted = source("billing") + "\n    invoice_total = apply_discount(invoice)"
    run = TASK + reading(3) + read("billing", wanted) + reading(4, start=3)
    goal = "Where is the invoice discount applied?"
    sent, report = bundle(server, run, goal=goal, budget=3000, history=history)
    assert report["budget"] == {"limit": 3000, "met": True, "needs": []}
    assert "apply_discount(invoice)" in text_of(sent) and source("module0") not in text_of(sent)
    assert is_paired(sent) and sent[0] == TASK[0]


def test_a_budget_that_cannot_be_met_says_what_needs_the_room(server):
    rules = {"role": "system", "content": source("rules", 200)}
    sent, report = bundle(server, [rules, *TASK, *reading(3)], budget=500)
    assert sent[0] == rules and is_paired(sent)
    assert not report["budget"]["met"]
    assert report["budget"]["needs"][0]["what"] == "system instructions"


def test_a_budget_never_changes_what_a_frozen_session_has_sent(server):
    earlier, _ = bundle(server, TASK + reading(4), history="frozen")
    later, report = bundle(server, TASK + reading(5), history="frozen", budget=1000)
    assert later[: len(earlier)] == earlier
    assert report["budget"]["needs"][0]["what"] == "earlier steps that may not change"


def test_side_purposes_are_small_and_leave_the_main_history_alone(server):
    run = TASK + reading(30)
    main, _ = bundle(server, run, history="frozen")
    status, report = bundle(server, [*run, user("How far are we?")], purpose="status")
    assert report["tokens"]["after"] <= report["budget"]["limit"] == 2000
    assert is_paired(status) and status[-1] == user("How far are we?")
    assert bundle(server, run, purpose="subtask")[1]["budget"]["met"]
    again, report = bundle(server, run, history="frozen")
    assert again == main and report["sequence"] == 4


def test_a_new_goal_brings_old_fragments_back_at_the_end(server):
    old = source("billing") + "\n    invoice_total = apply_discount(invoice)"
    run = TASK + read("billing", old) + reading(40)
    earlier, _ = bundle(server, run, goal="speed")
    assert "apply_discount" not in text_of(earlier)
    run += [{"role": "assistant", "content": "Done."}, user("Next task.")]
    later, _ = bundle(server, run, goal="fix the invoice discount")
    assert later[: len(earlier)] == earlier and "apply_discount(invoice)" in later[-1]["content"]
    onward, _ = bundle(server, run + read("extra"), goal="fix the invoice discount")
    assert onward[: len(later)] == later


def test_workspace_files_are_redacted_fitted_and_added_once(server, workspace):
    secret = fake_secret()
    (workspace / "app.py").write_text(f"KEY = '{secret}'\n", encoding="utf-16")
    (workspace / "big.py").write_text(source("big", 2000))
    (workspace / ".env").write_text("COLOUR=ultramarine\n")
    files = ["app.py", "big.py", ".env"]
    sent, report = bundle(server, TASK, files=files, budget=1500)
    assert report["budget"]["met"] and "KEY = '__SIEVE_" in sent[-1]["content"]
    assert secret not in text_of(sent) and "ultramarine" not in text_of(sent)
    assert report["tokens"]["before"] == report["tokens"]["after"]
    assert bundle(server, TASK, files=files, budget=1500)[0] == sent
    assert bundle(server, TASK + read("x"), files=["app.py"])[0][:-2] == sent
    with pytest.raises(RpcError, match=r"files\[0\] is not a file in the workspace"):
        bundle(server, TASK, files=[__file__])


def test_cache_markers_are_placed_only_where_the_caller_set_none(server):
    def marked(request):
        params = {"session": "s", "format": "anthropic", "request": request}
        return server.call("ctxsieve/context/bundle", **params)["request"]

    text = {"type": "text", "text": source("task", 200)}
    request = {"tools": [{"name": "Bash"}], "messages": [user([text])]}
    placed = marked(request)
    assert unmarked(placed) == request and "cache_control" in placed["messages"][0]["content"][0]
    own = request | {"tools": [{"name": "Bash", "cache_control": {"type": "ephemeral"}}]}
    assert marked(own) == own
