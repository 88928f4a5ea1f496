"""Each way of not running has a plain name and a way forward, and none looks protected."""

import os
import signal

import pytest
from playwright.sync_api import expect

from tests.real_editors import vscode


@pytest.fixture
def window(browser, workspace, home):
    """An untrusted folder on a machine that has neither ctxsieve nor Python."""
    (workspace / "plan.md").write_text("The launch is in March.\n")
    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    with (
        vscode.code_server(vscode.environment(home), ask_for_trust=True) as address,
        vscode.window(browser, address, workspace) as opened,
    ):
        yield opened


def test_from_nothing_to_running_and_through_crashes(window, home):
    page = window.page
    expect(window.status).to_contain_text("off in Restricted Mode")
    window.status.click()
    page.get_by_role("button", name="Manage Trust").click()
    page.locator(".workspace-trust-editor .monaco-button").get_by_text("Trust", exact=True).click()
    expect(window.status).to_contain_text("not installed")
    window.command("View: Close All Editors")
    window.open_walkthrough()

    window.command("ctxsieve: Install the Sidecar")
    expect(window.status).to_contain_text("needs Python")
    expect(window.toast("Python 3.11 or later, and found none")).to_contain_text("Get Python")
    expect(window.badge("plan.md")).to_have_count(0)

    launcher, pid = home / "bin" / "ctxsieve", home / "pid"
    launcher.write_text("#!/bin/sh\nexit 1\n")
    launcher.chmod(0o755)
    window.command("ctxsieve: Restart the Sidecar")
    expect(window.status).to_contain_text("stopped")
    expect(window.step("sidecar")).not_to_be_checked()

    launcher.write_text(f'#!/bin/sh\necho $$ > "{pid}"\nexec "{vscode.PROGRAM}" "$@"\n')
    window.toast("did not start").get_by_role("button", name="Restart").click()
    expect(window.step("sidecar")).to_be_checked()
    window.open("plan.md")
    expect(window.status).to_contain_text("private")
    expect(window.badge("plan.md")).to_be_visible()

    first = pid.read_text()
    os.kill(int(first), signal.SIGKILL)
    vscode.eventually(lambda: pid.read_text() not in ("", first))
    expect(window.status).to_contain_text("private")
    os.kill(int(pid.read_text()), signal.SIGKILL)
    expect(window.status).to_contain_text("stopped")
    expect(window.badge("plan.md")).to_have_count(0)
    expect(page.locator(".squiggly-info")).to_have_count(0)
