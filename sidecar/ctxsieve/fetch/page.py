"""Gets a page's text, with the browser if need be. What cannot be had is an error that says why."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from yarl import URL

from ctxsieve.compaction import pages
from ctxsieve.compaction.pages import Obstacle
from ctxsieve.fetch.addresses import Reach
from ctxsieve.fetch.browser import render
from ctxsieve.fetch.download import USER_AGENT, FetchError, Response, downloader
from ctxsieve.text.encoding import decode, is_binary
from ctxsieve.text.terms import goal_terms, terms_in

_HEADERS = {"user-agent": USER_AGENT, "accept": "text/markdown, text/html;q=0.9, */*;q=0.5"}
_WALL_HEADERS = ("cf-mitigated", "x-amzn-waf-action")  # Cloudflare's and AWS's challenges
_WALL_STATUSES = (403, 429, 503)
_MARKUP = ("text/html", "application/xhtml+xml")
_DECLARED_CHARSET = re.compile(rb"""<meta[^>]{1,200}charset=["']?([\w-]{1,40})""", re.I)
_REFRESH = re.compile(r"""<meta[^>]{1,200}http-equiv=["']?refresh""", re.I)
_EMPTY_MOUNT = re.compile(r"""<div id=["']?(?:root|app|__next|__nuxt)["']?>\s*</div>""")
_WAITING = re.compile(r"\b(?:loading|please wait|javascript)\b", re.I)
_BARE, _THIN, _SLIGHT = 60, 300, 2000  # characters of a page that its scripts may yet fill
_MOST_TROUBLES = 3


@dataclass(frozen=True, slots=True)
class Page:
    url: str  # after redirects
    text: str
    is_markdown: bool = True
    title: str = ""
    rendered: bool = False
    warning: str = ""  # why it may be incomplete


async def get_page(url: URL, goal: str, reach: Reach, chromium: Callable[[], str]) -> Page:
    """Nothing in the page or in an error is redacted yet."""
    async with downloader(reach) as web:
        response = await web.request(url, _HEADERS)
        text = _text_of(response)
        if not _is_html(response, text):
            _check(response, "", "")
            return _plain(response, text)
        markdown = _converted(response, text)
        if not _needs_scripts(text, markdown, goal):
            return _page(response, text, markdown, [])
        try:
            rendered = await render(response, web, chromium(), _vet)
        except FetchError as error:
            if pages.obstacle_in(text, markdown) or not markdown.strip():
                raise FetchError(f"the page is a JavaScript shell, and {error}") from None
            return _page(response, text, markdown, [f"it may need JavaScript, and {error}"])
    markdown = _converted(rendered.response, rendered.html)
    return _page(rendered.response, rendered.html, markdown, rendered.troubles, rendered=True)


def bears_on(text: str, goal: str) -> bool:
    wanted = goal_terms(goal)
    return not wanted or not terms_in(text).keys().isdisjoint(wanted)


def _text_of(response: Response) -> str:
    declared = _DECLARED_CHARSET.search(response.body, 0, 2048)
    if charset := response.charset or (declared and declared[1].decode()):
        with suppress(LookupError, UnicodeError):
            return response.body.decode(charset, "replace").removeprefix("\ufeff")
    return decode(response.body)


def _is_html(response: Response, text: str) -> bool:
    return response.content_type in _MARKUP if response.content_type else text.lstrip()[:1] == "<"


def _plain(response: Response, text: str) -> Page:
    if is_binary(response.body):
        raise FetchError(f"the URL gives {response.content_type or 'binary data'}, and no text")
    if not text.strip():
        raise FetchError(f"{response.url.host} answered HTTP {response.status}, with no text")
    is_markdown = response.content_type == "text/markdown" or response.url.suffix == ".md"
    return Page(str(response.url), text, is_markdown)


def _converted(response: Response, html: str) -> str:
    markdown = pages.to_markdown(html[: pages.LARGEST])
    _check(response, html, markdown or "")
    if markdown is None:
        raise FetchError("the page's HTML could not be converted")
    return markdown


def _vet(response: Response) -> None:
    _converted(response, _text_of(response))


def _check(response: Response, html: str, markdown: str) -> None:
    """A wall is never rendered: running its script would be a way to get past it."""
    status = f"HTTP {response.status}"
    with suppress(ValueError):
        status += f" {HTTPStatus(response.status).phrase}"
    challenged = any(name in response.headers for name in _WALL_HEADERS)
    refused = response.status in _WALL_STATUSES
    if challenged or pages.obstacle_in(html, markdown, refused=refused) is Obstacle.WALL:
        raise FetchError(
            f"{response.url.host} shows a bot wall ({status}), which ctxsieve does not try to "
            "pass. A person can open the page in a browser"
        )
    if not 200 <= response.status < 300:
        raise FetchError(f"{response.url.host} answered {status}")


def _needs_scripts(html: str, markdown: str, goal: str) -> bool:
    if "<script" not in html.lower() and not _REFRESH.search(html):
        return False
    words = pages.words_of(markdown[:20_000]).strip()
    waits = len(words) < _SLIGHT and _WAITING.search(words)
    return bool(len(words) < _THIN or waits or _EMPTY_MOUNT.search(html)) or not bears_on(
        markdown, goal
    )


def _page(
    response: Response, html: str, markdown: str, troubles: list[str], rendered: bool = False
) -> Page:
    if len(html) > pages.LARGEST:
        troubles = [f"only its first {pages.LARGEST:,} characters were read", *troubles]
    why = "; ".join(troubles[:_MOST_TROUBLES])
    only_waits = rendered and len(markdown) < _BARE and _WAITING.search(markdown)
    if only_waits or not markdown.strip():
        said = "the page has no content, even in a browser" if rendered else "the page has no text"
        raise FetchError(f"{said}: {why}" if why else said)
    url = str(response.url)
    return Page(
        url,
        pages.with_absolute_links(markdown, url),
        title=pages.title_of(html),
        rendered=rendered,
        warning=f"The page may be incomplete: {why}." if why else "",
    )
