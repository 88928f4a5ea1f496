"""HTTP clients that take an SDK's requests to the sidecar's proxy, and nowhere else."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from importlib import import_module
from typing import Any, Self, TypeVar
from urllib.parse import quote

from ctxsieve_protocol.proxy import SESSION_HEADER

SDK = TypeVar("SDK")
Listen = Callable[[str], Future[Any]]  # asks the sidecar for an upstream's address

LIBRARY = "httpx2"  # older SDKs have `httpx`, with the same interface
_TIMEOUT_SECONDS = 600  # as in the SDKs; the library's own 5 would cut off most replies
# WebSockets go around the HTTP client, so they get an address on which nothing can listen.
_SOCKET_OPTION, _NOWHERE = "websocket_base_url", "ws://127.0.0.1:0/ctxsieve-cannot-filter-these"


def http_client(listen: Listen, session: str | None, library: str, *, blocking: bool) -> Any:
    """With a transport of its own, a client ignores HTTP_PROXY, which must not see the request."""
    httpx = import_module(library)
    transport = (_Transport if blocking else _AsyncTransport)(httpx, listen, session)
    kind = httpx.Client if blocking else httpx.AsyncClient
    return kind(transport=transport, timeout=_TIMEOUT_SECONDS)


def wrapped(sdk: SDK, listen: Listen, session: str | None) -> SDK:
    own, copy = getattr(sdk, "_client", None), getattr(sdk, "with_options", None)
    for kind in type(own).__mro__ if copy else ():
        library = kind.__module__.partition(".")[0]
        if copy and library in (LIBRARY, "httpx"):
            routed = http_client(listen, session, library, blocking=kind.__name__ == "Client")
            for carried in ("headers", "params", "auth", "event_hooks"):
                setattr(routed, carried, getattr(own, carried))
            sockets = {_SOCKET_OPTION: _NOWHERE} if hasattr(sdk, _SOCKET_OPTION) else {}
            result: SDK = copy(http_client=routed, **sockets)
            return result
    raise TypeError(
        f"wrap takes a client of the anthropic or openai package, and not a {type(sdk).__name__}. "
        "Give anything else http_client() or async_http_client()"
    )


class _Routing:
    """The sidecar is asked before each request, so none goes to a port that it has given up."""

    def __init__(self, httpx: Any, listen: Listen, session: str | None) -> None:
        self._httpx, self._listen, self._session = httpx, listen, session

    def _ask(self, request: Any) -> Future[Any]:
        return self._listen(f"{request.url.scheme}://{request.url.netloc.decode()}")

    def _routed(self, request: Any, listening: dict[str, str]) -> Any:
        url = self._httpx.URL(listening["address"]).copy_with(raw_path=request.url.raw_path)
        headers = request.headers.copy()
        headers["Host"] = url.netloc.decode()
        if self._session is not None:
            headers[SESSION_HEADER] = quote(self._session)
        return self._httpx.Request(
            request.method,
            url,
            headers=headers,
            stream=request.stream,
            extensions=request.extensions,
        )

    def _limits(self) -> Any:
        # A kept connection belongs to one event loop, and frameworks start several in turn.
        return self._httpx.Limits(max_connections=None, max_keepalive_connections=0)


class _Transport(_Routing):
    def __init__(self, httpx: Any, listen: Listen, session: str | None) -> None:
        super().__init__(httpx, listen, session)
        self._loopback = httpx.HTTPTransport(limits=self._limits())

    def handle_request(self, request: Any) -> Any:
        return self._loopback.handle_request(self._routed(request, self._ask(request).result()))

    def close(self) -> None:
        self._loopback.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _AsyncTransport(_Routing):
    def __init__(self, httpx: Any, listen: Listen, session: str | None) -> None:
        super().__init__(httpx, listen, session)
        self._loopback = httpx.AsyncHTTPTransport(limits=self._limits())

    async def handle_async_request(self, request: Any) -> Any:
        listening = await asyncio.wrap_future(self._ask(request))
        return await self._loopback.handle_async_request(self._routed(request, listening))

    async def aclose(self) -> None:
        await self._loopback.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
