import pytest

from ctxsieve.actions import Action, Verb, shell_action
from ctxsieve.compaction.outcome import CallOutcome, outcome_of
from tests.compaction.support import captured

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3'


@pytest.mark.parametrize(
    ("text", "failed", "summary"),
    [
        (captured("jest-fail"), True, "2 failed, 30 passed"),
        (captured("vitest-pass"), False, "30 passed"),
        (captured("cargo-fail"), True, "1 failed, 30 passed"),
        (captured("go-fail"), True, "1 failed, 1 passed, 1 package failed"),
        ("=== 1 error in 0.05s ===", True, "1 error"),
        ("3 passed, 1 skipped, 2 warnings in 1.00s", False, "3 passed, 1 skipped, 2 warnings"),
        (
            "Ran 9 tests in 0.1s\n\nFAILED (failures=2, errors=1)",
            True,
            "2 failed, 1 error, 6 passed",
        ),
        ("Ran 0 tests in 0.000s\n\nOK", None, "no tests ran"),
        (
            "Test Suites: 1 failed, 1 total\nTests:       4 passed, 4 total",
            True,
            "1 error, 4 passed",
        ),
        ("\x1b[32m 12 pass\x1b[0m\n 0 fail", False, "12 passed"),
    ],
)
def test_test_runs(text, failed, summary):
    assert outcome_of(shell_action("make test"), text) == CallOutcome(failed, None, True, summary)


@pytest.mark.parametrize(
    ("command", "text", "failed", "summary"),
    [
        ("./run", "hello", None, ""),
        ("./run", "Exit code 0\nerror: retried, and it worked", False, ""),
        ("./run | tail", "Exit code 0\nerror: no disk", True, "error: no disk"),
        ("./run", TRACEBACK, True, "KeyError: 3"),
        ("./run", "Exit code 7\n", True, "exit code 7"),
        (
            "pytest",
            "Exit code 2\n4 passed in 0.1s\nERROR: low coverage",
            True,
            "ERROR: low coverage",
        ),
        ("cargo build", captured("cargo-build-fail"), True, "error[E0308]: mismatched types"),
        ("cat notes.md", TRACEBACK + "\n3 failed in 0.1s", None, ""),
        ("grep x a.py", "Exit code 1\n", False, ""),
        ("cat a.py", "Exit code 1\ncat: a.py: No such file", True, "cat: a.py: No such file"),
    ],
)
def test_other_commands(command, text, failed, summary):
    outcome = outcome_of(shell_action(command), text)
    assert (outcome.failed, outcome.summary) == (failed, summary)


def test_a_refused_edit():
    refusal = "<tool_use_error>String not found</tool_use_error>"
    assert outcome_of(Action(Verb.EDIT), refusal) == CallOutcome(True, summary="String not found")
    assert outcome_of(Action(Verb.EDIT), "denied", failed=True).failed
    assert outcome_of(Action(Verb.EDIT), "Updated errors.py").failed is None
