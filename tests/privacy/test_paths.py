import codecs
import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.rules.paths import PathPattern, Paths, RuleSet, literal_pattern
from ctxsieve.workspace.folders import project_of

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")


class AllFiles:
    def real_file(self, path):
        return path


def paths_for(*patterns, root="/w"):
    rules = RuleSet(root, [(pattern, PathPattern(pattern)) for pattern in patterns])
    return Paths([rules], {root: root}, "/home/me", AllFiles())


@pytest.mark.parametrize(
    "path",
    [".env", "api/.env.local", "prod.env", "tls/server.key", "~/.ssh/id_rsa", "~/.aws/credentials"],
)
def test_private_by_default(project, path):
    assert project.is_private(path)


@pytest.mark.parametrize(
    "path",
    [
        ".env.example",
        ".env.local.sample",
        "example.env",
        "~/.ssh/id_rsa.pub",
        ".env/lib/os.py",
        "tests/keys/rsa.pub.pem",
        "jwt/public.key",
    ],
)
def test_public_by_default(project, path):
    project.write(path.removeprefix("~/"), "text")
    assert not project.is_private(path.removeprefix("~/"))


@pytest.mark.parametrize(
    ("root", "pattern", "path"),
    [
        ("/private/tmp/shop", "/notes/", "/tmp/shop/notes/new.md"),
        ("/private/var/folders/a/T/shop", "/notes/", "/var/folders/a/T/shop/Notes/new.md"),
        ("/Users/me/shop", "/notes/", "/System/Volumes/Data/Users/me/shop/notes/a.md"),
        ("", "/etc/payroll/", "/private/etc/payroll/a.csv"),
    ],
)
def test_a_rule_holds_for_each_name_that_macos_has_for_a_file(root, pattern, path):
    paths = paths_for(pattern, root=root)
    assert paths.rule(path)
    assert not paths.rule(path.rpartition("/")[0] + "-old/a.md")


def test_sources_add_up(project):
    project.write(".ctxsieveignore", "a.txt\n!b.txt\n!.env\n")
    project.write(".cursorignore", "!a.txt\nb.txt\n")
    project.write("sub/.ctxsieveignore", "!a.txt\n")
    assert all(map(project.is_private, ["a.txt", "b.txt", "sub/a.txt", ".env"]))


def test_a_decision_names_its_rule(project):
    file = project.write("app/.ctxsieveignore", "# plans\n\n/plans/\n")
    assert project.redactor.paths.rule("app/plans/q3.md") == PathPattern("/plans/", str(file), 3)
    assert not project.is_private("plans/q3.md")


def test_rules_above_the_workspace_count(project):
    (project.root.parent / ".ctxsieveignore").write_text("project/notes/\n")
    assert project.is_private("notes/a.md")


def test_each_root_has_its_own_rules(project, tmp_path):
    (second := tmp_path / "second").mkdir()
    project.restart(second)
    project.register(files=[str(second / "a [1].md")])
    assert (second / ".ctxsieveignore").read_text() == "/a \\[1\\].md\n"
    assert project.is_private(second / "a [1].md")
    assert not project.is_private("a [1].md")


