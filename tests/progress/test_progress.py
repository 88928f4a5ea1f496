import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.progress import Progress
from ctxsieve.progress.fitting import ceiling
from ctxsieve.transcript import Kind, Message, Part, Role

IDS = count()
FAILED = "Exit code 1\nFAILED tests/test_a.py::test_x\n=== 1 failed, 3 passed in 0.1s ==="
PASSED = "=== 4 passed in 0.1s ==="


def user(text):
    return [Message(Role.USER, (Part(Kind.TEXT, text),))]


def says(text):
    return [Message(Role.ASSISTANT, (Part(Kind.TEXT, text),))]


def step(tool, result="ok", failed=False, **arguments):
    call = Part(Kind.CALL, json.dumps(arguments), f"c{next(IDS)}", tool)
    answer = Part(Kind.RESULT, result, call.call_id, failed=failed)
    return [Message(Role.ASSISTANT, (call,)), Message(Role.TOOL, (answer,))]


def run(command, result=""):
    return step("Bash", result, command=command)


def progress_of(*turns):
    progress = Progress()
    for index, message in enumerate(message for turn in turns for message in turn):
        progress.add(index, message, {})
    return progress


def note_of(*turns):
    return dict(line.split(": ", 1) for line in progress_of(*turns).note().split("\n"))


def test_a_whole_note_and_its_line():
    progress = progress_of(
        user("# Fix the rounding\nInvoices are a cent off."),
        step("Edit", file_path="/work/shop/src/money.py"),
        run("cd /work/shop && make lint", "Exit code 2\nmoney.py:3: error: unused import"),
        run("git commit -am x", "[main 1a2b3c4] Round half up\n 1 file changed"),
        says("**Rounding** is fixed."),
        user("Now update the changelog, please"),
        step("Read", file_path="CHANGES.md")[:1],
    )
    assert progress.note(conclusions=["Floats were the cause"]).split("\n") == [
        "Goal: Fix the rounding: Invoices are a cent off.",
        "Latest requests: Now update the changelog, please",
        "Conclusions: Floats were the cause",
        "Done: commit 1a2b3c4 Round half up",
        "Files changed: shop/src/money.py",
        "Open failures: make lint -> money.py:3: error: unused import (step 2)",
        "Last said: Rounding is fixed.",
        "Now: step 4, running read CHANGES.md",
    ]
    assert progress.line() == (
        "step 4, running read CHANGES.md · 1 file changed · 1 failure open"
        " · goal: Now update the changelog, please"
    )


@pytest.mark.parametrize(
    "boilerplate",
    [
        "<system-reminder>\nToday is Monday.\n</system-reminder>",
        "# AGENTS.md instructions for /work\n\n<INSTRUCTIONS>\nUse tabs.\n</INSTRUCTIONS>",
        "<environment_context>\n  <cwd>/work</cwd>\n</environment_context>",
        "<command-name>/clear</command-name>\n  <command-args></command-args>",
        "<local-command-stdout>Bye</local-command-stdout>",
        "[Request interrupted by user for tool use]",
        "<returncode>0</returncode>\n<output>\nfine\n</output>",
        "/model",
    ],
)
def test_what_the_harness_wrote_is_not_the_goal(boilerplate):
    assert progress_of(user(boilerplate), user("Fix it"), user(boilerplate)).goal == "Fix it"


@pytest.mark.parametrize(
    ("message", "goal"),
    [
        (
            "<system-reminder>x</system-reminder>\nFix it <system-reminder>y</system-reminder>",
            "Fix it",
        ),
        (
            "Hello.\n<pr_description>\nFix it<!-- hint -->\n</pr_description>\nRules follow.",
            "Fix it",
        ),
        ("<command-name>/review</command-name>\n<command-args>PR 7</command-args>", "/review PR 7"),
        ("Centre this:\n<div>hi</div>", "Centre this:\n<div>hi</div>"),
    ],
)
def test_the_request_is_found_inside_a_message(message, goal):
    assert progress_of(user(message)).goal == goal


@pytest.mark.parametrize(
    ("failing", "passing", "closed"),
    [
        ("pytest tests/test_a.py", "pytest tests/test_a.py", True),
        (
            "pytest tests/test_a.py -x",
            "cd /w && python -m pytest -q tests/test_a.py | tail -5",
            True,
        ),
        ("pytest tests/test_a.py::test_x", "pytest tests", True),
        ("pytest tests/test_a.py", "pytest", True),
        ("pytest tests/test_a.py", "pytest tests/test_a.py tests/test_b.py", True),
        ("go test ./cli", "go test ./...", True),
        ("pytest", "pytest tests/test_b.py", False),
        ("pytest tests", "pytest tests -k other", False),
        ("pytest tests", "pytest --version", False),
        ("pytest tests/test_a.py", "pytest tests/test_b.py", False),
        ("go test ./...", "go build ./...", False),
        ("go test ./...", "go test ./... -run TestOther", False),
        ("npm run lint", "npm run build", False),
        ("make && make test", "make", False),
        ("make test", "make", False),
    ],
)
def test_a_failure_stays_open_until_the_same_thing_passes(failing, passing, closed):
    assert "Open failures" in note_of(run(failing, FAILED))
    assert ("Open failures" not in note_of(run(failing, FAILED), run(passing, PASSED))) == closed


