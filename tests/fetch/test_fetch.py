import json
import sys
from urllib.parse import quote

import pytest

from ctxsieve.errors import ConfigError, InputError, NotFoundError
from ctxsieve.text.tokens import most_tokens
from tests.fakes import fake_secret
from tests.fetch.site import fetch, handbook, html, serving, settings
from tests.inprocess import InProcess
from tests.mcp.test_server import connect, text_of
from tests.support import on_disk, run_cli

QUESTION = "How hot is Sencha brewed?"
SHELL = html('<div id="root"></div><script src="/app.js"></script>')


@pytest.fixture
def site():
    with serving() as started:
        started.pages["/"] = html(handbook())
        yield started


def test_the_command_narrows_a_page_and_keeps_the_rest(workspace, site):
    site.pages["/old"] = (301, {"location": "/"}, "")
    result = json.loads(run_cli("fetch", f"{site.url}/old", "--goal", QUESTION, "--json").stdout)
    text = result["text"]
    assert text.startswith(f"Tea <{site.url}/>\n") and not result["rendered"]
    assert "Sencha is brewed at 70 degrees." in text and most_tokens(text) < 1000
    assert f"recall {result['handle']}" in text
    whole = InProcess(workspace).call("ctxsieve/context/recall", handle=result["handle"])["text"]
    assert whole.count("## Garden") == 80


def test_a_budget_holds_and_a_goal_that_matches_nothing_is_said(workspace, site):
    text = fetch(workspace, site.url, goal="zebra", budget=250)["text"]
    assert "None of the goal's words are on this page." in text and most_tokens(text) <= 250


def test_a_short_page_is_whole_and_redacted_with_links_that_work(workspace, home, site):
    secret = fake_secret()
    site.pages["/a/b"] = html(f'<p>Use {secret}, <a href="../c">then</a> <code>f[0](x)</code></p>')
    text = fetch(workspace, f"{site.url}/a/b")["text"]
    assert f"[then]({site.url}/c) `f[0](x)`" in text and "recall" not in text
    assert "__SIEVE_" in text and secret not in text and secret.encode() not in on_disk(home)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("text/html; charset=shift_jis", html("<p>お茶の温度</p>").encode("shift_jis")),
        ("text/html", html('<meta charset="euc-jp"><p>お茶の温度</p>').encode("euc-jp")),
        ("text/html; charset=nonsense", html("<p>お茶の温度</p>").encode()),
        ("text/plain", "お茶の温度".encode("utf-16")),
        ("application/json", '{"a": "お茶の温度"}'.encode()),
    ],
)
def test_other_encodings_and_kinds_of_text(workspace, site, kind, body):
    site.pages["/"] = (200, {"content-type": kind}, body)
    assert "お茶の温度" in fetch(workspace, site.url)["text"]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((404, {}, html(handbook())), "answered HTTP 404 Not Found"),
        ((403, {}, html("<script>solve()</script>", "Just a moment...")), r"bot wall \(HTTP 403"),
        (html("<h1>Verify you are human</h1><script>solve()</script>"), "bot wall"),
        ((202, {"x-amzn-waf-action": "challenge"}, SHELL), "bot wall"),
        ((302, {"location": "/"}, ""), "redirects more than"),
        ((302, {"location": "mailto:a@b.example"}, ""), "no http or https"),
        ((200, {"content-type": "application/pdf"}, "%PDF-1.7"), "application/pdf, and no text"),
        ((200, {"content-encoding": "gzip"}, "plain"), "cut short or damaged|could not be fetched"),
        (html(""), "has no text"),
    ],
)
def test_a_failure_names_its_cause(workspace, site, page, cause):
    site.pages["/"] = page
    with pytest.raises(NotFoundError, match=cause):
        fetch(workspace, site.url)
    assert set(site.requests) == {"/"}


def test_a_shell_says_what_it_lacks_and_a_thin_page_warns(workspace, home, site, monkeypatch):
    site.pages = {"/": SHELL, "/thin": html("<p>Opening hours: nine to five.</p><script></script>")}
    settings(home, 'browser = "no-such-browser"')
    with pytest.raises(NotFoundError, match=r"JavaScript shell, and the program that `fetch\."):
        fetch(workspace, site.url)
    text = fetch(workspace, f"{site.url}/thin")["text"]
    assert "nine to five" in text and "may be incomplete: it may need JavaScript" in text
    settings(home, f"browser = {json.dumps(sys.executable)}")
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    with pytest.raises(NotFoundError, match=r"ctxsieve\[browser\]"):
        fetch(workspace, site.url)


def test_a_url_with_something_private_does_not_leave(workspace, site):
    secret, value = fake_secret(), "heron/Blue+42 kelp"
    (workspace / ".env").write_text(f"DB_PASSWORD='{value}'\n")
    stand_in = InProcess(workspace).call("ctxsieve/text/redact", text=secret)["text"]
    spelt_out = "".join(f"%{byte:02x}" for byte in secret.encode())
    urls = [f"{site.url}/?q={part}" for part in (secret, spelt_out, quote(value, ""), stand_in)]
    for url in (*urls, f"http://me:pw@{site.host}/"):
        with pytest.raises(InputError, match="so it was not fetched") as raised:
            fetch(workspace, url)
        assert secret not in str(raised.value)
    assert not site.requests


def test_a_model_reaches_only_what_the_user_allows_also_by_redirect(workspace, home, site):
    with serving() as other:
        site.pages["/out"] = (302, {"location": other.url}, "")
        for url in (site.url, f"http://localhost:{site.server_port}"):
            with pytest.raises(InputError, match="local or private"):
                fetch(workspace, url, typed_by_user=False)
        assert not site.requests
        settings(home, f'allow = ["{site.host}"]')
        assert "Garden" in fetch(workspace, site.url, typed_by_user=False)["text"]
        with pytest.raises(InputError, match=f"{other.host} is a local or private"):
            fetch(workspace, f"{site.url}/out", typed_by_user=False)
        assert not other.requests


def test_a_project_cannot_turn_it_on(workspace, site):
    (workspace / ".ctxsieve.toml").write_text('[fetch]\nmcp_tool = true\nallow = ["localhost"]\n')
    with pytest.raises(ConfigError, match=r"\[fetch\] belongs in"):
        fetch(workspace, site.url, typed_by_user=False)


async def test_the_mcp_tool_is_off_until_the_user_turns_it_on(workspace, home, site):
    async with connect(workspace, home) as client:
        assert "fetch" not in await text_of(client, "fetch", failing=True, url=site.url)
        settings(home, "mcp_tool = true")
        tool = (await client.list_tools()).tools[-1]
        assert tool.name == "fetch"
        assert tool.annotations.open_world_hint and not tool.annotations.read_only_hint
        refusal = await text_of(client, "fetch", failing=True, url=site.url, typedByUser=True)
        assert "local or private" in refusal and not site.requests
        settings(home, 'mcp_tool = true\nallow = ["localhost"]')
        assert "70 degrees" in await text_of(client, "fetch", url=site.url, goal=QUESTION)
