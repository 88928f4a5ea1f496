import json
import random
import sys
from pathlib import Path

import pytest

from ctxsieve.actions import shell_action
from ctxsieve.compaction.outcome import outcome_of
from tests.compaction.support import RECALL, captured, check, run, sent

PASSES = "import pytest\n@pytest.mark.parametrize('n', range(60))\ndef test_adds(n): pass\n"
FAILS = "def test_discount():\n    total = 50\n    assert total == 42\n"
CASES = "import unittest\nclass Cart(unittest.TestCase):\n" + "".join(
    f"    def test_adds_{n}(self): pass\n" for n in range(30)
)
NOISE = [f"2026-01-05 10:00:{n % 60:02} INFO served order {n} in {n % 97} ms" for n in range(2000)]


def python(*words, **files):
    for name, text in files.items():
        Path(f"{name}.py").write_text(text)
    return run(sys.executable, *words)


def pytest_on(text):
    return python(
        *("-m", "pytest", "-v", "-p", "no:asyncio", "-p", "no:hypothesispytest", "test_cart.py"),
        test_cart=text,
    )


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("jest-pass", "30 passed"),
        ("vitest-pass", "30 passed"),
        ("cargo-pass", "30 passed"),
        ("node-pass", "30 passed"),
        ("go-pass", "2 passed, 1 package ok"),
    ],
)
def test_a_passing_run_is_one_line(name, counts):
    assert sent(captured(name)) == f"Tests: {counts} [ctxsieve: cut the run's output; {RECALL}"


@pytest.mark.parametrize(
    ("name", "keeps", "drops"),
    [
        ("jest-fail", ["cart › applies the discount", "Expected: 42", "Received: 50"], ["✓"]),
        ("jest-fail", ['-   "currency": "EUR"', "cart.test.js:8:51", "2 failed, 30 passed"], []),
        ("vitest-fail", ["expected 50 to be 42", "cart.spec.mjs:5:49", "2 failed"], ["✓"]),
        ("go-fail", ["cart_test.go:17: total = 50, want 42", "FAIL: TestDiscount"], ["=== RUN"]),
        ("cargo-fail", ["src/lib.rs:33:5", "left: 50", "right: 42"], ["... ok", "panic_fmt"]),
        ("cargo-build-fail", ["E0308", "src/lib.rs:2:5", "expected `u32`, found `&str`"], []),
        ("gcc-fail", ["cart.c:22:10: error: ‘total’ undeclared", "return total;"], []),
        ("tsc-fail", ["cart.ts(2,1): error TS2554", "(25,1)", "(26,7): error"], ["ts(3,1)"]),
        ("eslint-fail", ["'checkout' is not defined", "24:1", "25 problems"], ["2:1  warning"]),
        ("pip-install", ["Successfully installed certifi"], ["Downloading", "━"]),
        ("npm-install", ["added 12 packages"], ["npm http"]),
    ],
)
def test_real_tools(name, keeps, drops):
    check(captured(name), keeps=keeps, drops=drops)


def test_pytest(workspace):
    text, code = pytest_on(PASSES)
    assert sent(text, "pytest -v", exit_code=code).startswith("Tests: 60 passed [")
    text, code = pytest_on(PASSES + FAILS)
    keeps = ["assert 50 == 42", "test_cart.py:6", "1 failed, 60 passed"]
    check(text, "pytest -v", exit_code=code, keeps=keeps, drops=["PASSED"])


def test_each_of_many_pytest_failures_keeps_its_own_place_and_values(workspace):
    text, code = pytest_on("".join(f"def test_{n}():\n    assert {n} == -1\n" for n in range(40)))
    keeps = [f"E       assert {n} == -1\n\ntest_cart.py:{2 * n + 2}: Assert" for n in range(40)]
    check(text, "pytest -v", exit_code=code, keeps=keeps)


def test_pytest_stopping_at_collection(workspace):
    text, code = pytest_on("from json import no_such_name\n")
    keeps = ["ImportError: cannot import name 'no_such_name'", "test_cart.py:1"]
    assert "no tests" not in check(text, "pytest", exit_code=code, keeps=keeps)


def test_unittest(workspace):
    text, _ = python("-m", "unittest", "-v", test_cart=CASES)
    assert sent(text).startswith("Tests: 30 passed [")
    text, _ = python("-m", "unittest", "-v", test_cart=CASES + "    def test_z(s): s.fail('50')\n")
    check(text, keeps=["FAIL: test_z", "line 33", "AssertionError: 50"], drops=["... ok"])


