"""A stand-in for a model provider, on loopback. It answers as a script says, in any format."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from ctxsieve.providers import PROVIDERS, route_of
from ctxsieve.providers.provider import Route
from ctxsieve.providers.script import IDS, INPUT_TOKENS, Turn
from ctxsieve.providers.wire import Json
from ctxsieve.proxy.envelope import opened
from ctxsieve.text import jsontext
from ctxsieve_protocol.base import Format

__all__ = ["Received", "ScriptedProvider", "Turn", "streamed_reply", "whole_reply"]


@dataclass(frozen=True)
class Received:
    path: str
    headers: Mapping[str, str]
    raw: bytes
    format: Format | None  # None unless it asks the model for a reply

    @property
    def body(self) -> Json:
        body: Json = jsontext.loads(self.raw)
        return body

    @property
    def request(self) -> Json:
        """The body, or the request that it wraps."""
        route = route_of("POST", self.path.partition("?")[0])
        return opened(route or Route(), self.body)[1]


class ScriptedProvider:
    def __init__(self, script: Callable[[Received], Turn]) -> None:
        self.script = script
        self.received: list[Received] = []

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Gives its address."""
        runner = web.ServerRunner(web.Server(self._receive, access_log=None), shutdown_timeout=1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()

    async def _receive(self, request: web.BaseRequest) -> web.StreamResponse:
        route = route_of(request.method, request.path)
        format = route.provider.format if route and route.provider and route.generates else None
        received = Received(request.path_qs, request.headers, await request.content.read(), format)
        self.received.append(received)
        return await self.answer(request, received)

    async def answer(self, request: web.BaseRequest, received: Received) -> web.StreamResponse:
        if received.format is None:
            counts: Json = dict.fromkeys(
                ("input_tokens", "inputTokens", "totalTokens"), INPUT_TOKENS
            )
            asked = received.body if received.raw.startswith(b"{") else {}
            for provider in PROVIDERS.values():
                counts |= provider.script.account(asked)
            return web.json_response(counts | {"data": [], "models": []})
        route, body = route_of(request.method, request.path) or Route(), received.body
        model = route.model or body.get("model", "")
        reply = whole_reply(received.format, self.script(received), model)
        if route.envelope:
            reply = {PROVIDERS[received.format].reply_envelope: reply}
        if not (route.streams or body.get("stream")):
            return web.json_response(reply)
        provider = route.provider or PROVIDERS[received.format]
        stream = b"".join(provider.script.events(reply))
        return web.Response(body=stream, content_type=provider.stream.content_type)


def whole_reply(format: Format, turn: Turn, model: str) -> Json:
    return {"id": f"reply_{next(IDS)}", "model": model} | PROVIDERS[format].script.reply(turn)


def streamed_reply(format: Format, reply: Json) -> list[bytes]:
    return list(PROVIDERS[format].script.events(reply))
