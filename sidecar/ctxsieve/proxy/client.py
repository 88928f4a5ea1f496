"""The connection to the upstream."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore
from yarl import URL

from ctxsieve.providers.upstream import is_loopback
from ctxsieve.providers.wire import Headers

CONNECT_SECONDS = 30
# A long reply that is not streamed is silent until its end. The agent's own timeout comes first.
SILENCE_SECONDS = 3600


class UpstreamClient:
    """Keeps no cookies, reads no .netrc and follows no redirects."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._proxies: dict[URL, str | None] = {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS),
            skip_auto_headers=("Accept", "User-Agent", "Content-Type"),
            max_field_size=2**16,
        )

    async def send(
        self, method: str, address: str, headers: Headers, body: bytes
    ) -> aiohttp.ClientResponse:
        url = URL(address, encoded=True)
        if any(name.lower() == "authorization" for name, _ in headers):
            url = url.with_user(None)  # there is room for one login, and the agent's own wins
        return await self._session.request(
            method,
            url,
            headers=[*headers, ("Accept-Encoding", "identity")],
            data=BytesIO(body) if body else None,
            allow_redirects=False,
            proxy=self._proxy(url.origin()),
            ssl=self._tls if url.scheme == "https" else True,
        )

    async def close(self) -> None:
        await self._session.close()

    def _proxy(self, origin: URL) -> str | None:
        if origin not in self._proxies:
            direct = is_loopback(str(origin)) or proxy_bypass(origin.host or "")
            proxy = None if direct else getproxies().get(origin.scheme)
            self._proxies[origin] = f"http://{proxy}" if proxy and "://" not in proxy else proxy
        return self._proxies[origin]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """The system's certificates, and those that the user has given the agents."""
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for name in ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"):
            if path := self._environ.get(name):
                with suppress(OSError):  # as Node does; the handshake then names the trouble
                    context.load_verify_locations(path)
        return context
