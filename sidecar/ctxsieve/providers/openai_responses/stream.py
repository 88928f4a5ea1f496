"""OpenAI Responses streams."""

from ctxsieve.providers.sse import Event, frame
from ctxsieve.providers.stream import IndexedBuffer, Read, Restore
from ctxsieve.providers.wire import Json

# The calls that the agent runs, and the field that holds their arguments.
_ARGUMENTS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "shell_call": "action",
    "local_shell_call": "action",
    "apply_patch_call": "operation",
}
_RESTORED = (*_ARGUMENTS, "message")
_ENDS = ("response.completed", "response.incomplete", "response.failed", "error")


class ResponsesBuffer(IndexedBuffer):
    keep_alive = frame({"type": "keepalive"})  # Codex's idle timer takes no notice of comments

    def __init__(self, read: Read, restore: Restore) -> None:
        super().__init__(read, restore)
        self._speaking: dict[tuple[object, object], Json] = {}  # each open text's last piece

    async def _take(self, event: Event) -> bytes:
        return self.release(await self._rests(event.data)) + await self._item(event)

    async def _item(self, event: Event) -> bytes:
        data = event.data
        kind, index = data.get("type"), self._index(data)
        if kind == "response.output_item.done":
            self.reply.setdefault("output", []).append(data["item"])
        if index in self.open or (data.get("item") or {}).get("type") in _ARGUMENTS:
            self.hold(index, event)
            if kind == "response.output_item.done":
                self.close(index, await self._frames(index, data["item"]))
            return self.release()
        if kind not in _ENDS:
            return self.release(await self._text(event))
        response = data.get("response") or {}
        output = response.get("output") or []
        self.reply = response | {"output": output or self.reply.get("output", [])}
        for index in list(self.open):
            whole = kind == "response.completed" and 0 <= index < len(output)
            self.close(index, await self._frames(index, output[index]) if whole else [])
        # The last event repeats every call and text.
        items = [await self.restored(i) if i.get("type") in _RESTORED else i for i in output]
        if items == output:
            return self.release(event.raw)
        return self.release(frame(data | {"response": response | {"output": items}}))

    def failure(self, error: Json) -> bytes:
        failed = {"status": "failed", "error": error["error"] | {"code": "invalid_prompt"}}
        return frame({"type": "response.failed", "response": failed, **error})

    async def _text(self, event: Event) -> bytes:
        """A text comes in pieces, and then whole in each event that closes something."""
        data, kind = event.data, event.data.get("type")
        if kind == "response.output_text.delta":
            self._speaking[_text_name(data)] = data
            data = data | {"delta": await self.said(_text_name(data), data["delta"])}
        elif kind == "response.output_text.done":
            data = data | {"text": await self.said(None, data["text"], last=True)}
        elif kind == "response.content_part.done" and data["part"].get("type") == "output_text":
            text = await self.said(None, data["part"]["text"], last=True)
            data = data | {"part": data["part"] | {"text": text}}
        elif kind == "response.output_item.done" and data["item"].get("type") == "message":
            data = data | {"item": await self.restored(data["item"])}
        return event.raw if data == event.data else frame(data)

    async def _rests(self, data: Json) -> bytes:
        """What is left of the texts that this event closes. Gateways skip some such events."""
        kind, frames = str(data.get("type")), b""
        for name in list(self._speaking) if kind in _ENDS or kind.endswith(".done") else ():
            if data.get("output_index") in (None, name[0]):
                rest = self._speaking.pop(name) | {"delta": await self.said(name, "", last=True)}
                frames += frame(rest) if rest["delta"] else b""
        return frames

    def _index(self, data: Json) -> int:
        """Some compatible providers number nothing. Their calls come one after another."""
        index: int = data.get("output_index", -1 if "item" in data or "item_id" in data else -2)
        return index

    async def _frames(self, index: int, call: Json) -> list[bytes]:
        events, restored = self.open[index], await self.restored(call)
        if restored == call:
            return [event.raw for event in events]
        field = _ARGUMENTS[call["type"]]
        arguments, frames, streamed = restored[field], [], False
        for event in events:
            data = event.data
            if "item" in data:
                item = data["item"]
                frames.append(
                    data | {"item": item | {field: arguments}} if item.get(field) else data
                )
            elif field in data:
                frames.append(data | {field: arguments})
            elif "delta" in data and isinstance(arguments, str) and not streamed:
                frames.append(data | {"delta": arguments})
                streamed = True
        return [frame(data) for data in frames]


def _text_name(data: Json) -> tuple[object, object]:
    return data.get("output_index"), data.get("content_index")
