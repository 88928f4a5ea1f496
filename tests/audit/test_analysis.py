import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.agents.sources import from_bytes
from ctxsieve.audit.attribution import attribute
from ctxsieve.audit.saving import replayed
from ctxsieve.audit.steps import bill_of
from ctxsieve.cli.commands.audit import audit_logs
from ctxsieve.cost.prices import Price
from ctxsieve.service import Service
from ctxsieve.text.size import tokens_by_length
from ctxsieve.transcript import Kind, Role, Transcript
from tests.agents.logs.test_formats import read
from tests.fakes import fake_secret
from tests.logs import MODEL, ClaudeLog, codex_log, codex_total, jsonl

CODE = "".join(f"{n}\tvalue_{n} = compute(value_{n - 1}, {n * 7919})\n" for n in range(1, 900))
PRICE = Price(3, 15, 0.3, 3.75, 6)


def report(log, **options):
    data = jsonl(log.records) if isinstance(log, ClaudeLog) else json.dumps(log)
    return audit_logs(Service().workspace, [from_bytes("log", data.encode())], **options).report


def billed(log):
    [run] = read(jsonl(log.records)).runs
    return run, bill_of(run, tokens_by_length, lambda _: PRICE, lambda _: True)


def requests(run, change=lambda turn, part: part):
    for turn, message in enumerate(run.messages):
        if message.role is Role.ASSISTANT:
            history = run.messages[:turn]
            yield Transcript(tuple(m.with_parts(change(turn, p) for p in m.parts) for m in history))


@given(st.lists(st.tuples(st.integers(0, 9000), st.booleans()), max_size=8), st.integers(0, 9000))
def test_the_pieces_add_up_to_the_bill_and_no_change_saves_nothing(steps, harness):
    log = ClaudeLog(harness=harness).user("go")
    for size, idle in steps:
        (log.idle(900) if idle else log).bash("ls", "x" * size)
    run, bill = billed(log.reply("ok"))
    pieces = attribute(run, bill).pieces
    assert sum(p.cost for p in pieces) == pytest.approx(
        sum(s.cost - s.output_cost for s in bill.steps)
    )
    assert sum(p.tokens for p in pieces) == pytest.approx(sum(s.prompt for s in bill.steps))
    assert [r.cost for r in replayed(run, bill, requests(run))] == pytest.approx(
        [s.cost for s in bill.steps]
    )


def test_a_rewrite_and_a_recall_are_charged():
    log = ClaudeLog().user("go").bash("ls", "rare_name.py " + "x" * 400).bash("ls", "y" * 40_000)
    run, bill = billed(log.bash("ls", "z").bash("cat rare_name.py", "").reply("ok"))

    def mask_first_result(turn, part):
        hit = turn >= 7 and part.kind is Kind.RESULT and "rare_name" in part.text
        return part.with_text("[gone]") if hit else part

    steps = list(replayed(run, bill, requests(run, mask_first_result)))
    assert [(s.rewritten, s.lacked) for s in steps[2:]] == [
        (False, False),
        (True, True),
        (False, False),
    ]
    rewrite, recall = 10_000 * (3.75 - 0.3) / 1e6, 20_000 * 0.3 / 1e6
    assert steps[3].cost - steps[3].step.cost == pytest.approx(rewrite + recall, rel=0.05)
    assert steps[4].cost < steps[4].step.cost


def test_the_real_engine_saves_a_repeated_read_and_stores_nothing(workspace, home):
    log = ClaudeLog().user("go")
    for _ in range(3):
        log.tool("Read", {"file_path": "big.py"}, CODE)
    analysis = report(log.reply("ok"), history="frozen").analysis
    assert analysis.saving.share > 0.3
    assert (analysis.saving.rewrites, analysis.saving.lacking_steps) == (0, 0)
    assert [(r.name, r.line) for r in analysis.costliest_results] == [
        ("Read: big.py", n) for n in (3, 5, 7)
    ]
    assert analysis.tools[0].name == "Read"
    assert analysis.one_liners == []
    assert not list(home.iterdir())


def test_savings_count_from_what_the_harness_sent_not_from_what_it_logged(workspace):
    log = ClaudeLog().user("go").bash("make", "building\n" * 220)
    log.records[-1]["toolUseResult"] = {"stdout": "building\n" * 1_000_000}
    saving = report(log.reply("ok")).analysis.saving
    assert 0 <= saving.tokens_before - saving.tokens_after < 900


def test_the_harness_is_told_from_the_task(workspace):
    rules = "<system-reminder>\nContents of /p/CLAUDE.md (project):\n" + "Be careful. " * 300
    tools = [{"name": "big", "description": "word " * 2000}, {"name": "small"}]
    said = [{"type": "text", "text": rules}, {"type": "text", "text": "go"}]
    body = {"system": "Be brief.", "tools": tools, "messages": [{"role": "user", "content": said}]}
    analysis = report(body).analysis
    assert [c.name for c in analysis.categories] == ["schemas", "instructions", "system", "prompts"]
    assert [schema.name for schema in analysis.schemas] == ["big", "small"]
    assert [file.name for file in analysis.instruction_files] == ["/p/CLAUDE.md"]


