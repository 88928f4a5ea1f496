import json
import sys

import pytest

from tests.fakes import fake_secret
from tests.lsp.editing import Document, editor, span
from tests.support import CTXSIEVE, RpcError, sidecar

TOKEN = fake_secret("github-token")
QUESTION = "window/showMessageRequest"
PLAN = "The launch moves to the ninth of March, pending the audit.\n"


@pytest.fixture
def server(workspace):
    with editor(workspace) as started:
        yield started


def saved(server, path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return Document(server, path, text)


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 9), ("utf-16", 6), ("utf-32", 5)])
def test_the_exact_range_through_unsaved_edits(workspace, encoding, column):
    with editor(workspace, encoding) as server:
        document = Document(server, workspace / "a.py", "a\fb\u2028c\r\n# é😀 \r\nend")
        document.published()
        document.edit(span(1, column), TOKEN)
        (found,) = document.published("github-token")
        assert found["range"] == span(1, column, end=column + len(TOKEN))
        assert TOKEN[4:16] not in json.dumps([found, document.actions(1, column)])

        document.edit(found["range"], "gone")
        document.published()
        document.edit(span(0, 0), f"{TOKEN}\r\n")
        document.published("github-token")
        document.notify("didClose")
        document.published()
        assert document.hints() == []


def test_a_file_is_marked_private_and_made_public(server, workspace):
    plan = saved(server, workspace / "notes" / "plan [1].md", PLAN)
    quoting = Document(server, workspace / "chat.txt", f"hello\n{PLAN}")
    plan.run("Mark this file private")
    assert ".ctxsieveignore" in plan.published("private-file")[0]["message"]
    assert plan.hints()[0]["label"].startswith("private")
    (quote,) = quoting.published("private-file")
    assert quote["range"]["start"]["line"] == 1
    assert "notes/plan [1].md" in quote["message"]
    preview = server.call(
        "ctxsieve/editor/preview", text="unsaved", path=str(workspace / "notes" / "plan [1].md")
    )
    assert "withheld" in preview["text"]

    (title,) = plan.actions()
    assert title.endswith("public again")
    plan.run(title)
    plan.published()
    quoting.published()


def test_a_folder_in_a_second_root(workspace, tmp_path):
    """The fix on one of its files would make them all public, so it asks."""
    other = tmp_path / "other"
    other.mkdir()
    folders = [{"uri": root.as_uri(), "name": root.name} for root in (workspace, other)]
    with editor(workspace, workspaceFolders=folders) as server:
        plan = saved(server, other / "notes" / "plan.md", PLAN)
        namesake = saved(server, workspace / "notes" / "plan.md", "public")
        plan.run("Mark the folder notes private")
        plan.published("private-file")
        namesake.published()
        assert "notes" in (other / ".ctxsieveignore").read_text()
        plan.run(*plan.actions())
        assert "/notes/" in server.wait_for(QUESTION)["message"]
        assert server.call("ctxsieve/privacy/explain", path=str(other / "notes"))["private"]
        server.answers[QUESTION] = {"title": "Remove Rule"}
        plan.run(*plan.actions())
        plan.published()
        assert list(saved(server, other / "top.md", "a").actions()) == ["Mark this file private"]


def test_a_variable_is_marked_private_and_made_public(workspace):
    value = "warehouse-7.quillon.internal"
    with editor(workspace, env={"SHOP_HOST": value}) as server:
        code = Document(server, workspace / "a.py", f'os.environ["SHOP_HOST"]\nping("{value}")\n')
        code.published()
        code.run("Mark the variable SHOP_HOST private", 0, 14)
        (found,) = code.published("variable")
        assert found["range"] == span(1, 6, end=6 + len(value))
        code.run("Make SHOP_HOST public again", 1, 8)
        code.published()


