import json

import pytest

from ctxsieve.actions import action_of, shell_action
from ctxsieve.session.digest import answer_digest, call_digest, prose_digest, result_digest
from ctxsieve.transcript import Kind, Part

FILLER = "nothing to see on this line\n" * 9


@pytest.mark.parametrize(
    ("command", "output", "digest"),
    [
        ("python -V", "Python 3.12.1\n", "Python 3.12.1"),
        (
            "cat a.py",
            f"class Cart:\n    def total(self):\n{FILLER}",
            "11 lines; defines Cart, total",
        ),
        ("./build", f"{FILLER}build succeeded", "10 lines; ends build succeeded"),
        (
            "./lint | tail",
            f"src/a.py https://example.com/b.js\n{FILLER}ERROR task failed",
            "11 lines; names a.py; ends ERROR task failed",
        ),
        (
            "go build",
            f"Exit code 1\npackage cart\n{FILLER}import cycle not allowed",
            "failed; package cart; 11 lines; ends import cycle not allowed",
        ),
        (
            "./serve",
            f"The last command <command>./serve</command> timed out\nKeyError: 1\n{FILLER}",
            "failed; timed out; 11 lines",
        ),
        (
            "make lint",
            "Script running with cell ID 27\nWall time 30 seconds\nOutput:\n",
            "still running as cell 27; no output",
        ),
        ("make", '{"session_id":48,"output":"cc a.c"}', "still running as session 48; cc a.c"),
        ("make", '{"session_id":48,"exit_code":0,"output":"cc a.c"}', "cc a.c"),
        ("pytest", f"{FILLER}=== 1 failed, 2 passed in 0.1s ===", "1 failed, 2 passed; 10 lines"),
    ],
)
def test_what_stays_of_a_result(command, output, digest):
    assert result_digest(shell_action(command), output, failed=False) == digest


def test_prose_keeps_whole_sentences_and_no_announcement():
    assert prose_digest("THOUGHT: It is cold. " + "And so on " * 30) == "It is cold. …"
    assert prose_digest("Now I run the tests:") == ""


def test_an_answer_keeps_its_question_and_the_names_in_it():
    middle = "And so on. " * 30
    digest = answer_digest(f"Two ways. {middle}Set `cart.maxItems` to 1. {middle}Shall I go on?")
    assert digest.startswith("Two ways.") and len(digest) < 400
    assert digest.endswith("Shall I go on? (also names cart.maxItems)")


@pytest.mark.parametrize(
    ("command", "digest"),
    [
        ("cd packages/ui && make", "ran cd packages/ui && make"),
        ("cd /srv/shop/packages/ui && make", "ran cd …/ui && make"),
    ],
)
def test_a_command_keeps_its_folder(command, digest):
    call = Part(Kind.CALL, json.dumps({"command": command}), "1", "Bash")
    assert call_digest(call, action_of(call)) == digest
