"""Rules follow what an editor renames. The table runs in process, the rest through the server."""

import json
import random

import pytest

from ctxsieve.editor.renames import Move, follow
from tests.inprocess import InProcess
from tests.lsp.editing import Document, editor
from tests.support import sidecar

IGNORE = ".ctxsieveignore"
OLD_LINE = "The launch moves to the ninth of March, pending the audit.\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def move(root, old, new):
    (root / new).parent.mkdir(parents=True, exist_ok=True)
    (root / old).rename(root / new)
    return root / old, root / new


def rename(server, *pairs):
    files = [{"oldUri": old.as_uri(), "newUri": new.as_uri()} for old, new in pairs]
    server.notify("workspace/didRenameFiles", files=files)


def follow_in(sieve, *pairs):
    service = sieve.service
    moves = [Move(str(old), str(new)) for old, new in pairs]
    return follow(moves, service.workspace, service.guard, service.store, service.call)


def is_private(sieve, path):
    return sieve.call("ctxsieve/privacy/explain", path=str(path))["private"]


FILES = ("a/notes/plan.md", "a/notes/open.md", "a/notes/x.csv", "a/app.py", "a/.env")


@pytest.mark.parametrize(
    ("rules", "old", "new", "after"),
    [
        ("/a/notes/plan.md\n", "a/notes/plan.md", "b/p [1].md", "/b/p \\[1\\].md\n"),
        ("/a/notes/\n", "a/notes", "a/#memos", "/a/#memos/\n"),
        ("# ours\r\na/notes/\r\n/c\r\n", "a", "b", "# ours\r\n/b/notes/\r\n/c\r\n"),
        ("/a/notes/*.md\n!/a/notes/open.md", "a", "b", "/b/notes/*.md\n!/b/notes/open.md"),
        ("/A/Notes/\n", "a/notes", "a/NOTES", "/a/NOTES/\n"),
        ("/a/notes/\n", "a/notes/plan.md", "plan.md", "/a/notes/\n/plan.md\n"),
        ("/a/notes/\n", "a/notes/plan.md", "a/notes/p.md", "/a/notes/\n"),
        ("notes/\n", "a/notes", "a/memos", "notes/\n/a/memos/\n"),
        ("*.csv\n", "a/notes/x.csv", "a/x.txt", "*.csv\n/a/x.txt\n"),
        ("*.csv\n", "a", "b", "*.csv\n"),
        ("**/notes/*.csv\n", "a/notes", "a/n", "**/notes/*.csv\n/a/n/x.csv\n"),
        ("", "a/.env", "a/env.old", "/a/env.old\n"),
        ("/a/notes/\n/a/app\n", "a/app.py", "a/main.py", "/a/notes/\n/a/app\n"),
    ],
)
def test_each_file_is_as_private_as_it_was(workspace, rules, old, new, after):
    write(workspace, dict.fromkeys(FILES, "text\n") | {IGNORE: rules})
    sieve = InProcess(workspace)
    before = [is_private(sieve, name) for name in FILES]
    follow_in(sieve, move(workspace, old, new))
    moved = [new + name[len(old) :] if name.startswith(old) else name for name in FILES]
    assert [is_private(sieve, name) for name in moved] == before
    assert (workspace / IGNORE).read_bytes().decode() == after


@pytest.mark.parametrize("seed", range(12))
def test_no_series_of_moves_makes_a_file_public(workspace, seed):
    rng = random.Random(seed)
    names = [f"{a}/{b}/{c}" for a in "ab" for b in "xy" for c in ("f.md", "g.txt")]
    patterns = ["/a/", "/a/x/", "b/x", "y/", "*.md", "/b/*/g.txt", "/a/y/*", "/b/y/f.md", "**/x/g*"]
    rules = [*rng.sample(patterns, 3), rng.choice(["!/a/y/f.md", "!/b/x/*.md", "!g.txt"])]
    write(workspace, {name: name for name in names})
    (workspace / IGNORE).write_text("\r\n".join(rules), rng.choice(["utf-8-sig", "utf-16"]))
    sieve = InProcess(workspace)
    private = {name for name in names if is_private(sieve, name)}
    for step in range(5):
        entries = sorted(path for path in workspace.rglob("*") if path.name != IGNORE)
        old = rng.choice(entries)
        folders = [it for it in (workspace, *entries) if it.is_dir() and not it.is_relative_to(old)]
        new = rng.choice(folders) / rng.choice([old.name, f"n{step}", f"n{step}.md"])
        if not new.exists():
            follow_in(sieve, move(workspace, old, new))
        files = (path for path in workspace.rglob("*") if path.is_file() and path.name != IGNORE)
        assert private <= {path.read_text() for path in files if is_private(sieve, path)}


