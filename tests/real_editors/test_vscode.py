"""The installed extension, used through its interface. The tests share one window."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.fakes import fake_secret
from tests.real_editors import vscode
from tests.support import RpcError, sidecar

TOKEN = fake_secret()
PLAN = "The launch moves to the ninth of March, pending the audit of the warehouse."
FILES = {
    "plan.md": f"# Plan\n\n{PLAN}\n",
    "app.py": f'import os\n\nKEY = "{TOKEN}"\n\n\ndef total():\n' + "    n = 1000 + 1000\n" * 25,
    "a.txt": "alpha\n",
    "b.txt": "beta\n",
    ".ctxsieve.toml": "[alerts]\nspend_limit = 1\n",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("my shop")
    for name, text in FILES.items():
        (root / name).write_text(text)
    return root


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return vscode.environment(tmp_path_factory.mktemp("home"), vscode.PROGRAM)


@pytest.fixture(scope="module")
def shared_window(browser, project, env):
    vscode.commit(project, env)
    with vscode.code_server(env) as address, vscode.window(browser, address, project) as opened:
        yield opened


@pytest.fixture
def window(shared_window):
    for title in ("Notifications: Clear All Notifications", "View: Close All Editors"):
        shared_window.command(title)
    if not shared_window.file("app.py").is_visible():
        shared_window.command("View: Show Explorer")
    return shared_window


@pytest.fixture
def harness(project, env):
    """Another process, as an agent in the background would have."""
    with sidecar(project, env) as started:
        yield started


def bundle(harness, session, text):
    request = {"model": "gpt-5", "messages": [{"role": "user", "content": text}]}
    return harness.call(
        "ctxsieve/context/bundle", session=session, format="openai-chat", request=request
    )


def ctxsieve(project, env, *arguments):
    command = [vscode.PROGRAM, *arguments]
    return subprocess.run(
        command, cwd=project, env=env, capture_output=True, text=True, check=False
    )


def shown(text):
    """The editor draws spaces as non-breaking ones."""
    return re.compile(text.replace(" ", r"\s"))


def test_the_walkthrough_ticks_what_has_happened(window, harness):
    window.open("a.txt")
    expect(window.status).to_contain_text("tokens")
    window.open_walkthrough()
    expect(window.step("sidecar")).to_be_checked()

    window.command("Focus on Agent Sessions View")
    expect(window.page.get_by_text("No agent has gone through")).to_be_visible()
    expect(window.step("agent")).not_to_be_checked()
    bundle(harness, "first", "Hello")
    expect(window.step("agent")).to_be_checked()


def test_the_walkthrough_shows_its_pictures(window):
    window.open_walkthrough()
    for step, picture in [("private", "Private files"), ("agent", "A scripted session")]:
        window.page.locator(f"[data-step-id$='#{step}'] .step-title").click()
        image = window.webview.get_by_alt_text(picture)
        expect(image).to_be_visible()
        expect(image).not_to_have_js_property("naturalWidth", 0)


def test_a_file_is_marked_private_and_made_public(window, harness):
    assert PLAN in json.dumps(bundle(harness, "before", PLAN))
    window.open("plan.md")
    expect(window.code).to_contain_text(shown(r"file: ~\d+ tokens"))

    window.menu(window.file("plan.md"), "Mark Private")
    expect(window.badge("plan.md")).to_be_visible()
    expect(window.page.locator(".squiggly-info")).to_be_visible()
    expect(window.code).to_contain_text(shown(r"private: ~\d+ tokens withheld"))
    expect(window.status).to_contain_text("private")
    assert "ninth of March" not in json.dumps(bundle(harness, "before", PLAN))

    window.command("ctxsieve: Preview What an Agent Would See")
    preview = window.page.locator(".editor.modified .view-lines:not(.line-delete)")
    expect(preview).to_contain_text("withheld")
    expect(preview).not_to_contain_text("March")

    window.menu(window.page.locator(".tab").first, "Make Public")
    expect(window.badge("plan.md")).to_have_count(0)
    expect(preview).to_contain_text("March")
    assert PLAN in json.dumps(bundle(harness, "after", PLAN))


def test_several_files_and_the_rules_view(window, project):
    window.file("a.txt").click()
    window.file("b.txt").click(modifiers=["Control"])
    window.menu(window.file("b.txt"), "Mark Private")
    expect(window.badge("a.txt")).to_be_visible()
    expect(window.badge("b.txt")).to_be_visible()

    window.command("Focus on Privacy Rules View")
    window.row("/a.txt").hover()
    window.row("/a.txt").get_by_role("button", name="Remove").click()
    expect(window.row("/a.txt")).to_have_count(0)
    expect(window.row("/b.txt")).to_be_visible()

    (project / ".cursorignore").write_text("*.sql\n")
    expect(window.row("*.sql")).to_contain_text(".cursorignore")
    window.command("ctxsieve: Mark a Variable Private")
    window.answer("Keep a variable's value", "SHOP_HOST")
    expect(window.row("SHOP_HOST").last).to_contain_text(".ctxsieve.toml")


def test_a_secret_its_preview_and_its_quick_fix(window):
    window.open("app.py")
    expect(window.page.locator(".squiggly-warning")).to_be_visible()
    expect(window.code).to_contain_text(shown(r"def total\(\): ~\d+ tokens"))

    window.command("ctxsieve: Preview What an Agent Would See")
    preview = window.page.locator(".editor.modified .view-lines:not(.line-delete)")
    expect(preview).to_contain_text("__SIEVE_github_token")
    expect(preview).not_to_contain_text(TOKEN)

    window.open("app.py")
    window.code.get_by_text(TOKEN).click()
    window.command("Quick Fix...")
    fixes = window.page.locator(".action-widget").first
    expect(fixes).to_contain_text("Allow this github-token")
    window.page.keyboard.press("Enter")
    expect(window.page.locator(".squiggly-warning")).to_have_count(0)
    window.command("Focus on Privacy Rules View")
    allowed = window.row("github-token in app.py")
    allowed.hover()
    allowed.get_by_role("button", name="Remove").click()
    expect(window.page.locator(".squiggly-warning")).to_be_visible()


def test_the_status_item_and_the_hint_toggle(window):
    window.open("app.py")
    expect(window.status).to_contain_text(re.compile(r"~\d+ tokens · ~\$0\.0"))
    before = window.status.inner_text().split("·")[1]
    window.status.click()
    window.pick("claude-opus-4-1")
    expect(window.status).not_to_contain_text(before)
    cost = window.status.inner_text().split("·")[1].strip()
    expect(window.code).to_contain_text(cost)

    window.command("Select All")
    expect(window.status).to_contain_text("selected")
    window.command("ctxsieve: Toggle Cost Hints")
    expect(window.code).not_to_contain_text("tokens")
    window.command("ctxsieve: Toggle Cost Hints")
    expect(window.code).to_contain_text("tokens")


def test_a_bundle_is_copied(window, project, env):
    window.menu(window.file("app.py"), "Copy Bundle for a Goal")
    window.answer("What is the goal?", "Simplify total")
    window.answer("Budget in tokens", "2000")
    expect(window.toast("Copied")).to_contain_text("1 redaction")
    copied = window.page.evaluate("navigator.clipboard.readText()")
    assert "Simplify total" in copied
    assert "def total():" in copied
    assert TOKEN not in copied

    for command, listed in ((["ledger"], True), (["audit", "--ledger"], False)):
        said = ctxsieve(project, env, *command, "--json").stdout
        assert ("copied from the editor" in said) is listed


def test_with_no_file_chosen_the_bundle_is_of_the_workspace(window, project):
    (project / "node_modules").mkdir()
    (project / "node_modules/total.js").write_text("var total = 'installed';\n")
    window.command("ctxsieve: Copy Bundle for a Goal")
    expect(window.picker).to_contain_text("the whole workspace")
    window.answer("What is the goal?", "Simplify total")
    window.answer("Budget in tokens", "300")
    expect(window.toast("Copied")).to_contain_text("Only passages of 1 file")
    copied = window.page.evaluate("navigator.clipboard.readText()")
    assert '<file path="app.py" lines=' in copied and "def total():" in copied
    assert "installed" not in copied and "recall" not in copied


def test_a_binary_file_has_no_preview(window, project):
    (project / "logo.png").write_bytes(b"\x89PNG" + bytes(100))
    window.menu(window.file("logo.png"), "Preview What an Agent Would See")
    expect(window.toast("binary")).to_be_visible()
    expect(window.page.locator(".tab")).to_have_count(0)


def test_a_session_in_another_process_is_shown_live(window, harness, project):
    name = "night [shift](command:a)"
    window.command("Focus on Agent Sessions View")
    report = bundle(harness, name, f"Deploy with {TOKEN}")["report"]
    expect(window.row(name)).to_be_visible()
    window.row(name).locator(".monaco-tl-twistie").click()
    expect(window.row("1 redaction")).to_be_visible()
    expect(window.row("Nothing saved yet")).to_be_visible()

    usage = {"inputTokens": 2_000_000}
    harness.call("ctxsieve/ledger/record", session=name, sequence=report["sequence"], usage=usage)
    expect(window.row("Spent: $2.50")).to_be_visible()
    expect(window.toast("limit")).to_contain_text("[shift]")
    window.toast("limit").get_by_role("button", name="Show").click()
    expect(window.webview.locator("article")).to_contain_text("Deploy with __SIEVE_github_token")

    (project / ".ctxsieve.toml").write_text("[alerts]\nspend_limit = 2\n")
    bundle(harness, name, "Go on")
    window.toast("limit of $2.00").get_by_role("button", name="Pause").click()
    expect(window.row(name).first).to_contain_text("paused")
    with pytest.raises(RpcError, match="paused"):
        bundle(harness, name, "Go on")
    window.row(name).first.hover()
    window.row(name).first.get_by_role("button", name="Resume Session").click()
    expect(window.row(name).first).not_to_contain_text("paused")
    bundle(harness, name, "Go on")


def test_sessions_stay_live_after_the_store_is_set_aside(window, harness, project, env):
    window.command("Focus on Agent Sessions View")
    bundle(harness, "lost", "Hello")
    expect(window.row("lost")).to_be_visible()

    store = Path(env["CTXSIEVE_HOME"], "store")
    with closing(sqlite3.connect(store / "1" / "cache.db")) as database, database:
        database.execute("UPDATE Cache SET value = zeroblob(2000) WHERE key LIKE '%ledger/%'")
    ctxsieve(project, env, "doctor")
    assert (store / "2").is_dir()
    window.expect_notified("The store was damaged")
    expect(window.row("lost")).to_have_count(0)
    for name in ("sooner", "later"):
        bundle(harness, name, "Hello")
        expect(window.row(name)).to_be_visible()


def test_the_audit_page_opens(window, project, env):
    usage = {"input_tokens": 1234, "output_tokens": 56}
    messages = [
        {"role": "user", "content": "Fix the cart"},
        {
            "role": "assistant",
            "id": "m",
            "model": "claude-sonnet-4-5",
            "content": "Done",
            "usage": usage,
        },
    ]
    logs = Path(env["HOME"], ".claude", "projects", re.sub(r"\W|_", "-", str(project)))
    logs.mkdir(parents=True)
    common = {"sessionId": "s", "cwd": str(project), "timestamp": "2026-01-01T00:00:00Z"}
    records = (common | {"type": m["role"], "uuid": m["role"], "message": m} for m in messages)
    (logs / "s.jsonl").write_text("\n".join(map(json.dumps, records)))

    window.command("ctxsieve: Audit Agent Logs")
    expect(window.webview.locator("body")).to_contain_text("claude-sonnet-4-5")
    window.keep_pictures("audit")


def test_rules_follow_the_explorer_and_a_lost_one_is_flagged(window, project):
    (project / "docs" / "hr").mkdir(parents=True)
    for name in ("docs/hr/pay.txt", "docs/open.txt"):
        (project / name).write_text(f"All about {name}\n")
    window.file("docs").click()
    window.menu(window.file("hr"), "Mark Private")
    window.file("hr").click()
    expect(window.badge("pay.txt")).to_be_visible()
    window.file("b.txt").click()  # a selected row has the selection's colour

    def colour(name):
        label = window.file(name).locator(".monaco-icon-label")
        return label.evaluate("label => getComputedStyle(label).color")

    # Git has turned the folder's badge into a dot, but the colour is ours.
    vscode.eventually(lambda: colour("app.py") != colour("open.txt") == colour("docs"))
    vscode.eventually(lambda: colour("hr") == colour("pay.txt") != colour("open.txt"))

    window.rename("docs", "papers")
    vscode.eventually(lambda: "/papers/hr/" in (project / ".ctxsieveignore").read_text())
    assert "/docs/" not in (project / ".ctxsieveignore").read_text()

    (project / "papers" / "hr").rename(project / "papers" / "staff")
    window.toast("/papers/hr/ matches nothing").get_by_role("button", name="Show Rules").click()
    expect(window.row("/papers/hr/")).to_contain_text("matches nothing")
    (project / "papers" / "staff").rename(project / "papers" / "hr")
    expect(window.row("/papers/hr/")).not_to_contain_text("matches nothing")


def test_make_public_does_what_it_can(window, project):
    (project / ".env").write_text("A=1\n")
    window.menu(window.file("a.txt"), "Mark Private")
    expect(window.badge("a.txt")).to_be_visible()
    window.file(".env").click()
    window.file("a.txt").click(modifiers=["Control"])
    window.menu(window.file("a.txt"), "Make Public")
    expect(window.toast(".env stays private")).to_be_visible()
    expect(window.badge("a.txt")).to_have_count(0)


def test_the_quick_fix_asks_before_a_whole_folder_turns_public(window, project):
    (project / "legal").mkdir()
    (project / "legal" / "nda.txt").write_text("The parties agree.\n")
    window.menu(window.file("legal"), "Mark Private")
    window.file("legal").click()
    window.open("nda.txt")
    expect(window.page.locator(".squiggly-info")).to_be_visible()
    window.command("Quick Fix...")
    expect(window.page.locator(".action-widget").first).to_contain_text("Make /legal/ public")
    window.page.keyboard.press("Enter")
    question = window.toast("Remove the rule /legal/?")
    expect(question).to_be_visible()
    expect(window.badge("nda.txt")).to_be_visible()
    question.get_by_role("button", name="Remove Rule").click()
    expect(window.badge("nda.txt")).to_have_count(0)


def test_broken_settings_never_look_protected(window, project, harness):
    bundle(harness, "last", "Hello")
    window.menu(window.file("b.txt"), "Mark Private")
    expect(window.badge("b.txt")).to_be_visible()
    (project / ".ctxsieve.toml").write_text("# ours\n\n[privacy]\npath = []\n")
    expect(window.status).to_contain_text("cannot read the rules")
    expect(window.badge("b.txt")).to_have_count(0)
    window.menu(window.file("b.txt"), "Make Public")
    expect(window.toast("line 4")).to_contain_text("did you mean paths?")
    window.command("Focus on Agent Sessions View")
    sessions = window.page.locator(".sidebar .pane", has_text="Agent Sessions")
    expect(sessions).to_contain_text("did you mean")

    (project / ".ctxsieve.toml").write_text(FILES[".ctxsieve.toml"])
    expect(window.page.locator(".sidebar")).not_to_contain_text("did you mean")
    window.command("View: Show Explorer")
    expect(window.badge("b.txt")).to_be_visible()


def test_the_oldest_of_260_requests_and_of_25_sessions_are_reached(window, harness):
    for n in range(260):
        bundle(harness, "long", f"Question {n + 1} " + "and more " * (300 if n == 200 else 0))
    for n in range(25):
        bundle(harness, f"short{n}", "Hello")
    window.command("Focus on Agent Sessions View")
    expect(window.row("short24")).to_be_visible()
    window.page.keyboard.press("End")
    window.row("Show older sessions").click()
    expect(window.row("Show older sessions")).to_have_count(0)
    window.command("ctxsieve: Open a Session")
    window.pick("long: Question 1")

    page = window.webview
    expect(page.locator("tbody tr").first).to_contain_text("“Question 1”")
    page.get_by_role("button", name="Last").press("Enter")
    expect(page.locator("tbody tr").last).to_contain_text("“Question 260”")
    page.get_by_role("button", name="Cost", exact=True).press("Enter")
    expect(page.locator("tbody tr").first).to_contain_text("Question 201")
    for key in ("End", "ArrowLeft", "Enter"):
        page.get_by_role("slider").press(key)
    expect(page.locator("h2.title")).to_contain_text("Request 259")
    window.page.keyboard.press("Escape")
    expect(page.get_by_role("slider")).to_be_focused()
