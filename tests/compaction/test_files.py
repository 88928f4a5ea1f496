"""File text stays exact: only line numbers and what is already in context are left out."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.compaction.support import RECALL, Conversation, captured, numbered, sent, source

FILE = source(75)
POINTER = re.compile(
    r"\[ctxsieve: lines (\d+)-(\d+) as in (?:the last )?read of src/app.py"
    r"(?: \((\d+) of \d+ so far\))?(?:, from its line (\d+))?\]"
)


def read_as_a_model(text, earlier=()):
    """Maps line numbers to text. A pointer must lead to lines that stand there in full."""
    shown, pointed, number = {}, {}, 0
    for line in text.split("\n"):
        if pointer := POINTER.fullmatch(line):
            first, last = int(pointer[1]), int(pointer[2])
            there, shift = earlier[int(pointer[3] or 0) - 1], int(pointer[4] or first) - first
            pointed |= {n: there[n + shift] for n in range(first, last + 1)}
        elif not line.startswith("[ctxsieve: N→"):
            gutter = re.match(r" *(\d+)(?:→|\t)", line)
            number = int(gutter[1]) if gutter else number + 1
            shown[number] = line[gutter.end() :] if gutter else line
    return shown, shown | pointed


@pytest.mark.parametrize("gutter", ["{:6}\t", "{:6}→", "{}\t", "{}: ", "{:05}| "])
def test_a_read_keeps_every_line_and_enough_numbers(gutter):
    text = Conversation().call("read", {"path": "a.py"}, numbered(FILE, 108, gutter))
    assert read_as_a_model(text)[0] == dict(enumerate(FILE, 108))
    assert text.count("→") == 11


def test_a_shell_read_keeps_every_line_even_wrapped_in_json():
    command = "nl -ba f.py | sed -n 1,75p"
    plain = sent(numbered(FILE), command)
    assert read_as_a_model(plain)[0] == dict(enumerate(FILE, 1))
    wrapped = json.dumps({"output": numbered(FILE), "metadata": {"exit_code": 0}})
    assert json.loads(sent(wrapped, command)) == {"output": plain, "metadata": {"exit_code": 0}}


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("cat ids.tsv", numbered(FILE, gutter="{}\t")),
        ("cat listing.txt", numbered(FILE)),
        ("grep -n '' a.py", numbered(FILE, gutter="{}:")),
        ("cat expected.txt", captured("jest-pass")),
        ("cat package.json", json.dumps(dict(enumerate(FILE)), indent=2)),
        ("cat index.html", "<html>\n" + "<p>hello</p>\n" * 90),
        ("git show HEAD:a.py", "\n".join(source(400))),
        ("python show.py", "def f():\n    return 1\n" * 400),
        ("./tool --help", "\n".join(source(200))),
    ],
    ids=lambda value: value[:20],
)
def test_file_text_is_not_taken_for_something_else(command, text):
    assert sent(text, command) == text


def test_a_small_window_keeps_every_number():
    short = sent(numbered(FILE[:20]), "nl -ba a.py | sed -n 1,20p")
    assert short == numbered(FILE[:20], gutter="{}→")


@pytest.mark.parametrize("gutter", ["{}", "{}: step"])
def test_a_file_s_own_numbers_are_no_gutter(gutter):
    text = numbered([""] * 90, gutter=gutter) + "\n" + "\n".join(FILE)
    assert Conversation().call("read", {"path": "steps.md"}, text) == text


def test_a_huge_file_keeps_its_start_and_an_outline():
    text = "\n".join(f"def part_{n}():\n" + "\n".join(source(80)) for n in range(90))
    short = sent(text, "cat big.py")
    assert short.startswith(text[:50_000])
    assert "def part_89():" in short and RECALL in short and len(short) < 101_000


def test_a_second_read_points_at_the_first():
    talk = Conversation()
    talk.read(FILE)
    changed = ["import os", *FILE[:40], "    fixed = True", *FILE[41:]]
    assert talk.read(changed, handle=None).split("\n") == [
        "1→import os",
        f"2→{FILE[0]}",
        "[ctxsieve: lines 3-40 as in the last read of src/app.py, from its line 2]",
        f"41→{FILE[39]}",
        "42→    fixed = True",
        f"43→{FILE[41]}",
        "[ctxsieve: lines 44-75 as in the last read of src/app.py, from its line 43]",
        f"76→{FILE[74]}",
    ]
    assert (talk.last.sources, talk.last.lossy) == ({1}, False)


def test_a_read_points_at_what_the_model_wrote():
    talk = Conversation()
    talk.call("Write", {"file_path": "src/app.py", "content": "\n".join(FILE)}, "ok")
    assert "lines 2-74 as in the last edit of src/app.py]" in talk.read(FILE)
    assert talk.last.sources == {0}


def test_a_command_run_again_shows_what_changed():
    talk = Conversation()
    talk.shell("npx jest", captured("jest-fail"))
    again = talk.shell("npx jest", captured("jest-fail").replace("Received: 50", "Received: 46"))
    assert "Received: 46" in again and "as in the last output of `npx jest`" in again
    assert "USD" not in again


def test_an_agent_that_insists_or_misses_an_edit_sees_the_text():
    talk = Conversation()
    whole = talk.read(FILE)
    assert talk.read(FILE) != whole
    assert talk.read(FILE) == whole
    talk = Conversation()
    talk.read(FILE)
    talk.call("Edit", {"file_path": "src/app.py", "old_string": "x"}, "not there", failed=True)
    assert talk.read(FILE) == whole


def test_a_close_look_or_a_wish_for_line_numbers_is_not_answered_with_a_pointer():
    talk = Conversation()
    talk.shell("cat a.py", "\n".join(FILE))
    assert talk.shell("head -30 a.py", "\n".join(FILE[:30])) == "\n".join(FILE[:30])
    assert " as in " not in talk.shell("nl -ba a.py", numbered(FILE))
    assert " as in " in talk.shell("cat -n a.py", numbered(FILE))


def test_nothing_points_at_text_that_was_cut():
    talk = Conversation()
    shown = talk.read(FILE, budget=150)
    again = talk.read(FILE)
    assert FILE[60] not in shown
    assert all(line in shown or line in again for line in FILE)


def test_a_repeated_reminder_points_at_its_first_copy():
    remark = "Remember to follow the house rules whenever you read a file. " * 4
    reminder = f"\n<system-reminder>\n{remark}\n</system-reminder>"
    talk = Conversation()
    assert remark in talk.shell("cat a.py", "\n".join(FILE) + reminder)
    second = talk.shell("cat b.py", "\n".join(source(9, "other")) + reminder)
    assert second.endswith("<system-reminder>\n[ctxsieve: same as above]\n</system-reminder>")
    assert talk.last.sources == {1}


LINES = st.lists(st.sampled_from(["", "}", "\tpass\r", *source(9, "new")]), max_size=12)


@given(
    st.lists(
        st.tuples(st.integers(0, 120), st.integers(0, 9), LINES, st.integers(0, 60)), max_size=7
    )
)
def test_any_series_of_edits_and_reads_can_be_read_back_exactly(steps):
    talk, lines, earlier = Conversation(), source(120), []
    for at, removed, added, start in steps:
        lines[at : at + removed] = added
        window = lines[start : start + 90]
        if window:
            shown, whole = read_as_a_model(talk.read(window, first=start + 1), earlier)
            assert whole == dict(enumerate(window, start + 1))
            earlier.append(shown)


def test_a_pointer_does_not_call_a_program_s_output_a_file():
    talk, output = Conversation(), "\n".join(source(60))
    talk.shell("./build; cat debug.log", output)
    assert "as in the last output of `./build; cat debug.log`" in talk.shell("./build -v", output)
