"""Carries the provider's reply back to the agent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic

import aiohttp
from aiohttp import web

from ctxsieve.providers.wire import Json
from ctxsieve.proxy.exchange import Exchange
from ctxsieve.proxy.failures import error_event, reason
from ctxsieve.proxy.headers import end_to_end
from ctxsieve.proxy.sse import Parser
from ctxsieve.proxy.streams import HOLDERS
from ctxsieve.proxy.streams.buffer import ToolCallBuffer
from ctxsieve_protocol.base import Format

KEEP_ALIVE_SECONDS = 1.0


class Relay:
    def __init__(
        self, request: web.BaseRequest, exchange: Exchange, answer: aiohttp.ClientResponse
    ) -> None:
        self._request, self._exchange, self._answer = request, exchange, answer
        self._headers = end_to_end(answer.headers.items())

    async def run(self) -> web.StreamResponse:
        answer, exchange = self._answer, self._exchange
        format = exchange.route.format if answer.ok else None
        if format and answer.content_type == "text/event-stream":
            return await self._stream(format)
        try:
            # ChatGPT's backend and some gateways mislabel their streams. SDKs read them anyway.
            data = await answer.content.readany()
            if format and exchange.streamed and not data.lstrip().startswith(b"{"):
                return await self._stream(format, data)
            data += await answer.content.read()
        except aiohttp.ClientError:
            return self._hang_up(web.Response())
        reply = None
        if format:
            data, reply = await asyncio.to_thread(exchange.restore_whole, data)
        await asyncio.to_thread(exchange.finish, reply)
        return web.Response(status=answer.status, headers=self._headers, body=data)

    async def _stream(self, format: Format, start: bytes = b"") -> web.StreamResponse:
        response = web.StreamResponse(status=self._answer.status, headers=self._headers)
        holder = HOLDERS[format](self._restore)
        try:
            await response.prepare(self._request)
            async for output in self._outputs(holder, start):
                self._exchange.remember(holder.reply)
                await response.write(output)
            if holder.holding:  # the stream ended in the middle of a call
                return self._hang_up(response)
        except (aiohttp.ClientError, ConnectionError):
            return self._hang_up(response)
        except Exception as error:
            with suppress(ConnectionError):
                await response.write(error_event(format, reason(error)))
        finally:
            # Agents hang up on the last event, which cancels this task.
            await asyncio.shield(self._finish(holder.reply))
        return response

    async def _outputs(self, holder: ToolCallBuffer, start: bytes) -> AsyncIterator[bytes]:
        parser, written, chunk = Parser(), monotonic(), None
        while chunk != b"":
            chunk = start or await self._read(KEEP_ALIVE_SECONDS if holder.holding else None)
            output = start = b""
            for event in parser.close() if chunk == b"" else parser.feed(chunk or b""):
                if output and holder.holding:  # restoring takes time, and text does not wait
                    yield output
                    output, written = b"", monotonic()
                output += await holder.feed(event)
            if not output and holder.holding and monotonic() - written >= KEEP_ALIVE_SECONDS:
                output = holder.keep_alive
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

    async def _restore(self, call: Json) -> Json:
        return await asyncio.to_thread(self._exchange.restore, call)

    def _finish(self, reply: Json) -> "asyncio.Future[None]":
        return asyncio.get_running_loop().run_in_executor(None, self._exchange.finish, reply)

    def _hang_up(self, response: web.StreamResponse) -> web.StreamResponse:
        """A broken reply must not look like a finished one."""
        if self._request.transport:
            self._request.transport.close()
        return response