def test_a_command_that_is_still_running_closes_nothing():
    running = "Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n"
    assert "Open failures" in note_of(run("pytest", FAILED), run("pytest", running))


def test_a_command_that_ends_later_is_judged_then():
    header = "Chunk ID: 1\nWall time: 1 seconds\nProcess {}\nOutput:\n"
    started = step("exec_command", header.format("running with session ID 7"), cmd="make check")

    def ends(code):
        return step("write_stdin", header.format(f"exited with code {code}"), session_id=7)

    assert note_of(started, ends(2))["Open failures"].startswith("make check")
    assert "Open failures" not in note_of(run("make check", FAILED), started, ends(0))


def test_an_abandoned_command_lapses_but_a_failing_test_does_not():
    failures = run("pytest", FAILED), run("./typo", "Exit code 127\n")
    assert "./typo" in note_of(*failures, *(run("ls") for _ in range(39)))["Open failures"]
    later = note_of(*failures, *(run("ls") for _ in range(40)))["Open failures"]
    assert later.startswith("pytest")
    assert "./typo" not in later


def test_looking_around_opens_no_failure():
    assert "Open failures" not in note_of(run("grep -r x . | head", "Exit code 1\n"))


def test_a_failed_edit_changes_no_file_and_is_open_until_one_works():
    refused = step("Edit", "String not found", failed=True, file_path="a.py")
    assert "Files changed" not in note_of(refused)
    assert note_of(refused)["Open failures"].startswith("edit a.py")
    assert "Open failures" not in note_of(refused, step("Edit", file_path="a.py"))


def test_a_removed_scratch_file_is_no_change():
    note = note_of(run("echo 1 > a.py; echo 2 > try/b.py"), run("rm -r try/"))
    assert note["Files changed"] == "a.py"


def test_a_pass_is_not_done_once_it_fails_again():
    assert "4 passed" in note_of(run("pytest", PASSED))["Done"]
    assert "Done" not in note_of(run("pytest", PASSED), run("pytest", "Exit code 2\n"))


@pytest.mark.parametrize(
    ("turn", "label"),
    [
        (run("cd /w\n# try\nmake \\\n  all 2>&1 | tail -n 5\nls"), "make all; ls"),
        (run("cat > a.py <<'EOF'\nprint()\nEOF\npython a.py"), "cat > a.py <<…; python a.py"),
        (step("Edit", file_path="/ws-0a1b2c/src/a.py"), "edit src/a.py"),
        (step("Grep", pattern="TODO"), "Grep TODO"),
        (step("exec", input="(await tools.find({})).map(x=>x.name)"), "find"),
    ],
)
def test_a_step_is_named_without_its_plumbing(turn, label):
    assert note_of(turn)["Now"] == f"step 1, {label}"


def test_commands_in_fences_are_steps():
    reply = user("<returncode>2</returncode>\n<output>\n</output>")
    assert note_of(says("Build.\n```bash\nmake\n```"), reply)["Open failures"].startswith("make")


STATES = {"Parse": "completed", "Check": "in_progress", "Ship": "pending"}
PLAN = ", ".join(f'{{step: "{title}", status: "{status}"}}' for title, status in STATES.items())


@pytest.mark.parametrize(
    "turns",
    [
        [step("TodoWrite", todos=[{"content": t, "status": s} for t, s in STATES.items()])],
        [step("update_plan", plan=[{"step": t, "status": s} for t, s in STATES.items()])],
        [step("exec", input=f"await tools.update_plan({{plan: [{PLAN}]}})")],
        [
            step("TaskCreate", f"Task #{n} created successfully", subject=title)
            for n, title in enumerate([*STATES, "Dropped"], 5)
        ]
        + [
            step("TaskUpdate", taskId=str(n), status=status)
            for n, status in enumerate([*STATES.values(), "deleted"], 5)
        ],
    ],
)
def test_to_dos(turns):
    note = note_of(*turns)
    assert (note["Done"], note["To do"]) == ("Parse", "Check; Ship")
    assert "1/3 to-dos" in progress_of(*turns).line()


@given(st.text(min_size=1), st.integers(1, 100), st.integers(1, 500))
def test_the_note_fits_whatever_the_text(text, repeats, limit):
    long = text * repeats
    turns = [user(long), says(long), step("TodoWrite", todos=[{"content": long}, 3] * 9)]
    for n in range(20):
        turns += [step("Write", path=f"{n}{long}"), run(f"make {n} {long}", f"Exit code 1\n{long}")]
    progress = progress_of(*turns)
    assert ceiling(progress.note(limit, [long] * 9)) <= limit
    assert progress.line().isprintable()


def test_every_section_survives_a_long_run():
    turns = [user("Port the parser " * 200), step("TodoWrite", todos=[{"content": "Ship it"}] * 99)]
    for n in range(500):
        turns += [step("Write", path=f"src/part_{n}.py"), run(f"pytest test_{n}.py", FAILED)]
    note = note_of(*turns)
    assert list(note) == ["Goal", "Files changed", "Open failures", "To do", "Now"]
    assert note["Files changed"].startswith("src/part_499.py; src/part_498.py")
    assert note["Open failures"].startswith("pytest test_499.py")
