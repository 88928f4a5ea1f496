"""A session whose lock is held, as by a process that was stopped."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from threading import Event

import aiohttp
import pytest

from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.server import Proxy
from ctxsieve.session import locks
from ctxsieve_protocol.context import BUNDLE


def post(http, session):
    body = {"model": "gpt-5", "messages": [{"role": "user", "content": "Go on. " * 200}]}
    return http.post("/v1/chat/completions", json=body, headers={"Session-Id": session})


@pytest.fixture
def stuck(service):
    """Holds the lock of the session `stuck`, and gives the name of one with another lock."""
    keys = service.keys.session("session-stuck")
    with locks.locked(service.store, keys):
        owners = ((str(n), service.keys.session(f"session-{n}").owner) for n in range(99))
        yield next(name for name, owner in owners if owner[-2:] != keys.owner[-2:])


async def test_the_wait_ends_with_its_reason(stuck, http, provider, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE", 0.1)
    answer = await post(http, "stuck")
    assert answer.status == 400 and "busy" in await answer.text() and not provider.received


async def test_others_go_on_and_abandoned_waits_end(stuck, workspace, provider, monkeypatch):
    loop, waiting, wait_for = asyncio.get_running_loop(), asyncio.Semaphore(0), locks._wait_for

    def noted(*arguments):
        loop.call_soon_threadsafe(waiting.release)
        wait_for(*arguments)

    monkeypatch.setattr(locks, "_wait_for", noted)
    monkeypatch.setattr(locks, "PATIENCE", 600)
    async with (
        asyncio.timeout(120),
        aclosing(Proxy(open_engine([workspace]), print)) as proxy,  # closing waits for its threads
        aiohttp.ClientSession(await proxy.listen(Upstream(provider.url))) as http,
    ):
        requests = [asyncio.ensure_future(post(http, "stuck")) for _ in range(8)]
        for _ in requests:
            await waiting.acquire()
        assert (await post(http, stuck)).ok
        for request in requests:
            request.cancel()
    assert len(provider.received) == proxy.metrics.totals().requests == 1


async def test_a_request_that_is_abandoned_once_bundled_costs_nothing(service, provider):
    engine, bundled, gone = open_engine(service.workspace.roots), Event(), Event()

    def call(method, params):
        result = engine.call(method, params)
        if method is BUNDLE:
            bundled.set()
            gone.wait(120)
        return result

    async with aclosing(Proxy(replace(engine, call=call), print)) as proxy:
        handle = proxy.handle

        async def noted(*arguments):
            try:
                return await handle(*arguments)
            finally:
                gone.set()

        proxy.handle = noted
        async with aiohttp.ClientSession(await proxy.listen(Upstream(provider.url))) as http:
            request = asyncio.ensure_future(post(http, "a"))
            await asyncio.to_thread(bundled.wait, 120)
            assert service.ledger.sessions()[0].totals.spent > 0
            request.cancel()
            await asyncio.to_thread(gone.wait, 120)
    assert not provider.received and not service.ledger.sessions()[0].totals.spent
