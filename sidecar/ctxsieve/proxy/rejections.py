"""What happens when the provider refuses a request that ctxsieve has changed.

No two providers word their errors alike, so the request is tried once more without the change.
If that goes through, the change was at fault. If not, the agent gets the first error as it came.
"""

import re
from collections.abc import Awaitable, Callable
from functools import partial

import aiohttp
from aiohttp import web

from ctxsieve.providers.wire import Headers
from ctxsieve.proxy.exchange import Exchange
from ctxsieve.proxy.headers import end_to_end
from ctxsieve.proxy.workers import Workers

Send = Callable[[Headers, bytes], Awaitable[aiohttp.ClientResponse]]

_REJECTED = (400, 422)
# A longer request cures none of these.
_NOT_OURS = re.compile(
    rb"too long|context.(?:length|window|limit)|max_\w*tokens|credit balance|quota|usage limit",
    re.I,
)
_VOID_REASONING = re.compile(rb"signature|encrypted.content|cannot be modified", re.I)


async def answer_to(
    exchange: Exchange, send: Send, workers: Workers
) -> aiohttp.ClientResponse | web.Response:
    """The provider's answer, still to be read; or its refusal, ready for the agent."""
    first = await send(exchange.headers, exchange.body)
    if first.status not in _REJECTED or not exchange.route.generates:
        return first
    async with first:
        error = await first.read()
    fallback = (
        None if _NOT_OURS.search(error) else await workers.bundle(partial(exchange.fallback, error))
    )
    if fallback:
        second = await send(fallback.headers, fallback.body)
        try:
            if second.ok:
                await workers.bundle(fallback.adopt)
        except BaseException:
            second.close()
            raise
        if second.status not in _REJECTED:
            return second
        second.close()
    ours = exchange.changed_history and bool(_VOID_REASONING.search(error))
    await workers.record(partial(exchange.finish, None, rejected=ours))
    return web.Response(status=first.status, headers=end_to_end(first.headers.items()), body=error)
