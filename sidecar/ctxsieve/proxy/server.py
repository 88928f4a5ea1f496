"""The loopback HTTP server: checks a request, has it redacted, and forwards it."""

import asyncio
import logging
import os
import secrets
import sys
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from ctxsieve.errors import InputError, LimitError
from ctxsieve.providers import expected_by, route_of
from ctxsieve.providers.provider import Provider
from ctxsieve.providers.upstream import Invitation, Upstream, is_loopback
from ctxsieve.providers.wire import Headers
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
from ctxsieve.proxy.signing import Incoming, Sign, Signer, signature_of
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
        self._signers: dict[Invitation | None, Signer] = {None: Signer(engine.workspace.environ)}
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
        address = f"http://127.0.0.1:{runner.addresses[0][1]}"
        if invitation := upstream.invitation:
            self._signers[invitation] = Signer(invitation.environ, invited=True)
            return f"{address}/{invitation.token}"
        return address

    async def aclose(self) -> None:
        for runner in self._runners:
            await runner.cleanup()
        await self._client.close()
        await self.warm
        await self._workers.aclose()

    async def handle(self, upstream: Upstream, request: web.BaseRequest) -> web.StreamResponse:
        route = route_of(request.method, request.path)
        provider = (route and route.provider) or expected_by(request.path, request.headers)
        if _foreign(request):
            return self._refuse(provider, 403, "only programs on this machine may use the proxy")
        target = request.rel_url.raw_path_qs
        if invitation := upstream.invitation:
            token, _, rest = target[1:].partition("/")
            if not secrets.compare_digest(token.encode(), invitation.token.encode()):
                return self._refuse(provider, 403, "this port serves one program of `ctxsieve run`")
            target = f"/{rest}"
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
            data = await _body(request)
            region, sign = await self._signing(upstream, request, data)
            exchange = Exchange(self._projects, self._chains, self._clearing, self.metrics, route)
            upstream.address(target, region=region)  # one that has no address is not bundled
            prepare = partial(exchange.prepare, list(request.headers.items()), target, data)
            await self._workers.bundle(prepare, undo=exchange.withdraw)
        except Exception as error:
            status = 413 if isinstance(error, LimitError) else 400
            return self._refuse(provider, status, f"{reason(error)}. Nothing was sent")
        try:
            address = upstream.address(exchange.target, request.headers, region)
            return await self._forward(address, sign, request, exchange, provider)
        except Exception as error:
            return self._refuse(provider, 400, reason(error))
        finally:
            if exchange.opens_unanswered:
                await self._workers.record(exchange.end)

    async def _signing(
        self, upstream: Upstream, request: web.BaseRequest, data: bytes
    ) -> tuple[str | None, Sign | None]:
        """For a request with an AWS signature: its region, and how to sign it again."""
        if (signature := signature_of(request.headers)) is None:
            return None, None
        headers = request.headers.copy()
        if self._projects.own.is_harness:  # its SDK signed before the request was turned to us
            headers["Host"] = upstream.host
        incoming = Incoming(request.method, request.raw_path, headers, data)
        signer = self._signers[upstream.invitation]
        return signature.region, await asyncio.to_thread(signer.for_caller, signature, incoming)

    async def _forward(
        self,
        address: str,
        sign: Sign | None,
        request: web.BaseRequest,
        exchange: Exchange,
        provider: Provider,
    ) -> web.StreamResponse:
        async def send(headers: Headers, body: bytes) -> aiohttp.ClientResponse:
            if sign:
                headers = sign(request.method, address, headers, body)
            return await self._client.send(request.method, address, headers, body)

        host = Upstream(address).host
        try:
            answer = await answer_to(exchange, send, self._workers)
        except aiohttp.ClientError as error:
            await self._workers.record(partial(exchange.finish, None))
            message = f"no answer from {host} ({type(error).__name__})"
            self.metrics.tell(message)
            return error_response(provider, 502, message)
        if isinstance(answer, web.Response):
            return answer
        async with answer:
            if "Location" in answer.headers and 300 <= answer.status < 400:
                # The agent would follow it, with its unredacted request.
                await self._workers.record(partial(exchange.finish, None))
                raise InputError(f"{host} redirects; give its final address as the upstream")
            return await Relay(request, exchange, answer, self._workers).run()

    def _refuse(self, provider: Provider, status: int, message: str) -> web.Response:
        self.metrics.add_refused_request(message)
        return error_response(provider, status, message)


async def _body(request: web.BaseRequest) -> bytes:
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    data = bytearray()
    async for chunk in request.content.iter_any():
        data += chunk
        check_size(len(data))
    return bytes(data)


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
