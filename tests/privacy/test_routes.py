"""Real commands in a real repository: what they show of private files goes, and all else stays."""

import json
import os
import shutil
import subprocess

import pytest

from ctxsieve.privacy.index import survey
from ctxsieve_protocol.context import BUNDLE, BundleParams
from tests.fakes import fake_secret, noise

SHORT = "Ibex,910"  # too short to be recognised by content
CODE = "import os\nPORT=8080\n# launch with .env\n"


@pytest.fixture
def shop(project):
    project.write("notes/pay roll.csv", f"{SHORT}\n")
    project.write("notes/pay.csv", f"{SHORT}\n")
    project.write("notes/margin.py", "import os\n")
    project.write("src/app.py", CODE)
    project.write("README.md", "Read me\n")
    project.write(".env", "PORT=8080\n")
    project.register("notes/")
    return project


def run(project, command):
    if os.name == "nt" or not shutil.which("git"):
        pytest.skip("needs a POSIX shell and git")
    commit = "git init -q; git add -Af; git -c user.name=a -c user.email=a@a.test commit -qm one"
    script = f"{commit}; echo '# more' >> src/app.py; {command}" if "git" in command else command
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["sh", "-c", script], cwd=project.root, text=True, **merged).stdout


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn Ibex .",
        "grep -r Ibex .",
        "grep -rh Ibex notes",
        "grep -o Ibex notes/pay.csv README.md | cut -d: -f2",
        "cd notes && grep -rn Ibex .",
        "git -C . show HEAD:notes/pay.csv",
        "git log -p --stat notes/pay.csv",
        "git grep -n Ibex HEAD",
        "git rm -qr notes; git diff --cached",
        "echo Ibex > notes/é.csv; git add -A; git diff --cached",
        "echo Ibex > notes/pay.csv; git -c diff.mnemonicPrefix=true diff",
        "ln -s notes link; grep -rn Ibex link/",
        "git grep --heading -n Ibex",
        "find notes -type f -exec cat {} +",
        'for f in notes/*; do cat "$f"; done',
        'echo "$(cat notes/pay.csv)"',
    ],
)
def test_a_short_line_is_withheld_when_the_command_tells_its_file(shop, command):
    output = run(shop, command)
    assert "Ibex" in output and "Ibex" not in shop.result(output, "Bash", command=command)


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("read_many_files", {"paths": ["notes/"]}, f"--- notes/pay.csv ---\n\n{SHORT}\n"),
        ("read_many_files", {"include": ["**/*.csv"]}, f"--- notes/pay.csv ---\n\n{SHORT}\n"),
        ("read_file", {"files": [{"path": "notes/pay.csv"}]}, SHORT),
        ("search_file_content", {"pattern": "I"}, f"---\nFile: notes/pay.csv\nL1: {SHORT}\n---"),
        ("search_files", {"regex": "I"}, f"notes/pay.csv\n│----\n│{SHORT}\n│----"),
        ("run_shell_command", {"command": "cat pay.csv", "dir_path": "notes"}, SHORT),
    ],
)
def test_the_tools_of_other_harnesses(shop, tool, arguments, output):
    assert "Ibex" not in shop.result(output, tool, **arguments)


def test_a_file_url_is_a_read(shop):
    assert "Ibex" not in shop.result(SHORT, "fetch", url=(shop.root / "notes/pay.csv").as_uri())


@pytest.mark.parametrize(
    "command",
    [
        "cat *.md",
        "grep -n launch * src/*.py",
        "grep -n launch src/app.py .env | head",
        "grep -A 2 .env src/app.py",
        "grep -r -e launch -e .env src",
        "cat .env.local 2>/dev/null; cat src/app.py",
        "cat .env.local README.md",
        "ls notes; cat src/app.py",
        "git log --oneline -- notes/pay.csv",
        "git show --stat HEAD -- notes/pay.csv",
        "git diff -- src/app.py notes/pay.csv",
    ],
)
def test_output_with_nothing_private_in_it_stays(shop, command):
    output = run(shop, command)
    assert output and shop.result(output, "Bash", command=command) == output