def test_a_finding_is_allowed(server, workspace):
    other = fake_secret("npm-token")
    document = Document(server, workspace / "a.txt", f"title\n{TOKEN}\n{other}\n")
    assert document.actions(only=["quickfix"]) == {}, "no bulb where there is nothing to fix"
    assert document.actions(1, 3, only=["quickfix"], triggerKind=2) == {}, "nor a fix on save"
    document.run("Allow this github-token: let agents see it", 1, 3)
    document.published("npm-token")
    assert server.call("ctxsieve/text/redact", text=TOKEN)["text"] == TOKEN
    document.run("Allow this npm-token: let agents see it", 2, 3)
    rules = server.call("ctxsieve/privacy/list")
    notes = {rules["notes"][digest] for digest in rules["allowed"]}
    assert notes == {"github-token in a.txt", "npm-token in a.txt"}
    for digest in rules["allowed"]:
        left = server.call("ctxsieve/privacy/allow", hash=digest, allowed=False)
        assert digest not in left["allowed"] and list(left["notes"]) == left["allowed"]


def test_rules_that_change_elsewhere(server, workspace):
    plan = saved(server, workspace / "plan.md", PLAN)
    plan.published()
    server.wait_for("client/registerCapability")
    rules = workspace / ".cursorignore"
    rules.write_text("*.md\n")
    server.notify("workspace/didChangeWatchedFiles", changes=[{"uri": rules.as_uri(), "type": 1}])
    assert "*.md in .cursorignore" in plan.published("private-file")[0]["message"]
    assert plan.actions() == {}, "another tool's file is not ours to edit"

    # A client that watches no files still says when it saves one.
    opened = Document(server, rules, "")
    opened.published()
    rules.write_text("")
    opened.notify("didSave")
    plan.published()


def test_broken_settings_are_never_shown_as_a_clean_file(server, workspace):
    settings = saved(server, workspace / ".ctxsieve.toml", "# ours\n\nmodel = \n\n")
    assert settings.published("not-checked")[0]["range"] == span(2, 0, end=8)
    document = Document(server, workspace / "a.txt", TOKEN)
    (error,) = document.published("not-checked")
    assert ".ctxsieve.toml is not valid TOML" in error["message"]
    assert document.hints() == []
    (workspace / ".ctxsieve.toml").write_text("")
    settings.notify("didSave")
    document.published("github-token")


def test_a_flood_of_findings_is_capped_and_says_so(server, workspace):
    document = Document(server, workspace / "keys.txt", f"{TOKEN}\n" * 1005)
    *_, last = document.published(*["github-token"] * 1000, "more-findings")
    assert last["message"].startswith("5 more")


def test_a_large_file_is_checked_to_its_end(server, workspace):
    line = "some text, " * 9 + "\n"
    block = line * 1999 + f"{'.' * 79} {TOKEN} {'.' * 78}\n"
    text = block + block[100:] * 6  # each token lies across a multiple of 200,000 characters
    found = Document(server, workspace / "big.txt", text).published(*["github-token"] * 7)
    lines = text.splitlines()
    for start, end in ((each["range"]["start"], each["range"]["end"]) for each in found):
        assert lines[start["line"]][start["character"] : end["character"]] == TOKEN


def test_a_command_with_wrong_arguments_is_refused(server):
    for arguments in ([], ["a"], [{"file": "a"}]):
        with pytest.raises(RpcError) as refusal:
            server.call(
                "workspace/executeCommand", command="ctxsieve/privacy/register", arguments=arguments
            )
        assert refusal.value.code == -32602


def test_a_harness_never_loads_the_editor_features(workspace):
    command = [sys.executable, "-v", *CTXSIEVE[1:], "serve"]
    with sidecar(workspace, command=command) as server:
        server.call("ctxsieve/privacy/register", paths=["a"])
        assert "ctxsieve.lsp.editor.features" not in server.stderr
        Document(server, workspace / "b", "").published()
        assert "ctxsieve.lsp.editor.features" in server.stderr
