import json
import re
from pathlib import Path

import pytest

from ctxsieve.actions import shell_action
from ctxsieve.compaction.outcome import outcome_of
from tests.compaction.support import Conversation, captured, check, run, sent, source

NAMED_LIKE_AN_ERROR = re.compile(r"throws ?exception", re.I)


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("maven-pass", "26 passed"),
        ("gradle-pass", "26 passed"),
        ("dotnet-pass", "25 passed"),
        ("rspec-pass", "26 passed"),
        ("phpunit-pass", "26 passed"),
        ("playwright-pass", "25 passed"),
        ("playwright-line", "25 passed"),
        ("go-json-pass", "11 passed, 1 package ok"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_passing_run_is_a_few_lines(name, summary, line_end):
    text = captured(name).replace("\n", line_end)
    outcome = outcome_of(shell_action("make test"), text)
    assert (outcome.failed, outcome.summary) == (False, summary)
    lines = text.splitlines(keepends=True)
    many = "".join(line * (30 if NAMED_LIKE_AN_ERROR.search(line) else 1) for line in lines)
    for short in sent(text), sent(many):
        assert len(short) < 700 and not NAMED_LIKE_AN_ERROR.search(short)


@pytest.mark.parametrize(
    ("name", "summary", "keeps", "drops"),
    [
        (
            "maven-fail",
            "1 failed, 1 error, 24 passed",
            ["expected:<42> but was:<50>", "Cart.total(Cart.java:3)", "Cart.price(Cart.java:4)"],
            ["ForkedBooter", "Re-run Maven"],
        ),
        (
            "gradle-fail",
            "2 failed, 24 passed",
            ["discount FAILED", "but was:<50>", 'input string: "x"', "Cart.price(Cart.java:4)"],
            ["PASSED", "parseInt"],
        ),
        (
            "dotnet-fail",
            "1 failed, 24 passed",
            ["Failed Shop.CartTests.Total", "FormatException", "cs:line 7", "cs:line 6"],
            ["Passed Shop"],
        ),
        (
            "rspec-fail",
            "2 failed, 24 passed",
            ["(FAILED - 1)", "expected: 42", "got: 50", "cart.rb:6:in `price'", "cart.rb:3"],
            ["throws exception"],
        ),
        ("phpunit-fail", "1 failed, 1 error, 24 passed", ["50 is identical to 42", "php:30"], []),
        ("playwright-fail", "1 failed, 24 passed", ["Received: 50", "spec.js:27:37"], ["✓"]),
        (
            "go-json-fail",
            "2 failed, 9 passed, 1 package failed",
            ["cart_test.go:13: total = 50, want 42", "FAIL: TestDiscount/half"],
            ["Elapsed", "PASS"],
        ),
        (
            "clippy-fail",
            "error: equal expressions as operands to `==`",
            ["n == n", "return n + 1;", "src/lib.rs:17:5", "src/lib.rs:25:17"],
            ["return n + 2;", "rust-lang"],
        ),
    ],
)
def test_a_failing_run_keeps_its_errors(name, summary, keeps, drops):
    check(captured(name), keeps=keeps, drops=drops)
    outcome = outcome_of(shell_action("make test"), captured(name))
    assert (outcome.failed, outcome.summary) == (True, summary)


@pytest.mark.parametrize(
    ("line", "summary"),
    [
        (
            "Failed!  - Failed:     1, Passed:    24, Skipped:     0, Total:    25",
            "1 failed, 24 passed",
        ),
        ("0 examples, 0 failures, 1 error occurred outside of examples", "1 error"),
        ("9 tests completed, 1 failed, 2 skipped", "1 failed, 6 passed, 2 skipped"),
    ],
)
def test_other_summaries(line, summary):
    assert outcome_of(shell_action("make test"), line).summary == summary


def test_what_an_rspec_example_printed_stays():
    check(captured("rspec-pass").replace("  adds 6", "rate is 7\n  adds 6"), keeps=["rate is 7"])


def large_plan(copies):
    head, opening, rest = captured("terraform-plan").partition("  # ")
    changes, closing, tail = (opening + rest).partition("Plan: ")
    copied = (changes.replace("service_", f"team{n}_") for n in range(copies))
    return head + "".join(copied) + closing + tail


@pytest.mark.parametrize("copies", [1, 2, 30])
def test_a_plan_keeps_every_destroy_and_replacement(copies):
    text = large_plan(copies)
    lost = re.findall(r"  # \S+ (?:will be destroyed|must be replaced)", text)
    assert len(lost) == 6 * copies
    short = check(text, "terraform plan", keeps=[*lost, "6 to destroy"], drops=["Refreshing"])
    assert copies == 1 or f"destroyed or replaced: {len(lost)} of {len(lost)} shown" in short
    assert len(short) < 26_000 and (copies > 2 or short.count("replicas = 2 -> 3") == 17 * copies)


def test_a_plan_under_a_budget_gives_the_destroys_first():
    text = large_plan(1)
    check(text, budget=300, keeps=re.findall(r"\S+ (?:will be destroyed|must be replaced)", text))


@pytest.mark.parametrize(
    "change",
    [
        "    -  aws:s3:Bucket logs{} delete",
        "    +- aws:rds:Instance db{} replace [diff: ~engine]",
        "[-] AWS::S3::Bucket Logs{} destroy",
        "shop, web{}, Deployment (apps) has been removed:",
        'deployment.apps "web{}" deleted',
        "ALTER TABLE t{} DROP COLUMN note;",
    ],
)
def test_destructive_changes_in_any_log_stay(change):
    lines = [f"resource r{n} is the same" for n in range(3000)]
    changes = [change.format(n) for n in range(12)]
    lines[200:2600:200] = changes
    assert "destructive changes: 12 of 12 shown" in check("\n".join(lines), keeps=changes)


def expanded(text):
    braces = re.findall(r"(\S*)\{(\S+)\}", text)
    return {folder + name for folder, names in braces for name in names.split(",")}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("git", "init")

    def commit(author):
        run("git", "add", ".")
        run(
            "git",
            "-c",
            f"user.name={author}",
            "-c",
            "user.email=a@example.com",
            "commit",
            "-m",
            "x",
        )

    return commit


@pytest.mark.parametrize("command", ["git status", "git status --short"])
def test_git_status_keeps_every_name(repository, command):
    paths = [Path(f"src/part{n % 3}/module_{n}.py") for n in range(151)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(path))
    repository("first")
    for path in paths[:141]:
        path.write_text("changed")
    for path in paths[141:]:
        path.unlink()
    text, _ = run(*command.split())
    short = sent(text, command)
    gone = "\n".join(line for line in short.split("\n") if line.startswith(("\tdeleted:", " D")))
    assert expanded(gone) == {path.as_posix() for path in paths[141:]}
    assert expanded(short) == {path.as_posix() for path in paths}
    assert len(short) < len(text) * 0.7


def test_git_blame_names_each_commit_once(repository):
    lines = source(90)
    Path("cart.py").write_text("\n".join(lines) + "\n")
    repository("first")
    lines[10::20] = source(4, "later")
    Path("cart.py").write_text("\n".join(lines) + "\n")
    repository("second")
    text, _ = run("git", "blame", "cart.py")
    short = check(text, "git blame cart.py", handle=None, keeps=lines)
    assert short.count(" first 2") == short.count(" second 2") == short.count(text[:8]) == 1
    assert f"@2\n31→{lines[30]}\n@1\n32→" in short and len(short) < len(text) * 0.6


def test_gh_run_watch_keeps_the_latest_screens():
    screen = "Refreshing run status every 3 seconds. Press Ctrl+C to quit.\n\nJOBS\n{}\n"
    text = screen.format("* build (ID 7)") * 30 + screen.format("X build in 9s (ID 7)")
    assert check(text, "gh run watch", keeps=["X build in 9s"]).count("JOBS") == 2


def test_a_log_of_gh_run_loses_its_timestamps_and_names_each_step_once():
    lines = [f"compiled part {n}" for n in range(40)] + ["##[error]Process completed with code 2."]
    text = "".join(f"build\tRun make\t2026-03-01T10:00:07.1234567Z {line}\n" for line in lines)
    short = check(text, "gh run view 7 --log-failed", keeps=lines, drops=["2026-03-01"])
    assert short.count("Run make") == 1


def test_docker_s_progress_goes():
    layers = "".join(f"#5 sha256:{n:064x} {n}MB / 30MB 0.{n}s\n" for n in range(30))
    text = f"#5 [1/3] FROM node\n{layers}#5 DONE 3.1s\n#6 [2/3] RUN make\n#6 ERROR: exit code: 2"
    check(text, "docker build .", keeps=["RUN make", "ERROR: exit code: 2"], drops=["sha256"])


@pytest.mark.parametrize("count", [12, 60, 400])
def test_an_error_late_in_a_wide_line_stays(count):
    lines = [{"n": n, "context": "x y " * 700, "err": None} for n in range(count)]
    lines[count // 2]["err"] = "Error: ENOSPC: no space left on device"
    text = "\n".join(map(json.dumps, lines))
    assert len(check(text, keeps=["Error: ENOSPC: no space left on device"])) < 13_000


@pytest.mark.parametrize("count", [2000, 12_000])
@pytest.mark.parametrize("locked", [30, 900])
def test_a_log_keeps_or_counts_the_lines_that_the_goal_asks_for(count, locked):
    lines = [f"10:00:{n % 60:02} INFO user u{n} signed in" for n in range(count)]
    for n in range(0, count, count // locked)[:locked]:
        lines[n] = f"10:00:{n % 60:02} INFO user u{n} locked out"
    short = sent("\n".join(lines), goal="Which accounts were locked?")
    shown = len(re.findall(r"u\d+ locked out", short))
    assert f"locked: {shown} of {locked} shown" in short and (shown == locked or locked > 100)
    assert f"{{signed ×{count - locked}, locked ×{locked}}}" in short


def test_a_pointer_names_the_part_of_a_command_that_printed_the_lines():
    talk, names = Conversation(), "".join(f"deploy-key-{n}.pem\n" for n in range(12))
    talk.shell("ls keys; head -2 a.pem", f"{names * 2}first line\nsecond line\n")
    assert "as in the last output of `ls keys`]" in talk.shell("ls keys", names * 2)