def test_what_an_env_file_took_from_its_example_stays_public(project):
    example = (
        "# Where the warehouse feed is polled from, twice an hour\n"
        "FEED=https://feeds.warehouse-supplier.test/stock/hourly\nA=1\nWORKERS=40\nRETRIES=3\n"
    )
    stock = ("America/Los_Angeles", "django.core.mail.backends.smtp.EmailBackend")
    own = f"TZ={stock[0]}\nMAIL={stock[1]}\n# Ask Ottoline before the Friday rotation\n"
    project.write(".env.example", example)
    project.write(".env", example + own)
    for public in (example, "get('https://feeds.warehouse-supplier.test/stock/hourly')", *stock):
        assert project.redact(public) == public
    assert "Ottoline" not in project.redact(example + own)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "echo A >> .env; echo B > .env"}),
        ("Bash", {"command": "cp old/pay.csv notes/"}),
        ("Bash", {"command": "install -m600 new .env"}),
        ("run_in_terminal", {"command": "echo A > .env"}),
        ("edit", {"filePath": ".env", "oldString": "", "newString": "A"}),
        ("mcp__files__write_file", {"path": ".env", "content": "A"}),
    ],
)
def test_more_ways_to_overwrite_a_private_file(shop, tool, arguments):
    assert "would replace" in shop.refusal(tool, **arguments)


def test_a_file_may_quote_a_patch(shop):
    assert shop.restore("Write", file_path="docs.md", content="*** Add File: .env\n")


def test_no_tool_writes_a_placeholder_over_its_value(project):
    config = project.write("config.yml", f"api_key: {fake_secret()}\n").read_text()
    seen = project.redact(config)
    assert "[tools]" in project.refusal("mcp__files__write_file", path="config.yml", content=seen)
    edit = project.restore("insert_edit_into_file", filePath="config.yml", code=seen)
    assert edit["code"] == config


@pytest.mark.parametrize("rules", [".ctxsieveignore", "src/7/new/.ctxsieveignore"])
def test_folders_that_a_call_names_do_not_wait_for_their_turn(project, monkeypatch, rules):
    monkeypatch.setattr(survey, "_ALWAYS_SWEPT", 0)
    monkeypatch.setattr(survey, "_SWEEP_SECONDS", -1)
    project.write("src/7/app.py", CODE)
    project.write(".ctxsieveignore", "*.plan\n" * (rules == ".ctxsieveignore"))
    line = f"The {noise(10)} merger closes in Lisbon"
    assert project.redact(line) == line
    project.write("src/7/new/a.plan", line)
    if rules != ".ctxsieveignore":
        project.write(rules, "*.plan\n")
    call = {"name": "bash", "arguments": json.dumps({"command": "./show src/7/new/a.plan"})}
    messages = [
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]},
        {"role": "tool", "tool_call_id": "1", "content": line},
    ]
    params = BundleParams(session="s", format="openai-chat", request={"messages": messages})
    assert "Lisbon" not in json.dumps(project.service.call(BUNDLE, params).request)


def test_a_parameter_named_like_a_private_variable_stays(project):
    project.register(env=["REGION"])
    assert project.redact("def f(REGION=None): pass") == "def f(REGION=None): pass"


def test_no_alert_is_taken_for_an_assignment(project):
    (alert,) = project.register(env=["REGION"]).alerts
    assert project.redact(alert.message) == alert.message


def test_gits_prefix_is_no_folder(project):
    project.write(".ctxsieveignore", "/*\n!/src\n")
    diff = "--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
    assert project.redact(diff) == diff


def test_a_diff_of_some_other_env_file_loses_only_its_secrets(project):
    diff = f"--- /dev/null\n+++ b/.env\n@@ -0,0 +1,2 @@\n+PORT=80\n+TOKEN={fake_secret()}\n"
    assert "+PORT=80\n+TOKEN=__SIEVE_" in project.redact(diff)
