import pytest

from ctxsieve.agents.transcripts import read_transcripts
from ctxsieve.progress.coverage import entry_for, lines_not_run
from tests.logs import ClaudeLog, jsonl
from tests.progress.test_watch import watched

OLD = "def total(items):\n    if not items:\n        return None\n    return sum(items)\n"
GUARD = "    if min(items) < 0:\n        return None\n    return sum(items)"
NEW = OLD.replace("    return sum(items)", GUARD)  # lines 4 and 5 are new


def numbered(text, start=1):
    return "".join(f"{n:6}\t{line}\n" for n, line in enumerate(text.splitlines(), start))


def coverage(missing, path="shop/cart.py"):
    head = "Name           Stmts   Miss  Cover   Missing\n"
    return "Bash", {"command": "pytest --cov"}, f"{head}{path}   6   1   83%   {missing}\n2 passed"


FILE = {"file_path": "/p/shop/cart.py"}
READ = "Read", FILE, numbered(OLD)
CHANGE = FILE | {"old_string": "    return sum(items)", "new_string": GUARD}
EDIT = "Edit", CHANGE, "The file has been updated."
EDIT_WITH_EXCERPT = "Edit", CHANGE, f"The file has been updated:\n{numbered(NEW)}"
HUNK = "@@\n+    if min(items) < 0:\n+        return None\n     return sum(items)\n"
PATCH = f"*** Begin Patch\n*** Update File: shop/cart.py\n{HUNK}*** End Patch"
CAT = "Bash", {"command": "sed -n '1,200p' shop/cart.py"}, OLD
HEREDOC = "Bash", {"command": f"cat > shop/cart.py <<'END'\n{NEW}END"}, ""
SED = "Bash", {"command": "sed -i 1d shop/cart.py"}, ""
TEST = "Write", {"file_path": "/p/tests/test_cart.py", "content": "def test(): ..."}, "ok"


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ([READ, EDIT, TEST, coverage("3, 5")], "5"),
        ([EDIT_WITH_EXCERPT, TEST, coverage("2-6")], "4-5"),
        ([CAT, ("apply_patch", {"input": PATCH}, "Success."), TEST, coverage("5")], "5"),
        ([("Write", FILE | {"content": NEW}, "ok"), TEST, coverage("3, 5")], "3, 5"),
        ([CAT, HEREDOC, TEST, coverage("3, 5")], "5"),
        ([EDIT, TEST, coverage("5"), ("Read", FILE, numbered(NEW))], "5"),
        ([READ, EDIT, TEST, coverage("3")], None),  # the same words, but an old line
        ([READ, EDIT, TEST, coverage("4->6")], None),
        ([READ, EDIT, TEST, coverage("5", "admin/cart.py")], None),
        ([READ, EDIT, TEST, coverage("5"), coverage("")], None),
        ([READ, EDIT, coverage("5"), TEST], None),  # the report is older than the test
        ([READ, EDIT, coverage("5")], None),
        ([EDIT, TEST, coverage("5")], None),  # nothing shows where the edit is
        ([READ, EDIT, SED, TEST, coverage("5")], None),
    ],
)
def test_it_warns_only_on_evidence(steps, lines):
    log = ClaudeLog().user("Refuse negative prices, with tests")
    for step in steps:
        log.tool(*step)
    [run] = read_transcripts(jsonl(log.reply("Done.").records))
    warnings = [w for w in watched(run.messages).warnings if w.code == "uncovered-changes"]
    assert [w.message.partition(": ")[2] for w in warnings] == [f"cart.py {lines}"][: bool(lines)]


@pytest.mark.parametrize(
    ("report", "path"),
    [
        ("Missing\nsrc\\a.py  20  3  8  1  85.00%   2->4, 7-8, 9->exit, 12\r\n", "C:/p/src/a.py"),
        ("Uncovered Line #s\n  a.ts    |   85.7 |  50 |  100 |   85.7 | 7-8,12   \n", "src/a.ts"),
        ("Uncovered Line #s\n a.ts | 85.7 | 50 | 100 | 85.7 | ...4,7-8,12\n", "src/a.ts"),
        ("# uncovered lines\n#  a.mjs |  85.71 |  50.00 |  100.00 | 7-8 12\n", "/p/a.mjs"),
        ("src/a.py (66.7%): Missing lines 7-8,12\n", "/p/src/a.py"),
        ("|| Uncovered Lines:\n|| src/a.rs: 7-8, 12\n|| src/a.rs: 4/7\n", "/p/src/a.rs"),
        ("m/a.go:6.9,8.3 1 0\nm/a.go:9.2,9.8 1 1\nm/a.go:11.9,12.3 1 0\n", "/p/a.go"),
    ],
)
def test_each_tool_s_report_is_read(report, path):
    assert [n for span in entry_for(lines_not_run(report), path) for n in span] == [7, 8, 12]
