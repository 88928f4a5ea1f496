import json

import pytest

from ctxsieve.actions import Verb, action_of, shell_action
from ctxsieve.transcript import Kind, Part


@pytest.mark.parametrize(
    ("command", "reads", "writes"),
    [
        ("cd src && cat a.py 'b c.py' 2>&1", ("a.py", "b c.py"), ()),
        ("nl -ba f.py | sed -n 1,75p", ("f.py",), ()),
        ("head -n 5 log.txt 2>/dev/null; tail -3 other.txt", ("log.txt", "other.txt"), ()),
        ("sed -i 's/a/b/' f.py", (), ("f.py",)),
        ("cat <<'EOF' > new.py\ncat old.py > x\nEOF\npython new.py", (), ("new.py",)),
        ("make 2> errors.txt | tee out.txt", (), ("out.txt",)),
        ("echo 'unclosed", (), ()),
        ("# it's here\ncat a#1.py # not b.py\ncat 'c.py'", ("a#1.py", "c.py"), ()),
        ("cd src && \\\n  cat a.py \\\n  b.py", ("a.py", "b.py"), ()),
        ("timeout 5 bash -lc 'cat a.py; sed -Ei s/a/b/ b.py'", ("a.py",), ("b.py",)),
    ],
)
def test_shell_commands_name_their_files(command, reads, writes):
    action = shell_action(command)
    assert (action.reads, action.writes) == (reads, writes)


@pytest.mark.parametrize(
    ("tool", "arguments", "verb", "files"),
    [
        ("Read", {"file_path": "a.py"}, Verb.READ, ("a.py",)),
        ("str_replace_editor", {"command": "create", "path": "a.py"}, Verb.WRITE, ("a.py",)),
        (
            "apply_patch",
            {"input": "*** Begin Patch\n*** Update File: a.py\n"},
            Verb.EDIT,
            ("a.py",),
        ),
        ("shell", {"command": ["bash", "-lc", "cat a.py"]}, Verb.SHELL, ("a.py",)),
        ("exec", {"input": 'await tools.exec_command({cmd:"cat a.py"})'}, Verb.SHELL, ("a.py",)),
        ("mcp__ctxsieve__recall", {"handle": "x"}, Verb.RECALL, ()),
        ("mcp__github__create_file", {"path": "a.py"}, Verb.OTHER, ()),
    ],
)
def test_tools_of_different_harnesses(tool, arguments, verb, files):
    action = action_of(Part(Kind.CALL, json.dumps(arguments), tool=tool))
    assert (action.verb, action.reads + action.writes) == (verb, files)
