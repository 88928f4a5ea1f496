"""Rules follow the files: into worktrees, and into other projects."""

import json
import shutil

import pytest

from ctxsieve.privacy.rules.projects import stated_project
from ctxsieve_protocol.context import BUNDLE, BundleParams

LINE = "The Kestrel launch moves to the ninth of March."
HOST = "till-7.harbour-west.internal"


def step(command, output):
    call = {"name": "bash", "arguments": json.dumps({"command": command})}
    return [
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]},
        {"role": "tool", "tool_call_id": "1", "content": output},
    ]


def bundled(project, *steps):
    messages = [message for it in steps for message in it]
    params = BundleParams(session="s", format="openai-chat", request={"messages": messages})
    return project.service.call(BUNDLE, params).request["messages"][-1]["content"]


@pytest.fixture
def sibling(project):
    project.write("../api/.git/HEAD", "")
    project.write("../api/.ctxsieveignore", "notes/\n")
    project.write("../api/.cursorignore", "hr/\n")
    project.write(
        "../api/.ctxsieve.toml", "[privacy]\npaths = ['*.sql']\nrules.ticket = 'ACME-\\d+'"
    )
    project.write("../api/notes/plan.md", LINE)
    project.write("../api/.env", f"SHOP_HOST={HOST}\n")
    return project


def test_a_path_in_another_project_has_that_projects_rules(sibling):
    assert all(map(sibling.is_private, ["../api/notes/plan.md", "../api/hr/a", "../api/db/a.sql"]))
    assert not any(map(sibling.is_private, ["../api/README.md", "notes/plan.md", "a.sql"]))
    sibling.write("../api/.ctxsieveignore", "README.md\n")
    assert sibling.is_private("../api/README.md")


def test_a_search_from_above_loses_the_other_projects_private_lines(sibling):
    command = "grep -rn Kestrel .."
    assert "Kestrel" not in bundled(sibling, step(command, sibling.run(command)))


def test_a_project_that_a_call_has_been_to_is_private_by_content(sibling):
    output = f"{LINE}\nconnecting to {HOST} for ACME-204816\n"
    assert sibling.redact(output) == output
    sent = bundled(sibling, step("cd ../api", ""), step("make", output))
    assert "connecting to" in sent
    sibling.restart()
    for text in (sent, sibling.redact(output)):
        assert [it for it in ("Kestrel", HOST, "ACME-204816") if it in text] == []


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("place", ["../feature", ".claude/worktrees/feature"])
def test_worktrees_share_their_rules_and_private_files(project, place):
    commit = "git -c user.name=a -c user.email=a@a.test commit -qm one --allow-empty"
    project.write("notes/plan.md", LINE)
    project.register("/notes/")  # not committed
    assert not project.run(f"git init -q; {commit}; git worktree add -q {place}")
    main, feature = project.root, (project.root / place).resolve()
    assert project.is_private(feature / "notes/draft.md")
    project.root = feature
    project.restart()
    assert "Kestrel" not in project.result(LINE, "Read", file_path=str(main / "notes/plan.md"))
    assert "Kestrel" not in project.redact(LINE)
    assert project.is_private("notes/draft.md") and not project.is_private("src/notes/a.md")
    assert "would replace" in project.refusal("Bash", command=f"echo > '{main}/notes/plan.md'")


@pytest.mark.parametrize(
    "form",
    [
        "<env>\nWorking directory: {}\nIs a git repository: yes",
        " - Primary working directory: {}\n",
        "<environment_context>\n  <cwd>{}</cwd>",
        "# Current Working Directory ({}) Files",
        "I'm currently working in the directory: {}. Here is more.",
    ],
)
def test_a_request_says_which_project_it_is_about(project, home, form):
    folder = project.write("my app/a.txt", "").parent
    assert stated_project(["You are an agent.", form.format(folder)], home) == project.root
    assert stated_project([form.format("/nowhere/at/all")], home) is None