def test_rules_in_other_files(workspace):
    settings = '[privacy]\npaths = [\n  "/a/notes/*.md",  # drafts\n  "!/a/notes/open.md",\n]\n'
    rules = {
        ".ctxsieve.toml": settings,
        ".cursorignore": "/a/app.py\n",
        f"a/{IGNORE}": "/notes/*.csv",
    }
    write(workspace, dict.fromkeys(FILES, "text\n") | rules)
    sieve = InProcess(workspace)
    assert follow_in(sieve, move(workspace, "a", "b")) == ["b/app.py"]
    assert (workspace / ".ctxsieve.toml").read_text() == settings.replace("/a/", "/b/")
    assert (workspace / ".cursorignore").read_text() == "/a/app.py\n"
    private = [name for name in FILES if is_private(sieve, "b" + name[1:])]
    assert private == [name for name in FILES if "open" not in name]


def test_two_files_change_places(workspace):
    write(workspace, {"a": "", "b": "", IGNORE: "/a\n"})
    sieve = InProcess(workspace)
    follow_in(sieve, (workspace / "a", workspace / "b"), (workspace / "b", workspace / "a"))
    assert (is_private(sieve, "a"), is_private(sieve, "b")) == (False, True)


def test_a_file_leaves_the_workspace_and_comes_back(workspace, tmp_path):
    write(workspace, {"plan.md": "", IGNORE: "/plan.md\n"})
    sieve, outside = InProcess(workspace), tmp_path / "elsewhere" / "plan.md"
    follow_in(sieve, move(workspace, "plan.md", outside))
    assert is_private(sieve, outside)
    assert (workspace / IGNORE).read_text() == "", "a shared file names no path of this machine"
    follow_in(sieve, move(workspace, outside, "back.md"))
    assert is_private(sieve, "back.md")


def test_a_history_that_knows_the_old_name_stays_withheld(workspace):
    """The file has changed since it was read, so only its name tells that the text is private."""
    write(workspace, {"plan.md": "A new plan.\n", IGNORE: "/plan.md\n"})
    sieve = InProcess(workspace)
    follow_in(sieve, move(workspace, "plan.md", "roadmap.md"))
    function = {"name": "read_file", "arguments": json.dumps({"path": "plan.md"})}
    messages = [
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "1", "content": OLD_LINE},
    ]
    request = {"format": "openai-chat", "request": {"messages": messages}}
    assert "March" not in json.dumps(sieve.call("ctxsieve/context/bundle", session="s", **request))
    listed = sieve.call("ctxsieve/privacy/list")
    assert [rule["pattern"] for rule in listed["paths"] if rule["file"]] == ["/roadmap.md"]
    assert listed["alerts"] == []

    write(workspace, {"plan.md": "Another file.\n"})
    assert not is_private(sieve, "plan.md")


def test_the_next_request_finds_the_rule_moved(workspace):
    write(workspace, {"notes/plan.md": OLD_LINE, ".env": "", IGNORE: "/notes/\n"})
    capabilities = {"workspace": {"fileOperations": {"didRename": True}}}
    with sidecar(workspace, capabilities=capabilities) as server:
        offered = server.initialized["capabilities"]["workspace"]["fileOperations"]["didRename"]
        assert offered["filters"][0]["pattern"] == {"glob": "**"}
        pairs = move(workspace, "notes", "é memos"), move(workspace, "é memos", "docs")
        rename(server, pairs[0])
        rename(server, pairs[1])
        assert is_private(server, "docs/plan.md")

        rename(server, move(workspace, ".env", "env.old"))
        assert server.wait_for("window/showMessage")["message"].endswith("new rule: env.old.")

        write(workspace, {".ctxsieve.toml": "[broken"})
        rename(server, move(workspace, "docs", "lost"))
        said = server.wait_for("window/showMessage")["message"]
        assert "mark it again" in said and "not valid TOML" in said


@pytest.mark.parametrize(
    ("rule", "matches"),
    [
        *(("/a/notes/", True), ("/A/NOTES/Plan.md", True), ("notes/", True), ("*.CSV", True)),
        *(("a/*/x.csv", True), ("**/notes/*.md", True), ("/a/**", True), ("!/gone", True)),
        *(("/notes/", False), ("/a/app.py/", False), ("plan.txt", False), ("/a/*.md", False)),
        *(("/gone/*.md", False), ("~/gone", False)),
    ],
)
def test_a_rule_that_matches_nothing_is_flagged(workspace, rule, matches):
    write(workspace, dict.fromkeys(FILES, "") | {IGNORE: rule, ".cursorignore": "/theirs\n"})
    listed = InProcess(workspace).call("ctxsieve/privacy/list")
    flagged = [rule["pattern"] for rule in listed["paths"] if rule["unmatched"]]
    assert flagged == ([] if matches else [rule])
    assert [rule in alert["message"] for alert in listed["alerts"]] == [True] * len(flagged)


def test_such_a_rule_is_underlined_and_can_be_removed(workspace):
    text = "/plan.md\n\n/gone.md\n"
    write(workspace, {"plan.md": "", IGNORE: text})
    with editor(workspace) as server:
        rules = Document(server, workspace / IGNORE, text)
        (found,) = rules.published("unmatched-rule")
        assert found["range"]["start"]["line"] == 2
        rules.run("Remove the rule /gone.md", 2, 1)
        rules.published()
    assert (workspace / IGNORE).read_text() == "/plan.md\n\n"
