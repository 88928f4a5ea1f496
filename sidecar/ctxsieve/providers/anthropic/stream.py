"""Anthropic Messages streams."""

from collections.abc import Iterable
from contextlib import suppress

from ctxsieve.providers.sse import Event, frame
from ctxsieve.providers.stream import IndexedBuffer, Read, Restore
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Part


class MessagesBuffer(IndexedBuffer):
    keep_alive = frame({"type": "ping"})
    frame = staticmethod(frame)

    def __init__(self, read: Read, restore: Restore) -> None:
        super().__init__(read, restore)
        self._seen: list[Json] = []

    async def _take(self, event: Event) -> bytes:
        data = event.data
        kind, index = data.get("type"), data.get("index", -1)
        if kind == "ping":
            return event.raw
        self._seen.append(data)
        if kind == "message_stop":  # a thread goes on from the whole reply
            self.reply |= _assembled(self._seen)
        if index in self.open or (data.get("content_block") or {}).get("type") == "tool_use":
            self.hold(index, event)
            if kind == "content_block_stop":
                self.close(index, await self._frames(index))
            return self.release()
        if str(kind).startswith("content_block_"):
            return self.release(await self._text(event, index))
        if kind in ("message_delta", "message_stop", "error"):
            for unfinished in list(self.open):
                self.close(unfinished, [])
        if usage := (data["message"] if kind == "message_start" else data).get("usage"):
            known = {name: count for name, count in usage.items() if count is not None}
            self.reply["usage"] = self.reply.get("usage", {}) | known
        return self.release(await self._opening(event) if kind == "message_start" else event.raw)

    async def _text(self, event: Event, index: int) -> bytes:
        data = event.data
        if data["type"] == "content_block_stop":
            delta = {"type": "text_delta", "text": await self.said(index, "", last=True)}
            rest = {"type": "content_block_delta", "index": index, "delta": delta}
            return (self.frame(rest) if delta["text"] else b"") + event.raw
        field = "delta" if "delta" in data else "content_block"
        holder = data.get(field) or {}
        if holder.get("type") not in ("text", "text_delta") or not holder.get("text"):
            return event.raw
        text = await self.said(index, holder["text"])
        is_same = text == holder["text"]
        return event.raw if is_same else self.frame(data | {field: holder | {"text": text}})

    async def _opening(self, event: Event) -> bytes:
        """A call that the provider's code execution makes comes whole, in the first event."""
        message = event.data["message"]
        given = message.get("content") or []
        blocks = [await self._call(b) if b.get("type") == "tool_use" else b for b in given]
        if blocks == given:
            return event.raw
        return self.frame(event.data | {"message": message | {"content": blocks}})

    async def _frames(self, index: int) -> list[bytes]:
        start, *deltas, stop = events = self.open[index]
        block = start.data["content_block"]
        text = "".join(event.data.get("delta", {}).get("partial_json", "") for event in deltas)
        try:
            call = block | {"input": jsontext.loads(text)} if text else block
        except ValueError:
            call = block | {"input": text}  # cut off by max_tokens, or simply malformed
        restored = await self._call(call)
        if restored == call:
            return [event.raw for event in events]
        opening = self.frame(start.data | {"content_block": block | {"input": {}}})
        return [opening, self.frame(_delta(index, restored["input"])) + stop.raw]

    async def _call(self, block: Json) -> Json:
        given = block["input"]
        if isinstance(given, dict):
            return dict(
                (await self.restored({"role": "assistant", "content": [block]}))["content"][0]
            )
        # No JSON object, which a lenient client may still make something of.
        call = await self.restore(Part(Kind.CALL, str(given), block["id"], block["name"]))
        return block | {"input": call.text}


def _assembled(events: Iterable[Json]) -> Json:
    """The reply's id and blocks, as a client puts them together."""
    reply: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        index, delta = event.get("index", -1), event.get("delta") or {}
        if event.get("type") == "message_start":
            reply = event["message"]
        elif event.get("type") == "content_block_start":
            blocks[index] = dict(event["content_block"])
        elif index in blocks and "citation" in delta:
            blocks[index]["citations"] = [
                *(blocks[index].get("citations") or []),
                delta["citation"],
            ]
        elif index in blocks:
            for key, piece in delta.items():
                if key != "type" and isinstance(piece, str):
                    pieces.setdefault((index, key), []).append(piece)
    for (index, key), texts in pieces.items():
        if key == "partial_json":
            with suppress(ValueError):  # cut off by max_tokens
                blocks[index]["input"] = jsontext.loads("".join(texts))
        else:
            blocks[index][key] = (blocks[index].get(key) or "") + "".join(texts)
    content = [*(reply.get("content") or []), *blocks.values()]
    return {"id": reply.get("id"), "model": reply.get("model"), "content": content}


def _delta(index: int, arguments: Json | str) -> Json:
    text = arguments if isinstance(arguments, str) else jsontext.dumps(arguments)
    delta = {"type": "input_json_delta", "partial_json": text}
    return {"type": "content_block_delta", "index": index, "delta": delta}