def test_other_tools_rules_can_be_switched_off(project, home):
    project.write(".aiexclude", "a.txt\n\\\n")
    project.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./b/**)"]}}))
    assert project.is_private("a.txt") and project.is_private("b/c.txt")
    (home / "state/settings.toml").write_text("[privacy]\nother_ignore_files = false\n")
    assert not project.is_private("a.txt") and not project.is_private("b/c.txt")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes")
def test_a_pipe_in_place_of_a_rule_file_is_reported(project):
    os.mkfifo(project.root / ".cursorignore")
    assert any(".cursorignore cannot be read" in message for _, message in project.redactor.alerts)
    os.mkfifo(project.root / ".ctxsieveignore")
    with pytest.raises(ConfigError, match="it is a pipe"):
        project.redact("text")


def test_only_the_user_can_loosen(project, home):
    assert project.is_private("certs/ca.pem")
    (home / "state/settings.toml").write_text('[privacy]\npublic = ["certs/*.pem"]\n')
    assert not project.is_private("certs/ca.pem") and project.is_private("key.pem")
    project.write(".ctxsieve.toml", '[privacy]\npublic = ["*"]\n')
    with pytest.raises(ConfigError, match=r"privacy\.public belongs in"):
        project.redact("text")


@pytest.mark.parametrize("line", ["[abc", "a\\", "[z-a]"])
def test_a_broken_rule_fails_every_request_until_it_is_mended(project, line):
    project.redact("text")
    project.write(".ctxsieveignore", f"fine\n{line}\n")
    for _ in range(2):
        with pytest.raises(ConfigError, match="line 2"):
            project.redact("text")
    project.write(".ctxsieveignore", "fine\n")
    assert project.is_private("fine")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_keep_the_form_they_were_saved_in(project, encoding):
    ignore = project.write(".ctxsieveignore", "café.md  \r\n\r\n  b.md".encode(encoding))
    settings = project.write(".ctxsieve.toml", '# mine\r\nmodel = "m"\r\n'.encode(encoding))
    project.register("c.md", env=["ACME_*"])
    assert all(map(project.is_private, ["cafe\u0301.md", "b.md", "c.md"]))
    assert ignore.read_bytes() == "café.md  \r\n\r\n  b.md\r\nc.md\r\n".encode(encoding)
    assert settings.read_bytes().startswith('# mine\r\nmodel = "m"\r\n'.encode(encoding))
    assert settings.read_bytes().count(codecs.BOM_UTF8) == (encoding == "utf-8-sig")


def test_a_name_that_the_rule_files_encoding_lacks_is_not_mangled(project):
    saved = "# Gehälter für März\nnotes/\n".encode("cp1252")
    rules = project.write(".ctxsieveignore", saved)
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        project.register("給与.md")
    assert rules.read_bytes() == saved


@needs_links
def test_links_lead_nowhere_new(project, tmp_path):
    project.write("notes/plan.md", "text")
    project.register("notes/")
    (project.root / "shortcut").symlink_to(project.root / "notes")
    (project.root / "notes/loop").symlink_to(project.root / "notes")
    (tmp_path / "elsewhere").symlink_to(project.root)
    assert project.is_private("shortcut/plan.md")
    assert project.is_private(tmp_path / "elsewhere/notes/plan.md")


@pytest.mark.parametrize(
    "path",
    [r"C:\w\Notes\PLAN.md", "c:/w/notes/plan.md", r"src\..\notes\plan.md", "/c/w/notes/plan.md"],
)
def test_windows_spellings(path):
    assert paths_for("/notes/plan.md", root="C:/w").rule(path)


@given(st.text("ab *?[]!#\\é", min_size=1, max_size=6).filter(lambda name: "\\" not in name))
def test_a_literal_pattern_matches_that_name_alone(name):
    paths = paths_for(literal_pattern(f"/{name}"))
    assert paths.listed(f"/w/{name}")
    assert not paths.listed(f"/w/{name}x") and not paths.listed("/w/x")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    "patterns",
    ["a/ !a/b.md", "a/* !a/b.md", "a/** !a/b.md", "* !*/ !*.py", "**/c /b.md", "*.md !/a/**/*.md"],
)
def test_patterns_mean_what_they_mean_to_git(tmp_path, patterns):
    files = ["a/b.md", "a/c/d.py", "a/c/e.md", "b.md", "x/a/b.md", "x/c", "y.py"]
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_text(patterns.replace(" ", "\n"))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    git = subprocess.run(["git", "check-ignore", *files], cwd=tmp_path, capture_output=True)
    paths = paths_for(*patterns.split())
    assert [name for name in files if paths.rule(name)] == git.stdout.decode().split()


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_folder_of_a_project_is_as_private_as_the_project(project, is_repository):
    host, ticket = "till-7.harbour-west.internal", "ACME-204816"
    line = "The Kestrel launch moves to the ninth of March."
    if not is_repository:
        shutil.rmtree(project.root / ".git")
    project.write(".ctxsieve.toml", "[privacy]\nenv = ['SHOP_*']\nrules.ticket = 'ACME-\\d+'\n")
    project.write(".env", f"SHOP_HOST={host}\n")
    project.write("docs/.ctxsieveignore", "plan.md\n")
    project.write("docs/plan.md", line)
    project.write("app/.ctxsieveignore", "notes/\n")
    project.root /= "app"
    project.restart()
    assert [text for text in (host, ticket, line) if text in project.redact(text)] == []
    assert "private file ../docs/plan.md" in project.redact(line)
    assert project.redact("SHOP_NAME=a1").startswith("SHOP_NAME=__SIEVE_")


def test_a_repository_of_dotfiles_does_not_make_home_a_project(tmp_path):
    (tmp_path / ".git").mkdir()
    assert project_of(tmp_path / "code/shop", home=tmp_path) == tmp_path / "code/shop"
    assert project_of(tmp_path / "code/shop", home=tmp_path.with_name("home")) == tmp_path
