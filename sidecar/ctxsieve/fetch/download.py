"""HTTP requests that connect only to addresses which have been checked."""

import socket
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore
from aiohttp.abc import ResolveResult
from yarl import URL

from ctxsieve import __version__
from ctxsieve.errors import InputError, NotFoundError
from ctxsieve.fetch.addresses import Reach, web_url

SECONDS = 20  # for one request
USER_AGENT = f"ctxsieve/{__version__}"
_LARGEST = 20 << 20
_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)


class FetchError(NotFoundError):
    """The page could not be had."""


@dataclass(frozen=True, slots=True)
class Response:
    url: URL  # after redirects
    status: int
    headers: Mapping[str, str]
    content_type: str
    charset: str | None
    body: bytes


class _CheckedResolver(aiohttp.ThreadedResolver):
    """Looks each host up once, so that the connection gets the very answers that were checked."""

    def __init__(self, reach: Reach) -> None:
        super().__init__()
        self._reach = reach
        self._answers: dict[tuple[str, int], list[ResolveResult]] = {}
        self.proxies: set[tuple[str | None, int | None]] = set()

    async def check(self, host: str, port: int) -> list[ResolveResult]:
        if (host, port) not in self._answers:
            self._answers[host, port] = await super().resolve(host, port, socket.AF_UNSPEC)
        answers = self._answers[host, port]
        if refusal := self._reach.refusal(host, port, (answer["host"] for answer in answers)):
            raise InputError(refusal)
        return answers

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if (host, port) in self.proxies:
            return await super().resolve(host, port, family)
        return await self.check(host, port)


class Downloader:
    def __init__(
        self, session: aiohttp.ClientSession, resolver: _CheckedResolver, reach: Reach
    ) -> None:
        self._session, self._resolver, self._reach = session, resolver, reach

    async def request(
        self, url: URL, headers: Mapping[str, str], method: str = "GET", body: bytes | None = None
    ) -> Response:
        """Follows redirects, and checks each."""
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._once(url, headers, method, body)
            location = response.headers.get("location")
            if response.status not in _REDIRECTS or not location:
                return response
            try:
                url = web_url(urljoin(str(url), location))
            except (InputError, ValueError):
                raise FetchError(f"{url.host} redirects to what is no http or https URL") from None
            if response.status < 307:
                method, body = "GET", None
            if url.origin() != response.url.origin():
                headers = {k: v for k, v in headers.items() if k.lower() != "authorization"}
        raise FetchError(f"{url.host} redirects more than {_MOST_REDIRECTS} times")

    async def _once(
        self, url: URL, headers: Mapping[str, str], method: str, body: bytes | None
    ) -> Response:
        try:
            proxy = await self._way_to(url)
            async with self._session.request(
                method, url, headers=headers, data=body, proxy=proxy, allow_redirects=False
            ) as got:
                data = bytearray()
                async for chunk in got.content.iter_any():
                    data += chunk
                    if len(data) > _LARGEST:
                        raise FetchError(f"{url.host} sends over {_LARGEST >> 20} MB")
                kind = got.content_type if "content-type" in got.headers else ""
                return Response(url, got.status, got.headers, kind, got.charset, bytes(data))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise FetchError(f"{url.host} {_cause(error)}") from None

    async def _way_to(self, url: URL) -> URL | None:
        """Checks the host, which aiohttp would not for a bare address. Gives the user's proxy."""
        host, port = url.raw_host or "", url.port or 0
        proxy = None if proxy_bypass(host) else getproxies().get(url.scheme)
        try:
            answers = await self._resolver.check(host, port)
        except socket.gaierror:  # behind a proxy, outside names may not resolve
            if not proxy or self._reach.offline or not self._reach.allows_by_name(host, port):
                raise
            answers = []
        if not proxy or any(ip_address(answer["host"]).is_loopback for answer in answers):
            return None
        address = URL(proxy if "://" in proxy else f"http://{proxy}")
        self._resolver.proxies.add((address.raw_host, address.port))
        return address


@asynccontextmanager
async def downloader(reach: Reach) -> AsyncIterator[Downloader]:
    """It starts with no cookies and no logins, and keeps none."""
    resolver = _CheckedResolver(reach)
    connector = aiohttp.TCPConnector(
        resolver=resolver, ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    async with aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.CookieJar(unsafe=True),  # "unsafe" lets a bare address set cookies
        timeout=aiohttp.ClientTimeout(total=SECONDS),
        max_field_size=1 << 16,  # a site's security policy often passes the default
    ) as session:
        yield Downloader(session, resolver, reach)


def _cause(error: Exception) -> str:
    """The library's own messages would quote the URL."""
    causes: list[tuple[type[Exception], str]] = [
        (TimeoutError, f"did not answer within {SECONDS} seconds"),
        (socket.gaierror, "is not a known host"),
        (aiohttp.ClientConnectorCertificateError, "has a certificate that is not trusted"),
        (aiohttp.ClientSSLError, "failed to set up TLS"),
        (aiohttp.ClientProxyConnectionError, "is behind a proxy that cannot be reached"),
        (aiohttp.ClientHttpProxyError, "is refused by the proxy"),
        (aiohttp.ClientConnectorError, "refused the connection, or cannot be reached"),
        (aiohttp.ClientPayloadError, "sent a page that is cut short or damaged"),
        (aiohttp.ServerDisconnectedError, "closed the connection without an answer"),
    ]
    known = (words for kind, words in causes if isinstance(error, kind))
    return next(known, f"could not be fetched ({type(error).__name__})")
