"""A stand-in for a model provider, on loopback. It answers as a script says, in any format."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count

from aiohttp import web

from ctxsieve.providers.wire import Json
from ctxsieve.proxy.routes import route_of
from ctxsieve.proxy.sse import frame
from ctxsieve.text import jsontext
from ctxsieve_protocol.base import Format

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 200, 1000, 50  # the usage that each reply reports
_ids = count(1)


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple[tuple[str, Json | str], ...] = ()  # tool and arguments, or free-form input
    signature: str = ""  # adds a reasoning block with this signature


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
        format = route.format if route and route.generates else None
        received = Received(request.path_qs, request.headers, await request.content.read(), format)
        self.received.append(received)
        return await self.answer(request, received)

    async def answer(self, request: web.BaseRequest, received: Received) -> web.StreamResponse:
        if received.format is None:
            return web.json_response({"input_tokens": INPUT_TOKENS, "data": [], "models": []})
        body = received.body
        reply = whole_reply(received.format, self.script(received), body.get("model", ""))
        if not body.get("stream"):
            return web.json_response(reply)
        stream = b"".join(streamed_reply(received.format, reply))
        return web.Response(body=stream, content_type="text/event-stream")


def whole_reply(format: Format, turn: Turn, model: str) -> Json:
    return {"id": f"reply_{next(_ids)}", "model": model} | _REPLIES[format][0](turn)


def streamed_reply(format: Format, reply: Json) -> list[bytes]:
    events = [frame(data) for data in _REPLIES[format][1](reply)]
    return [*events, b"data: [DONE]\n\n"] if format == "openai-chat" else events


def _pieces(text: str) -> list[str]:
    """Short enough to split every placeholder."""
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def _message(turn: Turn) -> Json:
    thought = {"type": "thinking", "thinking": "Next step.", "signature": turn.signature}
    blocks: list[Json] = [thought] if turn.signature else []
    blocks += [{"type": "text", "text": turn.text}] if turn.text else []
    for name, arguments in turn.calls:
        call = {"id": f"toolu_{next(_ids)}", "name": name, "input": arguments}
        blocks.append({"type": "tool_use", **call})
    usage = {"input_tokens": INPUT_TOKENS, "cache_read_input_tokens": CACHED_TOKENS}
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "tool_use" if turn.calls else "end_turn",
        "usage": usage | {"output_tokens": OUTPUT_TOKENS},
    }


def _message_events(reply: Json) -> Iterator[Json]:
    opening = {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": reply | opening}
    for index, block in enumerate(reply["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty: Json = {"input": {}}
            pieces = _pieces(jsontext.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            empty = {key: "" for key in block if key != "type"}
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(block[kind])]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def _completion(turn: Turn) -> Json:
    message: Json = {"role": "assistant", "content": turn.text or None}
    for name, arguments in turn.calls:
        function = {"name": name, "arguments": jsontext.dumps(arguments)}
        call = {"id": f"call_{next(_ids)}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    reason = "tool_calls" if turn.calls else "stop"
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": _openai_usage("prompt", "completion"),
    }


def _completion_events(reply: Json) -> Iterator[Json]:
    (choice,) = reply["choices"]
    deltas: list[Json] = [{"role": "assistant"}]
    deltas += [{"content": piece} for piece in _pieces(choice["message"]["content"] or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        parts = [call | {"function": call["function"] | {"arguments": ""}}]
        parts += [{"function": {"arguments": p}} for p in _pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]
    chunk = reply | {"object": "chat.completion.chunk", "usage": None}
    for delta in [*deltas, {}]:
        reason = None if delta else choice["finish_reason"]
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    yield chunk | {"choices": [], "usage": reply["usage"]}


def _response(turn: Turn) -> Json:
    thought = {"type": "reasoning", "summary": [], "encrypted_content": turn.signature}
    items: list[Json] = [thought] if turn.signature else []
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        items.append({"type": "message", "role": "assistant", "content": content})
    for name, arguments in turn.calls:
        call = {"call_id": f"call_{next(_ids)}", "name": name, "status": "completed"}
        if isinstance(arguments, str):
            items.append({"type": "custom_tool_call", **call, "input": arguments})
        else:
            items.append({"type": "function_call", **call, "arguments": jsontext.dumps(arguments)})
    return {
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "output": [item | {"id": f"item_{next(_ids)}"} for item in items],
        "usage": _openai_usage("input", "output"),
    }


def _response_events(reply: Json) -> Iterator[Json]:
    events: list[tuple[str, Json]] = [("created", {"response": reply | {"output": []}})]
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {key: item[key][:0] for key in ("content", "arguments", "input") if key in item}
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        for part in item.get("content", []):
            at["content_index"] = 0
            events.append(("content_part.added", at | {"part": part | {"text": ""}}))
            events += [("output_text.delta", at | {"delta": p}) for p in _pieces(part["text"])]
        for field in empty.keys() - {"content"}:
            name = f"{item['type']}_{field}"
            events += [(f"{name}.delta", at | {"delta": p}) for p in _pieces(item[field])]
            events.append((f"{name}.done", at | {field: item[field]}))
        events.append(("output_item.done", {"output_index": index, "item": item}))
    for number, (name, data) in enumerate([*events, ("completed", {"response": reply})]):
        yield {"type": f"response.{name}", "sequence_number": number, **data}


def _openai_usage(read: str, written: str) -> Json:
    return {
        f"{read}_tokens": INPUT_TOKENS + CACHED_TOKENS,
        f"{read}_tokens_details": {"cached_tokens": CACHED_TOKENS},
        f"{written}_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
    }


_REPLIES = {
    "anthropic": (_message, _message_events),
    "openai-chat": (_completion, _completion_events),
    "openai-responses": (_response, _response_events),
}
