import pytest

from ctxsieve.agents.transcripts import read_transcripts
from ctxsieve.progress.watch import Watch
from ctxsieve.transcript import Kind, Message, Part, Role
from tests.logs import ClaudeLog, jsonl

BROKEN = ("Bash", {"command": "make build"}, "Exit code 2\nmake: *** [build] Error 1", True)
FAILING = ("Bash", {"command": "pytest"}, "Exit code 1\n=== 1 failed, 2 passed in 0.1s ===", True)
PASSING = ("Bash", {"command": "pytest"}, "=== 3 passed in 0.1s ===")
READ = ("Read", {"file_path": "/p/app.py"}, "1\tdef f():\n2\t    return 1")
EDIT = (
    "Edit",
    {"file_path": "/p/app.py", "old_string": "return 1", "new_string": "return 2"},
    "ok",
)
NO_FILE = ("Read", {"file_path": "src/a.py"}, "File does not exist.", True)
NO_CAT = ("Bash", {"command": "cat src/a.py"}, "cat: src/a.py: No such file or directory", True)
NO_FOLDER = ("Bash", {"command": "ls src/"}, "ls: src/: No such file or directory", True)
NO_SCRIPT = (
    "Bash",
    {"command": "python a.py"},
    "python: can't open file '/p/a.py': No such file or directory",
    True,
)
GENERATE = ("Bash", {"command": "make generate"}, "ok")
COMMIT = ("Bash", {"command": "git commit -am wip"}, "1 file changed")
POLL = ("Bash", {"command": "sleep 30; gh pr checks"}, "Exit code 8\npending", True)


def refused(quote, why="String to replace not found in file."):
    return "Edit", {"file_path": "/p/app.py", "old_string": quote}, why, True


def watched(messages):
    watch, calls = Watch(), {}
    for index, message in enumerate(messages):
        calls.update(message.calls())
        watch.add(index, message, calls)
    return watch


# A warning's step is a message index: the nth call is message 2n - 1.
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([READ, BROKEN, READ, BROKEN, BROKEN, BROKEN], [("repeated-failure", 3)]),
        ([BROKEN, BROKEN], []),
        ([BROKEN, EDIT, BROKEN, EDIT, BROKEN], []),
        ([POLL, POLL, POLL], []),
        ([refused("a"), refused("b"), refused("c")], [("repeated-failure", 1)]),
        ([NO_FILE, READ, NO_CAT, NO_FILE], [("missing-path", 5)]),
        ([NO_FOLDER, NO_FILE], [("missing-path", 3)]),
        ([NO_SCRIPT, NO_SCRIPT], [("missing-path", 3)]),
        ([NO_FILE, GENERATE, NO_FILE], []),
        ([READ, EDIT, refused("def f():\n    return 1")], [("stale-edit", 5)]),
        ([READ, refused("x", "File has been modified since read")], [("stale-edit", 3)]),
        ([READ, EDIT, refused("never there")], []),
        ([READ, EDIT, COMMIT, "Done."], [("untested-edits", 3)]),
        ([EDIT, PASSING, "Done."], []),
        ([EDIT, "Shall I go on?"], []),
        ([("Write", {"file_path": "README.md", "content": "Hi"}, "ok"), "Done."], []),
        ([EDIT, FAILING, "Done."], [("failing-tests", 3)]),
        ([EDIT, FAILING, ("submit", {}, "")], [("failing-tests", 3)]),
        ([FAILING, "All good."], [("failing-tests", 1)]),
        ([FAILING, "One test fails, because of a typo."], []),
        ([FAILING, EDIT, PASSING, "Done."], []),
    ],
)
def test_warnings(steps, expected):
    log = ClaudeLog().user("go")
    for step in steps:
        log.reply(step) if isinstance(step, str) else log.tool(*step)
    watch = watched(read_transcripts(jsonl(log.records))[0].messages)
    assert [(warning.code, warning.index) for warning in watch.warnings] == expected
    assert len(watch.warnings) == len(expected)  # asking again adds nothing


def test_commentary_before_a_call_is_no_finish():
    [transcript] = read_transcripts(
        jsonl(ClaudeLog().user("go").tool(*EDIT).reply("Next.").records)
    )
    call = Message(Role.ASSISTANT, (Part(Kind.CALL, "{}", "b", "Bash"),))
    assert watched(transcript.messages).warnings
    assert not watched([*transcript.messages, call]).warnings


def test_the_user_may_want_nothing_run():
    log = ClaudeLog().user("Change it; no need to run the tests.").tool(*EDIT).reply("Done.")
    assert not watched(read_transcripts(jsonl(log.records))[0].messages).warnings
