import json

import pytest

from ctxsieve.errors import SieveError
from ctxsieve_protocol import methods
from tests.fakes import fake_secret
from tests.support import run_cli, sidecar

LINE = "The Kestrel launch moves to the ninth of March"


def test_a_rule_added_elsewhere_covers_the_very_next_request(project):
    project.write("notes/plan.md", LINE)
    with sidecar(project.root) as server:
        handle = server.call("ctxsieve/output/compact", text=LINE, command="cat copy.md")["handle"]
        assert server.call("ctxsieve/context/recall", handle=handle)["text"] == LINE
        added = run_cli("private", "add", "plan.md", "-e", "ACME_*", cwd=project.root / "notes")
        assert added.stdout == "Private now: plan.md, ACME_*\n" and "ACME_*" in added.stderr
        assert "withheld" in server.call("ctxsieve/text/redact", text=LINE)["text"]
        assert "Kestrel" not in server.call("ctxsieve/context/recall", handle=handle)["text"]
        explained = run_cli("private", "list", "notes/plan.md").stdout
        assert explained == "notes/plan.md: private by /notes/plan.md (.ctxsieveignore:1)\n"
        assert run_cli("private", "remove", "notes/plan.md", "-e", "ACME_*").returncode == 0
        assert server.call("ctxsieve/text/redact", text=LINE)["text"] == LINE
        assert server.call("ctxsieve/privacy/list")["env"] == []


def test_a_path_outside_the_workspace_stays_out_of_its_files(project, home):
    (diary := home / "diary.md").write_text(LINE)
    project.register(files=[str(diary)])
    assert "~/diary.md" in (home / "state/settings.toml").read_text()
    assert not (project.root / ".ctxsieveignore").exists()
    assert "from private file ~/diary.md" in project.redact(LINE)


@pytest.mark.parametrize(
    ("method", "params", "cause"),
    [
        ("register", {"paths": ["fine", "a\n!b"]}, "one line"),
        ("register", {"paths": ["fine", "[a"]}, "not a valid gitignore pattern"),
        ("register", {"paths": ["fine"], "env": ["A=b"]}, "letters, digits"),
        ("register", {"paths": ["fine", fake_secret()]}, "looks like a secret"),
        ("unregister", {"paths": ["never"]}, "no such rule"),
        ("unregister", {"paths": [".env"]}, "private by default"),
        ("unregister", {"files": [".env.local"]}, "private by default"),
        ("unregister", {"files": ["dist/a.js"]}, "by the rule dist/"),
        ("unregister", {"paths": ["dist/"]}, "another tool's"),
    ],
)
def test_bad_rules_change_nothing(project, method, params, cause):
    project.write(".cursorignore", "dist/")
    method = methods()[f"ctxsieve/privacy/{method}"]
    with pytest.raises(SieveError, match=cause):
        project.service.call(method, method.params(**params))
    assert not (project.root / ".ctxsieveignore").exists()


def test_redact(project):
    project.write(".env", "A=1\n")
    done = run_cli("redact", stdin=f"key {fake_secret()}\r\n".encode("utf-16"))
    assert done.stdout == f"key {project.redact(fake_secret())}\r\n"
    assert run_cli("redact", ".env").stdout.startswith("[ctxsieve: withheld")


def test_scan_fails_until_each_finding_is_dealt_with(project):
    project.write(".env", f"KEY={fake_secret(seed=1)}\n")
    project.write("node_modules/a.js", fake_secret(seed=2))
    project.write("app.py", f"import os\nkey = '{fake_secret()}'\n")
    done = run_cli("scan", "--json")
    report = json.loads(done.stdout)
    [hit] = report["findings"]
    assert done.returncode == 1 and fake_secret() not in done.stdout
    assert (hit["path"], hit["line"], hit["column"]) == ("app.py", 2, 8)
    assert [private["path"] for private in report["private"]] == [".env"]
    run_cli("private", "allow", hit["hash"])
    done = run_cli("scan")
    assert done.returncode == 0 and "1 private, no findings" in done.stdout


def test_a_mistyped_path_is_pointed_out(workspace):
    (workspace / "notes").mkdir()
    said = run_cli("private", "add", "notes", "nots", "*.sql", cwd=workspace).stdout
    assert said.count("There is no") == 1 and "There is no nots " in said
