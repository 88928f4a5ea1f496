"""Carries the provider's reply back to the agent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from time import monotonic

import aiohttp
from aiohttp import web

from ctxsieve.providers import stream_buffer
from ctxsieve.providers.provider import Provider
from ctxsieve.providers.stream import ToolCallBuffer
from ctxsieve.providers.wire import Json
from ctxsieve.proxy.exchange import Exchange
from ctxsieve.proxy.failures import reason
from ctxsieve.proxy.headers import end_to_end
from ctxsieve.proxy.workers import Workers
from ctxsieve.transcript import Part

KEEP_ALIVE_SECONDS = 1.0


class Relay:
    def __init__(
        self,
        request: web.BaseRequest,
        exchange: Exchange,
        answer: aiohttp.ClientResponse,
        workers: Workers,
    ) -> None:
        self._request, self._exchange, self._answer = request, exchange, answer
        self._workers = workers
        self._headers = end_to_end(answer.headers.items())

    async def run(self) -> web.StreamResponse:
        answer, exchange = self._answer, self._exchange
        provider = exchange.route.provider if answer.ok else None
        if provider and answer.content_type == provider.stream.content_type:
            return await self._stream(provider)
        if answer.ok and not provider and "Content-Length" not in answer.headers:
            return await self._pass_on()
        try:
            # ChatGPT's backend and some gateways mislabel their streams. SDKs read them anyway.
            data = await answer.content.readany()
            if provider and exchange.streamed and not data.lstrip().startswith(b"{"):
                return await self._stream(provider, data)
            data += await answer.content.read()
        except aiohttp.ClientError:
            return self._hang_up(web.Response())
        reply = None
        if provider:
            data, reply = await asyncio.to_thread(exchange.restore_whole, data)
        await self._finish(reply)
        return web.Response(status=answer.status, headers=self._headers, body=data)

    async def _pass_on(self) -> web.StreamResponse:
        """A reply with nothing to restore, such as speech, is not kept waiting for its end."""
        response = web.StreamResponse(status=self._answer.status, headers=self._headers)
        try:
            await response.prepare(self._request)
            async for chunk in self._answer.content.iter_any():
                await response.write(chunk)
        except (aiohttp.ClientError, ConnectionError):
            return self._hang_up(response)
        return response

    async def _stream(self, provider: Provider, start: bytes = b"") -> web.StreamResponse:
        response = web.StreamResponse(status=self._answer.status, headers=self._headers)
        buffer = stream_buffer(provider, self._restore, self._exchange.texts)
        try:
            await response.prepare(self._request)
            async for output in self._outputs(buffer, start):
                self._exchange.remember(buffer.reply)
                await response.write(output)
            # The stream may have ended in the middle of a call.
            if buffer.holding or (buffer.texts and buffer.texts.holding):
                return self._hang_up(response)
        except (aiohttp.ClientError, ConnectionError):
            return self._hang_up(response)
        except Exception as error:
            failure = buffer.failure(provider.error(400, f"ctxsieve: {reason(error)}"))
            with suppress(ConnectionError):
                await response.write(failure)
        finally:
            # Agents hang up on the last event, which cancels this task.
            await self._finish(buffer.reply)
        return response

    async def _outputs(self, buffer: ToolCallBuffer, start: bytes) -> AsyncIterator[bytes]:
        parser, written, chunk = buffer.parser, monotonic(), None
        while chunk != b"":
            chunk = start or await self._read(KEEP_ALIVE_SECONDS if buffer.holding else None)
            output = start = b""
            for event in parser.close() if chunk == b"" else parser.feed(chunk or b""):
                if output and buffer.holding:  # restoring takes time, and text does not wait
                    yield output
                    output, written = b"", monotonic()
                output += await buffer.feed(event)
            if not output and buffer.holding and monotonic() - written >= KEEP_ALIVE_SECONDS:
                output = buffer.keep_alive
            if output:
                yield output
                written = monotonic()

    async def _read(self, patience: float | None) -> bytes | None:
        """Empty at the end of the stream, and None when nothing came in time."""
        try:
            async with asyncio.timeout(patience) as timer:
                return await self._answer.content.readany()
        except TimeoutError:
            if timer.expired():
                return None
            raise

    async def _restore(self, call: Part) -> Part:
        return await asyncio.to_thread(self._exchange.restore, call)

    async def _finish(self, reply: Json | None) -> None:
        await self._workers.record(partial(self._exchange.finish, reply))

    def _hang_up(self, response: web.StreamResponse) -> web.StreamResponse:
        """A broken reply must not look like a finished one."""
        if self._request.transport:
            self._request.transport.close()
        return response
