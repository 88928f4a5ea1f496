"""The loopback HTTP server: checks a request, has it redacted, and forwards it."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from ctxsieve.errors import InputError, LimitError
from ctxsieve.providers import expected_by, route_of
from ctxsieve.providers.provider import Provider, Route
from ctxsieve.providers.upstream import Upstream, is_loopback
from ctxsieve.proxy.bodies import check_size
from ctxsieve.proxy.chains import Chains
from ctxsieve.proxy.clearing import ServerClearing
from ctxsieve.proxy.client import UpstreamClient
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.exchange import Exchange
from ctxsieve.proxy.failures import error_response, reason
from ctxsieve.proxy.metrics import ProxyMetrics
from ctxsieve.proxy.projects import Projects
from ctxsieve.proxy.rejections import answer_to
from ctxsieve.proxy.relay import Relay
from ctxsieve.proxy.workers import Workers
from ctxsieve.telemetry import Telemetry

# aiohttp logs a malformed request by quoting it, credentials included.
_SILENT = logging.Logger("silent", logging.CRITICAL + 1)


class Proxy:
    """Create it inside the event loop. Each upstream gets a port of its own."""

    def __init__(self, engine: Engine, tell: Callable[[str], None]) -> None:
        engine.redactor()  # broken rules show now, and the first request need not wait
        self._projects = Projects(engine)
        self.metrics = ProxyMetrics(
            self._projects.totals, tell, Telemetry(engine.workspace.settings)
        )
        self._chains = Chains()
        self._clearing = ServerClearing(engine.workspace, tell)
        self._client = UpstreamClient(engine.workspace.environ)
        self._runners: list[web.ServerRunner] = []
        self._workers = Workers()
        sys.setswitchinterval(0.001)
        self.warm = asyncio.get_running_loop().run_in_executor(None, _warm_up, engine)

    async def listen(self, upstream: Upstream, port: int = 0) -> str:
        server = web.Server(
            partial(self.handle, upstream),
            handler_cancellation=True,  # when the agent hangs up, so do we
            auto_decompress=False,
            access_log=None,
            logger=_SILENT,
            max_field_size=2**16,
        )
        runner = web.ServerRunner(server, shutdown_timeout=1)
        self._runners.append(runner)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError as error:
            raise InputError(
                f"cannot listen on port {port}: {os.strerror(error.errno or 0)}"
            ) from None
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    async def aclose(self) -> None:
        for runner in self._runners:
            await runner.cleanup()
        await self._client.close()
        await self.warm
        await self._workers.aclose()

    async def handle(self, upstream: Upstream, request: web.BaseRequest) -> web.StreamResponse:
        route = route_of(request.method, request.path)
        provider = route.provider if route and route.provider else expected_by(request.headers)
        if _foreign(request):
            return self._refuse(provider, 403, "only programs on this machine may use the proxy")
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return error_response(
                provider, 426, "use HTTP"
            )  # the status that makes Codex fall back
        if request.method == "GET" and request.path == "/metrics":
            metrics = await asyncio.to_thread(self.metrics.metrics)
            return web.Response(body=metrics, headers={"Content-Type": CONTENT_TYPE_LATEST})
        if route is None:
            return self._refuse(
                provider, 400, "requests to this endpoint cannot be inspected, so none is sent"
            )
        try:
            exchange = await self._prepared(request, route)
        except Exception as error:
            status = 413 if isinstance(error, LimitError) else 400
            return self._refuse(provider, status, f"{reason(error)}. Nothing was sent")
        try:
            return await self._forward(upstream, request, exchange, provider)
        except Exception as error:
            return self._refuse(provider, 400, reason(error))

    async def _prepared(self, request: web.BaseRequest, route: Route) -> Exchange:
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        data = bytearray()
        async for chunk in request.content.iter_any():
            data += chunk
            check_size(len(data))
        exchange = Exchange(self._projects, self._chains, self._clearing, self.metrics, route)
        headers, target = list(request.headers.items()), request.rel_url.raw_path_qs
        prepare = partial(exchange.prepare, headers, target, bytes(data))
        # A request that is never forwarded costs nothing.
        await self._workers.bundle(prepare, undo=partial(exchange.finish, None))
        return exchange

    async def _forward(
        self, upstream: Upstream, request: web.BaseRequest, exchange: Exchange, provider: Provider
    ) -> web.StreamResponse:
        address = upstream.address(exchange.target, request.headers)
        try:
            send = partial(self._client.send, request.method, address)
            answer = await answer_to(exchange, send, self._workers)
        except aiohttp.ClientError as error:
            await self._workers.record(partial(exchange.finish, None))
            message = f"no answer from {upstream.host} ({type(error).__name__})"
            self.metrics.tell(message)
            return error_response(provider, 502, message)
        if isinstance(answer, web.Response):
            return answer
        async with answer:
            if "Location" in answer.headers and 300 <= answer.status < 400:
                # The agent would follow it, with its unredacted request.
                await self._workers.record(partial(exchange.finish, None))
                raise InputError(
                    f"{upstream.host} redirects; give its final address as the upstream"
                )
            return await Relay(request, exchange, answer, self._workers).run()

    def _refuse(self, provider: Provider, status: int, message: str) -> web.Response:
        self.metrics.add_refused_request(message)
        return error_response(provider, status, message)


def _warm_up(engine: Engine) -> None:
    try:
        engine.warm_up()
    except Exception as error:  # the first request meets the same trouble, and tells the user
        reason(error)


def _foreign(request: web.BaseRequest) -> bool:
    """A web page can reach loopback too, under its own host name or with its Origin."""
    host = request.headers.get("Host", "")
    return (
        "@" in host
        or not is_loopback(f"http://{host}")
        or request.headers.get("Origin", f"http://{host}") != f"http://{host}"
        or not request.raw_path.startswith("/")
        or ".." in unquote(request.path).replace("\\", "/").split("/")
    )
