"""From a new installation to a covered agent, with the real Claude Code in VS Code's terminal."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import closing
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from ctxsieve.proxy.scripted import Turn
from tests.proxy.strict import StrictProvider, results, traffic
from tests.real_agents.conftest import INSTALLED, QUIET
from tests.real_agents.setups import LOGIN, Claude, write
from tests.real_agents.test_agents import is_step
from tests.real_editors import vscode
from tests.real_editors.traffic import in_a_thread

PLAN = "The harbour launch moves to the ninth of March, before the rival's own event.\n"


def read_the_plan(received):
    if not is_step(received):
        return Turn("A title")
    if results(received.body):
        return Turn("That is all there is.")
    return Turn("I will look.", (Claude().read("plan.md"),))


@pytest.fixture
def provider():
    with in_a_thread(StrictProvider(read_the_plan)) as serving:
        yield serving


@pytest.fixture
def env(home, workspace, provider):
    """A user who has logged in to Claude Code, and has never heard of ctxsieve."""
    trusted = {str(workspace): {"hasTrustDialogAccepted": True}}
    write(home / ".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    login = {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_AUTH_TOKEN": LOGIN}
    write(home / ".claude" / "settings.json", {"env": login})
    programs = (vscode.PROGRAM, INSTALLED / "claude", shutil.which("node"))
    return vscode.environment(home, *programs) | QUIET


@pytest.fixture
def window(browser, workspace, env):
    write(workspace / "plan.md", PLAN)
    vscode.commit(workspace, env)
    settings = {"window.dialogStyle": "custom", "chat.disableAIFeatures": False}
    with (
        vscode.code_server(env, settings) as address,
        vscode.window(browser, address, workspace) as opened,
    ):
        yield opened


def status(workspace, env):
    command = [vscode.PROGRAM, "status", "--json"]
    return json.loads(subprocess.check_output(command, cwd=workspace, env=env))


def answers(address):
    with closing(socket.socket()) as probe:
        return probe.connect_ex((urlsplit(address).hostname, urlsplit(address).port)) == 0


def test_a_file_marked_private_is_kept_from_plain_claude(window, provider, workspace, home, env):
    expect(window.status).to_contain_text("not covered")
    window.menu(window.file("plan.md"), "Mark Private")
    offer = window.toast("can still read what you mark private")
    expect(offer).to_contain_text("Claude Code")
    offer.get_by_role("button", name=re.compile("^Cover")).click()
    expect(window.toast("Claude Code is protected")).to_be_visible()
    expect(window.status).to_contain_text("protected")

    window.command("Terminal: Create New Terminal")
    expect(window.terminal).to_contain_text(re.compile(r"[$#]"))
    window.type_in_terminal("claude")
    expect(window.terminal).to_contain_text(re.compile(r"Claude\sCode"))
    window.type_in_terminal("What is in the plan?")
    expect(window.terminal).to_contain_text(re.compile(r"That\sis\sall\sthere\sis"))
    (result,) = results([it for it in provider.received if is_step(it)][-1].body)
    assert "withheld" in result and "plan.md" in result
    assert "harbour" not in traffic(provider) and provider.faults == []
    window.command("Focus on Agents View")
    expect(window.row("Last traffic")).to_be_visible()
    expect(window.row("bypassed")).to_have_count(0)

    # Around the launcher, the same script does get the file, and the window says so.
    around = [INSTALLED / "claude", "-p", "What is in the plan?"]
    subprocess.run(around, cwd=workspace, env=env, stdin=subprocess.DEVNULL, check=True)
    assert "harbour" in traffic(provider)
    window.expect_notified("ran 1 session here without ctxsieve")
    expect(window.row("1 session bypassed")).to_be_visible()

    window.menu(window.row("Claude Code").first, "Stop Covering")
    window.page.get_by_role("dialog").get_by_role("button", name="Stop Covering").click()
    expect(window.status).to_contain_text("not covered")
    assert not (home / ".bashrc").exists()


def test_an_agent_with_a_base_url_from_cover_to_removal(window, provider, workspace, home, env):
    """Cline is played by its settings file and one request, and Continue by its file."""
    anthropic = {"settings": {"provider": "anthropic", "baseUrl": f"{provider.url}/v1"}}
    saved = {"lastUsedProvider": "anthropic", "providers": {"anthropic": anthropic}}
    cline = write(home / ".cline/data/settings/providers.json", saved)
    original = cline.read_bytes()
    models = "models:\n  - name: Sonnet\n    provider: anthropic\n"
    config = write(home / ".continue/config.yaml", models)
    write(workspace / ".ctxsieveignore", "/plan.md\n")

    window.command("ctxsieve: Cover Agents")
    dialog = window.page.get_by_role("dialog").filter(has_text="Cover Claude Code")
    expect(dialog).to_contain_text("~/.cline/data/settings/providers.json")
    dialog.get_by_role("button", name="Cover", exact=True).click()
    address = vscode.eventually(lambda: status(workspace, env)["address"])
    expect(window.code).to_contain_text("apiBase")
    expect(window.code).to_contain_text(address)
    expect(window.status).to_contain_text("Continue not covered")
    config.write_text(f"{models}    apiBase: {address}/continue/https/api.anthropic.com/v1/\n")
    window.command("Focus on Agents View")
    expect(window.status).to_contain_text("ctxsieve: protected")

    vscode.eventually(lambda: answers(address))
    base_url = json.loads(cline.read_text())["providers"]["anthropic"]["settings"]["baseUrl"]
    messages = [{"role": "user", "content": f"Translate this:\n{PLAN}"}]
    body = {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": messages}
    headers = {"content-type": "application/json", "x-api-key": LOGIN}
    urlopen(Request(f"{base_url}/messages", json.dumps(body).encode(), headers)).close()
    assert "Translate this" in traffic(provider) and "harbour" not in traffic(provider)

    window.command("MCP: List Servers")
    window.pick("ctxsieve")
    window.pick("Start Server")
    expect(window.page.locator(".part.panel")).to_contain_text(
        re.compile(r"Discovered\s\d+\stools")
    )

    # Closing a window is no removal: the next one serves the address again.
    window.page.reload()
    expect(window.status).to_contain_text("protected")
    vscode.eventually(lambda: answers(address))
    assert address in cline.read_text()

    vscode.manage_extensions(env, "--uninstall-extension", "ctxsieve.ctxsieve")
    window.page.goto("about:blank")
    vscode.eventually(lambda: not answers(address))
    vscode.eventually(lambda: cline.read_bytes() == original)
    vscode.eventually(lambda: "apiBase: https://api.anthropic.com/v1/" in config.read_text())
    levels = {agent["name"]: agent["level"] for agent in status(workspace, env)["agents"]}
    assert (levels["claude"], levels["cline"]) == ("protected", "not covered")
