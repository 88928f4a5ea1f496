"""Pages that need JavaScript, in the Chromium on PATH."""

import json

import pytest

from ctxsieve.errors import NotFoundError
from ctxsieve.text.tokens import most_tokens
from tests.fetch.site import fetch, handbook, html, serving, settings
from tests.support import run_cli

SCRIPT = {"content-type": "text/javascript"}


@pytest.fixture
def site():
    with serving() as started:
        yield started


def test_a_shell_is_rendered_and_answers_within_1000_tokens(workspace, site):
    load = """fetch("/api", {method: "POST", body: "{}"}).then((r) => r.json()).then((data) => {
      root.textContent = "";
      root.attachShadow({mode: "open"}).innerHTML = data.page;
    })"""
    site.pages = {
        "/": html('<script>location = "/go"</script>'),
        "/go": (302, {"location": "/tea/"}, ""),
        "/tea/": html('<div id="root">Loading…</div><script type="module" src="app.js"></script>'),
        "/tea/app.js": (200, SCRIPT, load),
        "/api": (307, {"location": "/api/2"}, ""),
        "/api/2": (200, {"content-type": "application/json"}, json.dumps({"page": handbook()})),
    }
    done = run_cli("fetch", site.url, "--goal", "How hot is Sencha brewed?")
    assert done.stdout.startswith(f"Tea <{site.url}/tea/> (rendered in a browser)\n\n"), done.stderr
    assert "Sencha is brewed at 70 degrees." in done.stdout and most_tokens(done.stdout) < 1000
    assert site.requests == list(site.pages)


def test_a_rendered_page_reaches_only_what_the_user_allows(workspace, home, site):
    settings(home, f'allow = ["{site.host}"]')
    with serving() as other:
        script = f"""
          const tried = [fetch("{other.url}/fetch"), fetch("/out")];
          tried.push(new Promise((done) => new WebSocket("ws://{other.host}/ws").onerror = done));
          new Worker(URL.createObjectURL(new Blob(['fetch("{other.url}/worker")'])));
          navigator.sendBeacon("{other.url}/beacon");
          Promise.allSettled(tried).then(() => root.innerHTML = {json.dumps(handbook())});
        """
        embedded = f'<iframe src="{other.url}/frame"></iframe><img src="{other.url}/image">'
        site.pages["/"] = html(f'<div id="root"></div>{embedded}<script>{script}</script>')
        site.pages["/out"] = (302, {"location": f"{other.url}/redirected"}, "")
        text = fetch(workspace, site.url, typed_by_user=False, goal="Sencha")["text"]
        assert "70 degrees" in text and f"{other.host} is a local or private address" in text
        assert not other.requests


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("location = '/wall'", "bot wall"),
        ("throw new Error()", "no content, even in a browser: one of its scripts failed"),
    ],
)
def test_a_page_that_stays_without_content_is_an_error(workspace, site, script, cause):
    site.pages["/"] = html(f'<div id="root"></div><script>{script}</script>')
    site.pages["/wall"] = (403, {}, html('<script src="/captcha.js"></script>'))
    with pytest.raises(NotFoundError, match=cause):
        fetch(workspace, site.url)
    assert "/captcha.js" not in site.requests