def test_what_a_passing_test_printed_stays(workspace):
    text, _ = python(
        "-m", "unittest", "-v", test_cart=CASES + "    def test_z(s): print('rate', 7)\n"
    )
    check(text, exit_code=0, keeps=["rate 7", "Ran 31 tests"], drops=["test_adds_5"])
    logged = captured("jest-pass").replace("\n", "\n  console.log\n    rate 7\n", 1)
    check(logged, exit_code=0, keeps=["rate 7"], drops=["✓"])


@pytest.mark.parametrize(
    ("tool", "keeps"),
    [
        (["mypy", "--cache-dir", "cache"], ["cart.py:1: error", ":20", '"missing" is not defined']),
        (["ruff", "check", "--isolated", "--select", "F"], ["F821", "cart.py:21:1", "missing"]),
    ],
)
def test_python_checkers(workspace, tool, keeps):
    code = "".join(f"price{n}: int = 'free'\n" for n in range(20)) + "missing()\n"
    text, exit_code = python("-m", *tool, "cart.py", cart=code)
    check(text, exit_code=exit_code, keeps=keeps)


@pytest.mark.parametrize(
    ("command", "extra", "exit_code"),
    [
        ("npm test", "Coverage is 71%, below the threshold", 1),
        ("npm test", "src/a.ts(1,1): error TS1005: ';' expected.", None),
        ("npm test | tail -60", "Segmentation fault", 0),
        ("npm test && git status", "On branch main", 0),
        ("npm test -- --coverage", "cart.js | 71%", 0),
    ],
)
def test_success_is_claimed_only_when_it_is_all_there_is(command, extra, exit_code):
    short = check(captured("jest-pass") + extra, command, exit_code=exit_code, keeps=[extra])
    assert not short.startswith("Tests:")


