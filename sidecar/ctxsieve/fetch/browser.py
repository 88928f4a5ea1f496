"""Runs a page's scripts in the user's own Chromium, with an empty profile.

The browser cannot resolve any host, so it reaches nothing by itself. Each request that the page
makes is answered through the downloader, which checks its address.
"""

import asyncio
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from yarl import URL

from ctxsieve.errors import SieveError
from ctxsieve.fetch.addresses import web_url
from ctxsieve.fetch.download import USER_AGENT, Downloader, FetchError, Response

if TYPE_CHECKING:
    from playwright.async_api import Browser, Page, Route

Vet = Callable[[Response], None]

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    *("microsoft-edge", "brave-browser"),
)
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
_NO_TEXT = ("image", "media", "font", "ping", "manifest")
_OWN_HEADERS = ("host", "cookie", "content-length", "accept-encoding", "connection")
_UNDONE_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_MOST_REQUESTS = 500
_SECONDS, _SECONDS_TO_SETTLE = 45, 15
_QUIET, _QUIET_WHEN_EMPTY, _POLL = 0.7, 4.0, 0.1  # seconds without a change
_FILLED = 300  # characters of text
_LOADING = re.compile(r"\b(?:loading|please wait)\b", re.I)
# The document as it is shown: `page.content()` would leave out what is in shadow roots.
_FLATTENED = """() => {
  const inert = document.implementation.createHTMLDocument("");
  const copy = (node) => {
    const made = inert.importNode(node, false);
    const slotted = node.assignedNodes?.() ?? [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes)
      if (!/^(script|noscript|style|template)$/.test(child.localName)) made.append(copy(child));
    return made;
  };
  const root = copy(document.documentElement);
  return [root.outerHTML, (root.querySelector("body")?.textContent ?? "").replace(/\\s+/g, " ")];
}"""


@dataclass(slots=True)
class Rendered:
    response: Response  # the last one that the page navigated to
    html: str = ""
    troubles: list[str] = field(default_factory=list)  # why it may be incomplete


def find_chromium(chosen: str | None, environ: Mapping[str, str]) -> str:
    """`chosen` is the setting `fetch.browser`."""
    names = [*_PROGRAMS, *(f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)]
    folders = filter(None, map(environ.get, _WINDOWS_FOLDERS))
    names += (f"{folder}/{program}" for folder in folders for program in _WINDOWS_PROGRAMS)
    for name in [str(Path(chosen).expanduser())] if chosen else names:
        if program := shutil.which(name, path=environ.get("PATH")):
            return program
    if chosen:
        raise FetchError("the program that `fetch.browser` names was not found")
    raise FetchError("no Chromium, Chrome or Edge was found: install one, or set `fetch.browser`")


async def render(first: Response, downloader: Downloader, program: str, vet: Vet) -> Rendered:
    """`vet` sees each further page before the browser does, and raises to end the visit."""
    try:
        from playwright.async_api import Error, async_playwright
    except ImportError:
        raise FetchError("Playwright is not installed: install `ctxsieve[browser]`") from None
    # Chromium refuses to start its sandbox as root, as in most containers.
    sandbox = sys.platform == "win32" or os.geteuid() != 0
    try:
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(
                executable_path=program, args=_NO_NETWORK, chromium_sandbox=sandbox
            )
            try:
                async with asyncio.timeout(_SECONDS):
                    return await _Visit(first, downloader, vet).run(browser)
            finally:
                await browser.close()
    except TimeoutError:
        raise FetchError(f"its scripts did not finish within {_SECONDS} seconds") from None
    except Error as error:
        raise FetchError(f"Chromium failed: {error.message.splitlines()[0][:200]}") from None


class _Visit:
    def __init__(self, first: Response, downloader: Downloader, vet: Vet) -> None:
        self._downloader, self._vet = downloader, vet
        self._failure: SieveError | None = None  # of a navigation
        self._rendered = Rendered(first)
        self._ready: Response | None = first  # answers the next navigation, with no second request
        self._requests = self._open = 0

    async def run(self, browser: "Browser") -> Rendered:
        context = await browser.new_context(service_workers="block", accept_downloads=False)
        page = await context.new_page()
        page.on("websocket", lambda _: self._note("its WebSocket was not opened"))
        page.on("pageerror", lambda _: self._note("one of its scripts failed"))
        await context.route("**/*", lambda route: self._answer(route, page))
        await page.goto(str(self._rendered.response.url), wait_until="commit")
        try:
            await self._settle(page)
        finally:
            await context.unroute_all(behavior="ignoreErrors")
        return self._rendered

    async def _settle(self, page: "Page") -> None:
        """Waits until the text stops changing, and for longer while it looks unfinished."""
        from playwright.async_api import Error

        text, now = "", ""
        began = changed = time.monotonic()
        while time.monotonic() - began < _SECONDS_TO_SETTLE:
            await asyncio.sleep(_POLL)
            if self._failure:
                raise self._failure
            with suppress(Error):  # the page is on its way to another
                self._rendered.html, now = await page.evaluate(_FLATTENED)
            if now != text or self._open:
                text, changed = now, time.monotonic()
            unfinished = len(text) < _FILLED or _LOADING.search(text)
            if time.monotonic() - changed > (_QUIET_WHEN_EMPTY if unfinished else _QUIET):
                return
        self._note(f"it was still loading after {_SECONDS_TO_SETTLE} seconds")

    async def _answer(self, route: "Route", page: "Page") -> None:
        request = route.request
        if request.resource_type in _NO_TEXT:
            return await route.abort()
        is_main = request.is_navigation_request() and _frame_is_main(route, page)
        self._requests, self._open = self._requests + 1, self._open + 1
        try:
            response = self._ready if is_main else None
            if response:
                self._ready = None
            else:
                response = await self._download(route)
                if is_main:
                    self._vet(response)
                if is_main and response.url != URL(request.url).with_fragment(None):
                    # The browser would follow a redirect by itself, which it cannot.
                    self._ready = response
                    onward = f'<meta http-equiv="refresh" content="0;{escape(str(response.url))}">'
                    return await route.fulfill(content_type="text/html", body=onward)
        except SieveError as error:
            if is_main:
                self._failure = error
            self._note(f"one of its requests failed: {error}")
            return await route.abort("aborted")
        finally:
            self._open -= 1
        if is_main:
            self._rendered.response = response
        elif response.status >= 400:
            self._note(f"one of its requests got HTTP {response.status}")
        headers = {k: v for k, v in response.headers.items() if k.lower() not in _UNDONE_HEADERS}
        await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _download(self, route: "Route") -> Response:
        if self._requests > _MOST_REQUESTS:
            raise FetchError(f"it makes over {_MOST_REQUESTS} of them")
        request = route.request
        headers = {k: v for k, v in request.headers.items() if k not in _OWN_HEADERS}
        headers["user-agent"] = f"{headers.get('user-agent', '')} {USER_AGENT}".strip()
        url = web_url(request.url).with_fragment(None)
        return await self._downloader.request(
            url, headers, request.method, request.post_data_buffer
        )

    def _note(self, trouble: str) -> None:
        if trouble not in self._rendered.troubles:
            self._rendered.troubles.append(trouble)


def _frame_is_main(route: "Route", page: "Page") -> bool:
    from playwright.async_api import Error

    with suppress(Error):  # a pop-up's first request has no frame yet
        return route.request.frame == page.main_frame
    return False
