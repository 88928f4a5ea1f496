import pytest

from ctxsieve.core.actions import shell_action
from ctxsieve.core.history.digest import prose_digest, result_digest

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
        ("./list", f"{FILLER}src/a.py https://example.com/b.js", "10 lines; names a.py"),
        ("pytest", f"{FILLER}=== 1 failed, 2 passed in 0.1s ===", "1 failed, 2 passed; 10 lines"),
    ],
)
def test_what_stays_of_a_result(command, output, digest):
    assert result_digest(shell_action(command), output, failed=False) == digest


def test_prose_keeps_whole_sentences_and_no_announcement():
    assert prose_digest("THOUGHT: The cache is cold. " + "And so on " * 30) == "The cache is cold."
    assert prose_digest("Now I run the tests:") == ""
