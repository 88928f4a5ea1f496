"""The audit's page, in the Chromium on PATH."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from tests.fakes import fake_secret
from tests.logs import ClaudeLog
from tests.support import CTXSIEVE

CODE = "".join(f"{n}\tvalue_{n} = compute(value_{n - 1}, {n * 7919})\n" for n in range(1, 900))
MARKUP = "\"'></title></svg></style><img src=x onerror=alert(1)><script>alert(2)<\\/script>&lt;"


@pytest.fixture
def show(workspace):
    """Audits the workspace and opens the page. Any request, dialog or complaint fails the test."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    assert chromium, "Chromium is not on PATH"
    events = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(width=1280):
            command = [*CTXSIEVE, "audit", ".", "--html", "audit.html", "--json"]
            report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            page = browser.new_page(viewport={"width": width, "height": 900})
            page.route("**", lambda route: (events.append(route.request.url), route.abort()))
            page.on("console", lambda message: events.append(message.text))
            page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
            page.set_content((workspace / "audit.html").read_text(encoding="utf-8"))
            return page, report

        yield open_page
        browser.close()
    assert not events


def test_the_charts_show_the_reports_figures(workspace, show):
    for name, reads in (("dear", 5), ("cheap", 1)):
        log = ClaudeLog(name).user(f"Use {fake_secret()}")
        for _ in range(reads):
            log.tool("Read", {"file_path": "big.py"}, CODE)
        log.reply("ok").save(workspace / f"{name}.jsonl")
    page, report = show()
    assert page.locator(".card strong").first.inner_text() == f"${report['total']['cost']:.2f}"
    assert page.locator(".card.bad strong").inner_text() == "1"
    assert fake_secret() not in page.content()
    dear, cheap = page.locator(".session").all()
    recorded, sieved = (
        dear.locator(f"polyline.{n}").bounding_box() for n in ("recorded", "sieved")
    )
    [figures] = (each for each in report["sessions"] if each["session"] == "dear")
    saving = figures["saving"]["saved"] / figures["cost"]
    assert 1 - sieved["height"] / recorded["height"] == pytest.approx(saving, abs=0.05)
    results, harness = (
        dear.locator(f"polygon.{n}").bounding_box() for n in ("results", "unlogged")
    )
    assert results["height"] > 3 * harness["height"] > 0
    assert dear.locator("svg").first.locator(".tip").count() == 6
    assert not cheap.locator("svg").first.is_visible()
    cheap.locator("summary").click()
    assert cheap.locator("svg").first.is_visible()


@pytest.mark.parametrize("width", [1280, 400])
def test_a_transcript_full_of_markup_stays_text(workspace, show, width):
    log = ClaudeLog(MARKUP, harness=30_000)
    log.model = MARKUP
    log.user(f"<system-reminder>\nContents of {MARKUP}.md\n{MARKUP}").user(MARKUP)
    log.tool(MARKUP, {"x": MARKUP}, f"{MARKUP} {fake_secret()}")
    for _ in range(3):
        log.bash(f"make {MARKUP}", MARKUP, True)
    log.reply(MARKUP).add(MARKUP).save(workspace / "a&lt;'b.jsonl")
    page, _ = show(width)
    assert page.locator("img, script, [onerror], body style").count() == 0
    for section in page.locator("section").all()[1:]:
        assert "</svg></style><img src=x" in section.text_content()
    assert page.locator(".session code").get_attribute("title") == MARKUP
    assert "a&lt;'b.jsonl" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
