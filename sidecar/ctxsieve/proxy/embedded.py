"""The proxy inside `ctxsieve serve`. It shares the sidecar's rules, placeholders and alerts."""

import asyncio
from collections.abc import Coroutine
from contextvars import Context
from threading import Lock, Thread
from typing import Any, TypeVar

from aiohttp import web

from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import Engine
from ctxsieve.proxy.server import Proxy
from ctxsieve.proxy.summary import summary
from ctxsieve_protocol.proxy import ListenResult, ProxySummary

T = TypeVar("T")

_SETTLE_SECONDS = 2


class EmbeddedProxy:
    """It has an event loop of its own. Its methods block, and any thread may call them."""

    def __init__(self, engine: Engine) -> None:
        engine.redactor()  # broken rules fail here, before there is a thread to clean up
        self._loop = asyncio.new_event_loop()
        Thread(target=self._loop.run_forever, name="proxy", daemon=True).start()
        self._addresses: dict[Upstream, str] = {}
        self._lock = Lock()

        async def start() -> _Watched:
            return _Watched(engine)

        self._proxy = self._run(start())

    def listen(self, upstream: str) -> ListenResult:
        target = Upstream(upstream)
        with self._lock:
            if target not in self._addresses:
                self._addresses[target] = self._run(self._proxy.listen(target))
            return ListenResult(address=self._addresses[target])

    def summary(self) -> ProxySummary:
        self.settle()
        metrics = self._proxy.metrics
        return ProxySummary(totals=metrics.totals(), lines=summary(metrics))

    def settle(self) -> None:
        """An SDK returns at a stream's last event, a moment before its usage is recorded."""
        self._run(self._proxy.settle())

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        # In an empty context, or the proxy would inherit the cancellation of this one call.
        return Context().run(asyncio.run_coroutine_threadsafe, work, self._loop).result()


class _Watched(Proxy):
    def __init__(self, engine: Engine) -> None:
        # The harness gets alerts over JSON-RPC, and refusals in the replies.
        super().__init__(engine, tell=lambda line: None)
        self._open: set[asyncio.Future[None]] = set()

    async def handle(self, upstream: Upstream, request: web.BaseRequest) -> web.StreamResponse:
        ended: asyncio.Future[None] = asyncio.Future()
        self._open.add(ended)
        try:
            return await super().handle(upstream, request)
        finally:
            self._open.remove(ended)
            ended.set_result(None)

    async def settle(self) -> None:
        if self._open:
            await asyncio.wait(self._open, timeout=_SETTLE_SECONDS)