def test_each_cache_break_has_its_cause(workspace):
    log = ClaudeLog().user("go").bash("ls", "a").bash("ls", "b").idle(600).bash("ls", "c")
    log.model = "claude-haiku-4-5"
    log.idle(0).bash("ls", "d").idle(0).bash("ls", "e").compact().bash("ls", "f").reply("ok")
    breaks = sorted(report(log).analysis.cache_breaks, key=lambda found: found.step)
    causes = [(3, "expired"), (4, "model-changed"), (5, "unknown"), (6, "compaction")]
    assert [(found.step, found.name) for found in breaks] == causes
    assert breaks[0].cost == pytest.approx(breaks[0].tokens * (3.75 - 0.3) / 1e6)


def test_a_break_without_a_pause_is_put_down_to_what_the_log_shows(workspace):
    log = ClaudeLog().user("go").bash("ls", "a").tool("ToolSearch", {"query": "web"}, "found")
    log.idle(0).reply("ok").user("more").idle(0).bash("ls", "b")
    assert {(found.step, found.name) for found in report(log).analysis.cache_breaks} == {
        (3, "tools-changed"),
        (4, "opening-changed"),
    }
    totals = [(30_000, 0, 9), (60_100, 30_000, 18), (90_300, 32_000, 27)]
    records = codex_log()[:3]
    for total in totals:
        records += codex_log()[5], codex_total(total), codex_log()[7]
    assert [found.name for found in report(records).analysis.cache_breaks] == ["provider-miss"]


def test_only_a_call_for_a_status_or_title_is_a_one_liner(workspace):
    log = ClaudeLog(harness=30_000).user("go").bash("ls", "a").reply("Done.")
    log.user("Write a title for this conversation.").reply("Listing files")
    assert [found.name for found in report(log).analysis.one_liners] == ["Listing files"]


def test_the_replay_folds_where_the_recorded_cache_had_expired(workspace):
    def rewrites(pause):
        log = ClaudeLog().user("go")
        for number in range(20):
            text = "".join(f"{n}\tname_{number}_{n} = {n * 7919}\n" for n in range(1, 200))
            log.tool("Read", {"file_path": f"part{number}.py"}, text)
        return report(log.idle(pause).reply("ok")).analysis.saving.rewrites

    assert (rewrites(0), rewrites(600)) == (0, 1)


def test_tasks_chain_across_a_compaction(workspace):
    log = ClaudeLog().user("one").bash("ls", "a").reply("ok").user("two").bash("make", "no", True)
    log.compact().bash("make all", "no", True).reply("ok").user("three").reply("ok")
    groups = [(g.position, g.requests, g.calls, g.failed_calls) for g in report(log).analysis.tasks]
    assert groups == [("1", 2, 1, 0), ("2", 3, 2, 2), ("3-4", 1, 0, 0)]


def test_leaks_are_named_by_kind_and_place_without_values(workspace):
    token, key, password = map(fake_secret, ("github-token", "stripe-key", "password"))
    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    log = ClaudeLog(token, workspace).user(f"Use {token}").bash("cat .env", f"STRIPE={key}")
    for _ in range(3):
        log.bash(f"login {password} {token}", "Exit code 1\nerror: refused", True)
    log.bash("cat settings.yml", f"db_password: {password}")
    log.tool("Read", {"file_path": str(workspace / "plan.md")}, "1\tWe launch in May.")
    found = report(log.reply("ok"))
    leaks = {(leak.kind, leak.place, leak.source) for leak in found.analysis.leaks}
    assert {leak.kind for leak in found.analysis.leaks if leak.rotate} == {
        "github-token",
        "stripe-key",
        "password",
    }
    assert leaks >= {
        ("github-token", "user message", None),
        ("stripe-key", "result of Bash: cat .env", ".env"),
        ("private-file", "result of Read: plan.md", "plan.md"),
        ("local-path", "call of Read", None),
    }
    assert [(w.code, w.step) for w in found.analysis.warnings] == [("repeated-failure", 2)]
    assert not any(value[:12] in found.model_dump_json() for value in (token, key, password))


def test_a_path_that_gets_an_alias_is_not_lacking(workspace):
    log = ClaudeLog().user("go").bash("pwd", str(workspace))
    saving = report(log.bash(f"ls {workspace}", "a").reply("ok")).analysis.saving
    assert saving.lacking_steps == 0


def test_a_priced_side_agent_does_not_stand_for_an_unpriced_session(workspace):
    main, side = ClaudeLog(), ClaudeLog("side", sessionId="s1", isSidechain=True)
    main.model = "home-made"
    main.user("go").bash("ls", "a").reply("ok")
    main.records += side.user("look").reply("ok").records
    found = report(main)
    assert (found.analysis.requests, found.analysis.cost, found.total.unpriced) == (2, None, 2)
    assert found.sessions[0].saving.saved is None


def test_an_unpriced_run_has_shares_of_its_whole_bill(workspace):
    said = [{"role": "user", "content": "go"}, {"role": "assistant", "content": "ok"}]
    categories = report(said).analysis.categories
    assert [(each.name, each.cost) for each in categories] == [("output", None), ("prompts", None)]


def test_steps_add_up_to_a_total_that_knows_no_cache(workspace):
    history = [{"role": "user", "content": CODE}, {"role": "assistant", "content": "ok"}]
    history += [{"role": "user", "content": "on"}, {"role": "assistant", "content": "ok"}] * 4
    stats = {"tokens_sent": 5 * Service().counter.count(CODE), "api_calls": 5}
    head = {"trajectory": [], "replay_config": {"agent": {"model": {"name": MODEL}}}}
    found = report(head | {"history": history, "info": {"model_stats": stats}})
    assert found.analysis.cost == pytest.approx(found.total.cost, rel=0.05)
