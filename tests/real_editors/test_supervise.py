"""Three long sessions at once, one of them the real Claude Code with side agents."""

import os
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

from ctxsieve.proxy.scripted import Turn
from tests.fakes import fake_secret
from tests.proxy.strict import results, traffic
from tests.real_agents.conftest import INSTALLED, QUIET
from tests.real_agents.setups import Claude, write
from tests.real_agents.test_agents import is_step
from tests.real_editors import vscode
from tests.real_editors.traffic import BUILD_LOG, FAILING, BillingProvider, Harness, in_a_thread
from tests.runs import source
from tests.support import sidecar

GOAL, ERRANDS = "Move the shop to the new tax rules", ("Find why the build fails", "List the rates")
PLAN = "The harbour launch moves to the ninth of March, before the rival's own event.\n"
TOKEN = fake_secret()
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
MODULES = 500  # Claude Code reads one after the other, until it is stopped


def script(received):
    if not is_step(received):
        return Turn("A title")
    done, opening = len(results(received.body)), str(received.body["messages"][0])
    module = Claude().read(f"shop/module{done % MODULES}.py")
    if ERRANDS[0] in opening and done == 4:
        return Turn("The log.", (Claude().shell("sh build.sh"),))
    if any(errand in opening for errand in ERRANDS):
        return Turn("Next.", (module,)) if done < 8 else Turn("Found.")
    if done in (10, 40):
        errand = {"description": "Look", "prompt": ERRANDS[done == 40]}
        return Turn("Delegating.", (("Agent", errand | {"subagent_type": "general-purpose"}),))
    return Turn("Next.", (Claude().read("plan.md") if done == 5 else module,))


@pytest.fixture
def provider():
    with in_a_thread(BillingProvider(script)) as serving:
        yield serving


@pytest.fixture
def env(home):
    programs = (vscode.PROGRAM, INSTALLED / "claude", shutil.which("node"), shutil.which("cat"))
    return vscode.environment(home, *programs) | QUIET


@pytest.fixture
def window(browser, workspace, env):
    write(workspace / "plan.md", PLAN)
    write(workspace / "build.sh", f"cat <<END\n{BUILD_LOG}END\n")
    write(workspace / ".ctxsieve.toml", "[alerts]\nspend_limit = 0.3\n")
    for n in range(MODULES):
        write(workspace / f"shop/module{n}.py", source(f"module{n}", 3 + n % 9))
    with vscode.code_server(env) as address, vscode.window(browser, address, workspace) as opened:
        yield opened


@contextmanager
def claude(home, workspace, env, provider):
    setup = Claude().with_key(home, workspace, provider.url)
    with (home / "claude.log").open("w") as output:
        process = subprocess.Popen(
            [vscode.PROGRAM, "run", "--", *setup.command, GOAL],
            cwd=workspace,
            env=env | setup.environ,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def fail_and_go_on(harness):
    harness.work(30)
    for _ in range(4):
        harness.run("pytest", FAILING)
    harness.run("cat plan.md", PLAN)
    harness.work(70)


def leak_and_go_on(harness):
    harness.run(f"echo '{MARKUP}'", f"{MARKUP} {TOKEN}")
    harness.work(105)


def test_three_long_sessions_are_supervised(window, provider, home, workspace, env):
    window.command("Focus on Agent Sessions View")
    expect(window.page.get_by_text("No agent has gone through")).to_be_visible()
    with (
        sidecar(workspace, env) as one,
        sidecar(workspace, env) as other,
        claude(home, workspace, env, provider) as agent,
    ):
        nightly = Harness(one, "nightly", "Mend the rounding of cents")
        docs = Harness(other, "docs", f"Describe {MARKUP}")
        with ThreadPoolExecutor() as pool:
            jobs = pool.submit(fail_and_go_on, nightly), pool.submit(leak_and_go_on, docs)
            expect(window.sessions).to_have_count(3)
            order = window.sessions.all_inner_texts()
            for count in range(20, 140, 20):
                vscode.eventually(lambda count=count: len(provider.received) > count)
            provider.pace = 2
            for job in jobs:
                job.result()
        assert window.sessions.all_inner_texts() == order
        assert f"Claude Code: {GOAL}" in order

        # The costliest step is a side agent's, and two clicks show what was cut from it.
        window.row(GOAL).click()
        page = window.webview
        expect(page.get_by_text(f"Side agent: {ERRANDS[1]}")).to_be_visible()
        window.keep_pictures("session")
        page.get_by_role("button", name="Costliest request").click()
        expect(page.locator("h2.title")).to_contain_text("sh build.sh")
        cut = page.locator(".whole del").first.inner_text().splitlines()[0]
        assert cut in BUILD_LOG and cut not in traffic(provider)
        expect(page.locator(".sent ins").first).to_contain_text("[ctxsieve:")
        window.keep_pictures("request")

        # Each alert was told once, and further traffic tells none again.
        raised = one.call("ctxsieve/editor/alerts")["alerts"]
        assert {"repeated-failure", "spend-limit"} <= {alert["code"] for alert in raised}
        assert len({alert["lead"] for alert in raised}) == 3
        told = window.take_notifications()
        for alert in raised:
            assert sum(alert["title"] in it and alert["message"] in it for it in told) == 1, told
        nightly.work(12)
        docs.work(12)

        page.get_by_role("button", name="Open in the diff editor").click()
        expect(window.page.locator(".editor.original .view-lines").first).to_contain_text("INFO")
        window.row(GOAL).click()
        page.get_by_role("button", name="Pause").click()
        expect(window.row(GOAL)).to_contain_text("paused")
        agent.wait(vscode.TIMEOUT)
        assert "this session is paused" in (home / "claude.log").read_text()
        assert provider.faults == []
        page.get_by_role("button", name="Resume").click()
        expect(window.row(GOAL)).not_to_contain_text("paused")
        assert [it for it in window.take_notifications() if it in told] == []

        # Two sessions had sent the plan, and one notification says so.
        window.command("View: Show Explorer")
        window.menu(window.file("plan.md"), "Mark Private")
        toast = window.toast("before it became private")
        expect(toast).to_contain_text("Text of plan.md left in 2 sessions")
        toast.get_by_role("button", name="Show Requests").click()
        window.pick("nightly")
        expect(page.locator("article .notice.bad")).to_contain_text("plan.md left in requests 35")
        expect(page.locator("article")).not_to_contain_text("harbour")
        page.get_by_role("button", name="All requests").click()
        expect(page.locator(".overview .notice.bad")).to_contain_text("plan.md left in requests")
        window.keep_pictures("exposed")
        page.locator("li", has_text="pytest").get_by_role("button", name="Began in").click()
        expect(page.locator("h2.title")).to_have_text("Request 31: pytest")

        window.command("ctxsieve: Open a Session")
        window.pick("docs")
        expect(page.locator("h1")).to_have_text(f"docs: Describe {MARKUP}")
        page.locator("li", has_text="github-token").get_by_role("button").click()
        expect(page.locator("article")).to_contain_text(re.compile(f"{re.escape(MARKUP)} __SIEVE"))
        expect(page.locator("main")).not_to_contain_text(TOKEN)
        expect(page.locator("img")).to_have_count(0)
