import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ctxsieve import cli
from ctxsieve.workspace import git as git_module
from tests.fakes import fake_key, fake_secret
from tests.inprocess import InProcess

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

TOKEN, OTHER = fake_secret(seed=1), fake_secret(seed=2)
LINE = "The Kestrel launch moves to the ninth of March"
BASELINE = Path(".ctxsieve-baseline")


@pytest.fixture(autouse=True)
def repository(workspace, monkeypatch):
    monkeypatch.setattr(cli, "tune_memory", lambda: None)
    git("init", "-q")


def git(*arguments, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    return subprocess.run(["git", *identity, *arguments], check=check, capture_output=True)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def stage(name, content):
    write(name, content)
    git("add", "-f", "--", name)


def scan(*options):
    done = CliRunner().invoke(cli.main, ["scan", *options])
    assert TOKEN not in done.output and OTHER not in done.output
    return done


def found(*options):
    done = scan("--json", *options)
    findings = json.loads(done.stdout)["findings"]
    assert done.exit_code == (1 if findings else 0)
    return sorted((Path(it["path"]).as_posix(), it["kind"]) for it in findings)


def test_the_index_is_scanned_and_not_the_working_tree(monkeypatch):
    monkeypatch.setattr(git_module, "_BATCH", 50)
    stage("a cleaned.py", TOKEN)
    stage("deleted é.txt", TOKEN.encode("utf-16"))
    stage("empty", "")
    stage("image.png", b"\x89PNG\0\0\xff\n" + bytes(range(256)))
    stage("later.py", "x = 1\n")
    stage("node_modules/a.js", TOKEN)
    write("a cleaned.py", "clean")
    Path("deleted é.txt").unlink()
    write("later.py", TOKEN)
    write("untracked.py", TOKEN)
    names = ["a cleaned.py", "deleted é.txt", "node_modules/a.js"]
    assert found("--staged") == [(name, "github-token") for name in names]
    assert len(found("--staged", "node_modules")) == 1
    git("config", "diff.relative", "true")
    monkeypatch.chdir("node_modules")
    assert len(found("--staged")) == 3


def test_only_what_a_commit_adds_or_changes_counts():
    for name in ("kept.py", "removed.py", "moved.py", ".env"):
        stage(name, f"{name} {fake_secret(seed=name)}")
    git("commit", "-qm", "first")
    assert found("--staged") == []
    git("rm", "-q", "removed.py", ".env")
    git("mv", "moved.py", "there.py")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},submodule")
    assert found("--staged") == [("there.py", "github-token")]


def test_a_staged_private_file_fails_and_so_does_text_from_one():
    write(".ctxsieveignore", "notes/\n")
    stage("notes/plan.md", LINE)
    stage("README.md", f"Hello\n{LINE}\n")
    stage("signing.p12", b"\0\1\2")
    Path("signing.p12").unlink()
    names = ["README.md", "notes/plan.md", "signing.p12"]
    assert found("--staged") == [(name, "private-file") for name in names]
    assert "signing.p12: staged, but private by *.p12" in scan("--staged").stdout


def test_staged_needs_a_repository(workspace):
    (workspace / ".git/HEAD").unlink()
    done = scan("--staged")
    assert done.exit_code == 2 and "not a git repository" in done.output


def test_as_a_hook_it_sees_what_commit_all_is_about_to_add():
    stage("app.py", "x = 1\n")
    git("commit", "-qm", "first")
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    entry = hooks.partition("entry: ")[2].partition("\n")[0]
    python = shlex.quote(Path(sys.executable).as_posix())
    write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {python} -I -m {entry}\n")
    Path(".git/hooks/pre-commit").chmod(0o755)
    write("app.py", f"key = '{TOKEN}'\n")
    done = git("commit", "-am", "second", check=False)
    assert done.returncode == 1 and b"app.py:1:8: github-token" in done.stderr


def test_what_git_ignores_is_skipped_unless_named_or_tracked():
    write(".gitignore", "build/\n*.log\n")
    write(".gitattributes", "vendor/** linguist-vendored\n")
    for name in ("build/out.js", "run.log", "vendor/lib.js"):
        write(name, TOKEN)
    stage("tracked.log", TOKEN)
    assert [name for name, _ in found()] == ["tracked.log", "vendor/lib.js"]
    assert [name for name, _ in found("build", "run.log")] == ["build/out.js", "run.log"]
    assert len(found("--no-ignore")) == 4


def test_sarif_gives_places_and_no_values():
    write(".ctxsieveignore", "*.sq[l]\n")
    stage("src/my app#1.py", f"import os\nkey = '{TOKEN}'\n")
    stage("dump.sql", "select 1")
    done = scan("--staged", "--sarif")
    log = json.loads(done.stdout)
    [run] = log["runs"]
    private, token = run["results"]
    assert done.exit_code == 1 and log["version"] == "2.1.0"
    assert private["message"]["text"] == r"This file is private by *.sq\[l\]"
    assert token["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/my%20app%231.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 2, "startColumn": 8, "endLine": 2, "endColumn": 8 + len(TOKEN)},
    }
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert rules == [token["ruleId"], private["ruleId"]]
    assert json.loads(scan("--staged", "--json").stdout)["findings"][1]["hash"] not in done.stdout
    git("reset", "-q")
    assert json.loads(scan("--staged", "--sarif").stdout)["runs"][0]["results"] == []


def test_a_baseline_holds_on_another_machine(workspace, tmp_path, monkeypatch):
    text = f"a = '{TOKEN}'\n{fake_key()}\n"
    write("tests/my data.py", text)
    allowed = json.loads(scan("--json").stdout)["findings"][0]["hash"]
    InProcess(workspace).call("ctxsieve/privacy/allow", hash=allowed)
    assert scan("--accept").exit_code == 0
    saved = BASELINE.read_text()
    assert allowed not in saved and not any(TOKEN[i : i + 6] in saved for i in range(34))
    assert scan("--accept").exit_code == 0 and BASELINE.read_text() == saved

    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "clone"))
    monkeypatch.setenv("CTXSIEVE_HOME", str(tmp_path / "another user"))
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    write("tests/my data.py", f"# moved down\n{text}".replace("\n", "\r\n"))
    write(BASELINE, f"\n{saved}\n".replace("\n", "\r\n").encode("utf-8-sig"))
    git("add", ".")
    assert found() == found("--staged") == []
    write("tests/my data.py", text.replace(TOKEN, OTHER))
    write("copy.py", fake_key())
    assert [name for name, _ in found()] == ["copy.py", "tests/my data.py"]


def test_a_baseline_lets_nothing_out_to_a_model(workspace):
    stage("app.py", TOKEN)
    stage("tests/server.pem", LINE)
    assert scan("--staged", "--accept").exit_code == 0
    assert found("--staged") == [] and "accepts 2 findings" in scan("--staged").stdout
    sent = InProcess(workspace).call("ctxsieve/text/redact", text=f"{TOKEN}\n{LINE}")["text"]
    assert TOKEN not in sent and "Kestrel" not in sent


def test_a_broken_baseline_is_an_error_and_is_not_overwritten():
    write("app.py", TOKEN)
    write(BASELINE, "# ours\n<<<<<<< HEAD\n")
    done = scan("--accept")
    assert done.exit_code == 2 and f"{os.sep}{BASELINE}, line 2" in done.output
    assert BASELINE.read_text() == "# ours\n<<<<<<< HEAD\n"
