import itertools
import json
import time

import pytest

from ctxsieve.service import Service
from ctxsieve_protocol.context import BUNDLE, BundleParams
from tests.providers.requests import PIXEL
from tests.runs import (
    bundle,
    growing,
    handles_in,
    is_paired,
    log,
    read,
    reading,
    recall,
    source,
    step,
    text_of,
    thinking_step,
    unmarked,
    user,
)
from tests.session.states import TASK, searches
from tests.support import sidecar

CLAUDE = {"model": "claude-sonnet-4-5"}


def test_rewrites_are_rare_lower_the_bill_and_survive_a_restart(workspace):
    run = TASK + searches(150)
    with sidecar(workspace) as server:
        replies = growing(server, run, body=CLAUDE)
    reports = [report for _, report in replies]
    assert 1 <= sum(report["rewritten"] for report in reports) <= 12
    before, after = (
        list(itertools.accumulate(report["cost"][key] for report in reports))
        for key in ("before", "after")
    )
    assert after[-1] < 0.75 * before[-1]
    assert all(paid <= 1.02 * plain for paid, plain in zip(after, before, strict=True))
    for (earlier, _), (later, report) in itertools.pairwise(replies):
        assert is_paired(later) and (later[: len(earlier)] != earlier) == report["rewritten"]
    with sidecar(workspace) as server:
        assert bundle(server, run, body=CLAUDE)[0] == replies[-1][0]
        assert bundle(server, run[:7], body=CLAUDE)[0] == replies[3][0]


@pytest.mark.parametrize(("pause", "rewritten"), [(200, False), (400, True)])
def test_an_expired_cache_makes_a_rewrite_free(workspace, monkeypatch, pause, rewritten):
    def report(messages, history):
        params = {"session": "s", "format": "openai-chat", "history": history}
        request = {"messages": messages} | CLAUDE
        return service.call(BUNDLE, BundleParams(request=request, **params)).report

    service, run, now = Service([workspace]), TASK + searches(6) + reading(12), time.time()
    report(run[:-2], "frozen")
    monkeypatch.setattr(time, "time", lambda: now + pause)
    assert report(run, "rewrite").rewritten == rewritten


def test_a_history_below_the_threshold_is_never_folded(server, workspace):
    (workspace / ".ctxsieve.toml").write_text("[history]\nthreshold = 100000\n")
    assert bundle(server, TASK + searches(30))[0] == TASK + searches(30)


def test_the_working_set_stays_and_a_superseded_read_goes(server):
    edit = {"file_path": "core.py", "old_string": "a = 1", "new_string": "a = 2"}
    rewrite = {"file_path": "draft.py", "content": source("final")}
    run = TASK + read("core") + step("e", "Edit", edit, "Edit applied successfully.")
    run += read("draft") + step("w", "Write", rewrite, "Wrote file successfully.")
    run += read("glanced") + searches(40)
    sent = json.dumps(bundle(server, run)[0])
    assert sent.count("core_") == sent.count("final_") == 60
    assert sent.count("draft_") <= 2 >= sent.count("glanced_")  # a note quotes a file's opening
    assert "read glanced.py" in sent


def test_an_old_write_goes_with_its_step_and_can_be_recalled(server):
    body = source("generated", 400)
    run = TASK + step("w", "Write", {"file_path": "gen.py", "content": body}, "ok") + searches(110)
    sent, _ = bundle(server, run)
    calls = [call for message in sent for call in message.get("tool_calls") or []]
    assert "w" not in [call["id"] for call in calls] and "ctxsieve" not in json.dumps(calls)
    arguments, _, result, *_ = handles_in(recall(server, handles_in(text_of(sent))[0]))
    assert json.loads(recall(server, arguments))["content"] == body
    assert recall(server, result) == source("hit0", 30)


def test_a_pointer_never_outlives_its_text(server):
    run = TASK + read("core") + searches(10) + read("core", call_id="again")
    frozen, _ = bundle(server, run, history="frozen")
    assert "as in the last read of core.py" in frozen[-1]["content"]
    sent, _ = bundle(server, run, history="rewrite", budget=2500)
    assert text_of(sent).count(source("core")) == 1


def test_notes_do_not_pile_up_for_ever(server):
    sent, _ = bundle(server, TASK + searches(400))
    sent, _ = bundle(server, TASK + searches(500), body=CLAUDE | {"tools": [{"name": "new"}]})
    assert "./find 100 " not in text_of(sent) and "./find 450 " in text_of(sent)
    contents = recall(server, handles_in(text_of(sent))[0])
    assert "./find 0" in recall(server, handles_in(contents)[0])


def test_pinned_messages_are_not_folded(server):
    bundle(server, TASK + searches(2))
    server.call("ctxsieve/session/annotate", session="s", pin=[2])
    sent, _ = bundle(server, TASK + searches(40), budget=3000)
    assert source("hit0", 30) in text_of(sent) and source("hit1", 30) not in text_of(sent)


def thinking_run(count):
    steps = (thinking_step(f"t{n}", log(f"job{n}", 400) + source(f"x{n}")) for n in range(count))
    return TASK + [message for messages in steps for message in messages]


def test_signed_reasoning_freezes_the_history_even_in_a_fork(server):
    run = thinking_run(25)
    replies = growing(server, run, format="anthropic", budget=4000)
    replies.append(bundle(server, run + thinking_step("z", "ok"), "fork", format="anthropic"))
    for (earlier, _), (later, report) in itertools.pairwise(replies):
        assert (
            unmarked(later[: len(earlier)]) == unmarked(earlier) and report["history"] == "frozen"
        )
    assert unmarked(later[1::2]) == (run + thinking_step("z", "ok"))[1::2]
    server.call("ctxsieve/session/forget", session="s")
    assert server.call("ctxsieve/context/recall", handle=report["cuts"][0]["handle"])["text"]


def test_what_signed_reasoning_is_bound_to_is_not_shortened(server):
    run = thinking_run(3)
    sent, report = bundle(server, run, format="anthropic")
    assert unmarked(sent[:-1]) == run[:-1]
    assert [cut["message"] for cut in report["cuts"]] == [len(run) - 1]


def test_a_passing_reminder_beside_a_result_does_not_change_how_it_is_sent(server):
    run, earlier = thinking_run(4), []
    for end in range(3, len(run) + 1, 2):
        reminder = {"type": "text", "text": f"<system-reminder>{end}</system-reminder>"}
        last = user([*run[end - 1]["content"], reminder])
        sent, _ = bundle(server, [*run[: end - 1], last], format="anthropic")
        results = [unmarked(message["content"][0]) for message in sent[2::2]]
        assert results[:-1] == earlier
        earlier = results


def test_steps_that_return_only_an_image_can_be_folded(server):
    image = {"type": "image_url", "image_url": {"url": f"data:image/gif;base64,{PIXEL}"}}
    run = TASK + [m for n in range(20) for m in step(f"c{n}", "screenshot", {}, [image])]
    sent, report = bundle(server, run, budget=4000)
    assert report["budget"]["met"] and is_paired(sent) and "an image" in text_of(sent)
