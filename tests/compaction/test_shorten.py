import json
import os
import re
import subprocess
import sys
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.actions import Action, Verb, action_of
from ctxsieve.cancel import cancellable
from ctxsieve.compaction.shorten import shorten
from ctxsieve.errors import CancelledError
from ctxsieve.text.markers import marker
from ctxsieve.text.size import tokens_by_length
from ctxsieve.transcript import Kind, Part
from tests.compaction.support import HANDLE, RECALL, captured, check, numbered, sent, source

PLACEHOLDER = "__SIEVE_token_0123456789ab__"
WITHHELD = marker("text withheld, as notes/plan.md is private", None)
LOG = "\n".join(f"served order {n} in {n % 97} ms" for n in range(900))
PIECES = [
    *("", "é漢😀\ud83d" * 40, "ERROR disk full", "\x1b[31mred\r", "src/a.py:3:x = 1", "src/b/c.py"),
    *(f"{'x' * 90} {PLACEHOLDER} " * 12, f"{'y' * 70} {WITHHELD}" * 3, "diff --git a/a b/a"),
    *(numbered(source(40)), captured("jest-fail"), LOG[:4000]),
]
WRAPPERS = [
    str,
    "<returncode>1</returncode>\n<output>\n{}</output>".format,
    "<html><p>{}</p>".format,
    lambda text: json.dumps({"output": text}),
    lambda text: json.dumps(text.split("\n"), indent=2),
]
TEXTS = st.builds(
    lambda wrap, pieces: wrap("\n".join(pieces)),
    st.sampled_from(WRAPPERS),
    st.lists(st.sampled_from(PIECES) | st.text(), max_size=25),
)
COMMANDS = st.sampled_from(["./run", "cat -n a.py", "rg x", "find .", "git diff", "curl x", ""])


@given(TEXTS, COMMANDS, st.sampled_from([40, 60, 200, 1000]))
def test_a_budget_is_met_whatever_the_content(text, command, budget):
    assert tokens_by_length(sent(text, command, budget=budget, goal="disk_full in a.py")) <= budget


@given(TEXTS, COMMANDS, st.sampled_from([None, 40, 200]))
def test_placeholders_and_notices_are_never_cut_in_half(text, command, budget):
    short = sent(text, command, budget=budget)
    assert "SIEVE" not in short.replace(PLACEHOLDER, "")
    assert "withheld" not in short.replace(WITHHELD, "")
    assert budget or (WITHHELD in short) == (WITHHELD in text)
    assert len(short) <= len(text) or budget


@given(TEXTS, COMMANDS)
def test_without_a_handle_no_word_is_lost(text, command):
    short = sent(text, command, handle=None, budget=40)
    words = [set(re.findall(r"[^\W\d]{3,}", t)) for t in (text, short)]
    assert text.startswith('{"output') or words[0] <= words[1]


def test_a_small_budget_keeps_the_error_and_a_larger_one_the_goal():
    text = f"{LOG}\nERROR disk full on /data\n{LOG}\nsync_orders took 9 s\n{LOG}"
    check(text, budget=40, keeps=["ERROR disk full on /data"])
    check(text, budget=80, goal="speed up sync_orders", keeps=["disk full", "sync_orders took"])


def test_a_file_under_a_budget_keeps_what_the_goal_names():
    short = sent(numbered(source(500)), "cat -n a.py", budget=200, goal="fix step_321")
    assert f"321→{source(500)[320]}" in short


def test_a_notice_outlives_the_lines_around_it():
    check(f"{LOG}\n{WITHHELD}\n{LOG}", keeps=[WITHHELD])
    check(captured("jest-pass").replace("adds 9 items", WITHHELD), keeps=[WITHHELD])


def test_recalled_text_is_never_cut():
    assert shorten(LOG, Action(Verb.RECALL), handle=HANDLE, budget=40) is None
    assert sent(LOG, f"ctxsieve recall {HANDLE}", budget=40) == LOG


def test_text_recalled_from_a_script_is_never_cut():
    recall = 'text(await tools.mcp__ctxsieve__recall({handle: "0123456789"}));'
    mixed = recall + 'await tools.exec_command({cmd: "make > out"});'
    for script, verb in (recall, Verb.RECALL), (mixed, Verb.SHELL):
        action = action_of(Part(Kind.CALL, script, "id", "exec"))
        assert action.verb is verb
        assert shorten(LOG, action, handle=HANDLE, budget=40) is None


def test_shortened_output_is_not_cut_again():
    text = (
        f"<returncode>0</returncode>\n<output>\n{LOG}\n[ctxsieve: cut 9 lines; {RECALL}\n</output>"
    )
    assert sent(text) == text
    assert sent(LOG, "ctxsieve exec -- ./run") == LOG


def test_an_unknown_tool_s_prose_stays_whole_but_not_its_log():
    prose = "\n".join(f"The {'very ' * n}long story goes on." for n in range(80))
    assert shorten(f"{prose}\n3 passed in 0.1s\n{prose}", Action(), handle=HANDLE) is None
    assert shorten(LOG, Action(), handle=HANDLE).reason == "log"


def test_a_cancelled_request_stops():
    cancelled = Event()
    cancelled.set()
    with cancellable(cancelled), pytest.raises(CancelledError):
        sent(LOG)


def test_the_result_does_not_depend_on_the_process(request):
    script = (
        "from tests.compaction.support import *\n"
        "talk, goal = Conversation(), 'step_7 step_90 step_411 compute retries part3.py'\n"
        "hits = [f'part{n % 9}.py:{n}:{line}' for n, line in enumerate(source(900))]\n"
        "for command in 'rg x', 'make', 'cat a', 'cat b':\n"
        "    print(ascii(talk.shell(command, '\\n'.join(hits), goal=goal, budget=900)))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            cwd=request.config.rootpath,
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "123"
    }
    assert len(outputs) == 1