@pytest.mark.parametrize("count", [3000, 30_000])
def test_a_jest_failure_amid_passing_lines(count):
    passes = "".join(f"    ✓ handles error case {n} (1 ms)\n" for n in range(count // 2))
    keeps = ["● cart › applies the discount", "Expected: 42", "Received: 50", "cart.test.js:5:49"]
    assert len(check(passes + captured("jest-fail") + passes, "jest", keeps=keeps)) < 3000


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("error", ["ERROR shard {n} failed", "ERROR table {word} is locked"])
def test_forty_distinct_errors_all_stay(error, copies):
    errors = [error.format(n=n, word=chr(103 + n % 20) * (2 + n // 20)) for n in range(40)]
    lines = NOISE * copies
    for n, line in enumerate(errors):
        lines.insert(n * 50 * copies + 9, line)
    assert len(check("\n".join(lines), keeps=errors)) < 8000


def test_rare_lines_and_the_goal_stand_out_of_a_log():
    odd = ["switched to the standby replica", "INFO served order 77123 in 5 ms"]
    text = "\n".join([*NOISE, odd[0], *NOISE, odd[1], *NOISE])
    assert len(check(text, goal="Why was order 77123 slow?", keeps=odd)) < 2000


def test_a_marker_names_the_lines_that_recall_would_return():
    text = "Exit code 1\n" + "\n".join(NOISE)
    short = sent(text).split("\n")
    gap = next(n for n, line in enumerate(short) if line.startswith("[ctxsieve: lines"))
    first, last = map(int, short[gap].split()[2].split("-"))
    lines = text.split("\n")
    rest = [line for line in short[gap + 1 :] if not line.startswith("[ctxsieve")]
    assert short[:gap] + lines[first - 1 : last] + rest == lines


def test_a_traceback_keeps_the_project_s_frames_and_the_innermost():
    frame = '  File "/env/site-packages/web/{0}.py", line 9, in {0}\n    return next_{0}(request)\n'
    text = (
        'Traceback (most recent call last):\n  File "app.py", line 3, in main\n    serve()\n'
        + "".join(frame.format(name) for name in ("route", "guard", "wrap", "send", "parse"))
        + "ValueError: bad header"
    )
    keeps = ['"app.py", line 3', "parse.py", "next_parse", "ValueError: bad header"]
    check(text, keeps=keeps, drops=["guard.py", "next_guard"])


def test_ticks_outside_a_test_run_stay():
    text = "\n".join(f"✓ deployed to region {name}" for name in "abcdefghijklmnopqrst")
    assert sent(text, "./deploy") == text


@pytest.mark.parametrize("name", ["jest-pass", "jest-fail", "go-fail", "cargo-pass", "tsc-fail"])
def test_windows_line_ends_change_nothing(name):
    assert sent(captured(name).replace("\n", "\r\n")) == sent(captured(name))


def test_colours_redrawn_progress_and_ci_stamps_go():
    bar = "\r".join(f"fetching {n}%" for n in range(101))
    check(f"{bar}\n\x1b[31mdone\x1b[0m", keeps=["fetching 100%", "done"], drops=["g 99%", "\x1b"])
    check(f"{bar}\rERROR disk full\rbye", keeps=["ERROR disk full", "bye"], drops=["g 99%"])
    steps = "\n".join(f"lint\tRun\t2026-01-05T10:00:00.1234567Z step {c}" for c in "uvwxyz" * 2)
    assert check(steps, keeps=["step z"], drops=["2026"]).count("lint\tRun") == 1


@pytest.mark.parametrize(
    ("stop", "said"),
    [("raise KeyboardInterrupt", "KeyboardInterrupt"), ("pytest.exit('no database')", "database")],
)
def test_an_interrupted_run_is_no_success(workspace, stop, said):
    output, _ = pytest_on(f"{PASSES}def test_stops(): {stop}\n")
    check(output, "pytest -v", keeps=[said], drops=["test_adds[30]"])
    outcome = outcome_of(shell_action("pytest -v"), output)
    assert (outcome.failed, outcome.summary) == (True, "interrupted after 60 passed")


def test_a_cancelled_test_is_no_success():
    output = captured("node-pass").replace("cancelled 0", "cancelled 1")
    assert outcome_of(shell_action("node --test"), output).failed


@pytest.mark.parametrize("runner", ["jest-pass", "cargo-pass", "go-pass", "vitest-pass"])
@pytest.mark.parametrize(
    "later", ["Terminated", "running 2 tests", "[warn] Code style issues found", "wrote app.tgz"]
)
def test_whatever_follows_the_summary_stays(runner, later):
    check(f"{captured(runner)}{later}\n", "make check | tee log", keeps=[later], exit_code=0)


def test_a_missed_coverage_threshold_is_no_success():
    missed = 'Jest: "global" coverage threshold for lines (90%) not met: 71%'
    check(f"{missed}\n{captured('jest-pass')}", "npm test", keeps=[missed])


def varied(count):
    """Lines that share neither a template nor a word."""
    rng = random.Random(0)
    return ["".join(rng.choices("ghjklmpq ", k=40)) for _ in range(count)]


def test_errors_in_other_words_stay():
    errors = [
        "worker 0 failed to bind port 80",
        "12:00:01.0 ERROR shard lost",
        "SEVERE: pool exhausted",
        "Timeout waiting for a lock",
        "connect ECONNREFUSED 127.0.0.1:5432",
        "Illegal instruction (core dumped)",
        "java.lang.OutOfMemoryError Java heap space",
        "E1201 10:00:00.1 12 reflector.go:138] watch closed",
        "==12==WARNING: ThreadSanitizer: data race",
        "a.rb:3: undefined method 'x' for nil (NoMethodError)",
    ]
    lines = varied(2000)
    for place, error in enumerate(errors):
        lines[500 + 100 * place] = error
    check("\n".join(lines), keeps=errors, drops=[lines[450]])


@pytest.mark.parametrize("count", [1000, 20_000])
def test_the_row_that_differs_stays(count):
    rows = [f'"GET /orders/{n} HTTP/1.1" {503 if n == count - 700 else 200}' for n in range(count)]
    check("\n".join(rows), keeps=[rows[-700]], drops=[rows[-600]])


def test_the_item_that_differs_stays():
    jobs = [{"name": f"job{n}", "ok": n != 7000} for n in range(9000)]
    check(json.dumps(jobs), keeps=["job7000"], drops=["job6000"])


def test_errors_beyond_the_room_are_counted():
    errors = [f"error: unknown name {name}" for name in varied(600)]
    short = sent("\n".join(errors), "make")
    unshown = sum(error not in short for error in errors)
    assert f"at least {unshown} more errors; " in short


@pytest.mark.parametrize(
    "wrapper", ["docker exec web", "kubectl exec web --", "ssh web", "sudo -E -u app"]
)
def test_a_file_read_through_another_program_stays_exact(wrapper):
    text = "".join(f"- name: item{n}\n  port: {8000 + n}\n" for n in range(200))
    assert sent(text, f"{wrapper} cat ports.yml") == text
    assert len(sent(text, f"{wrapper} cat app.log")) < 500


def test_the_findings_of_several_linter_runs_stay_apart():
    found = "".join(f"cart.py:{n}:0: C0104: Disallowed name in this module\n" for n in range(9))
    assert sent(found, "./lint").count("Disallowed") == 1
    runs = f"with --strict\n{found}without\n{found}"
    assert sent(runs, "./lint --strict; ./lint") == runs
