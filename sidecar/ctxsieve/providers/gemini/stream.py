"""Gemini's streams. Each event is a whole reply with the next parts, and a call comes in one."""

from ctxsieve.errors import InputError, LimitError
from ctxsieve.providers.sse import MAX_HELD_BYTES, Event, Parser, frame
from ctxsieve.providers.stream import Read, Restore, ToolCallBuffer
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext

ENVELOPE = "response"  # under a Google login
_LIST = "chunks"


class _EventsOrList(Parser):
    """Without `alt=sse`, the chunks come as one JSON list, which is then a single event."""

    def __init__(self) -> None:
        super().__init__()
        self._list = bytearray()
        self._is_list: bool | None = None

    def feed(self, chunk: bytes) -> list[Event]:
        if self._is_list is None and chunk.strip():
            self._is_list = chunk.lstrip().startswith(b"[")
        if not self._is_list:
            return super().feed(chunk)
        self._list += chunk
        if len(self._list) > MAX_HELD_BYTES:
            raise LimitError(f"the provider sent a reply of more than {MAX_HELD_BYTES} bytes")
        return []

    def close(self) -> list[Event]:
        if not self._is_list:
            return super().close()
        try:
            return [Event(raw := bytes(self._list), {_LIST: jsontext.loads(raw)})]
        except ValueError:
            raise InputError("the provider's reply broke off") from None


class ChunkBuffer(ToolCallBuffer):
    keep_alive = b""

    def __init__(self, read: Read, restore: Restore) -> None:
        super().__init__(read, restore)
        self.parser = _EventsOrList()

    @property
    def holding(self) -> bool:
        return False

    def failure(self, error: Json) -> bytes:
        """Google breaks off a stream with bare JSON, and its SDKs look for that."""
        return jsontext.dump_bytes(error)

    async def _take(self, event: Event) -> bytes:
        if _LIST in event.data:
            chunks = [await self._chunk(chunk) for chunk in event.data[_LIST]]
            is_same = chunks == event.data[_LIST]
            return event.raw if is_same else jsontext.dump_bytes(list(filter(None, chunks)))
        if not event.data and b"functionCall" in event.raw:
            raise InputError("the provider sent a tool call that cannot be read")
        chunk = await self._chunk(event.data)
        return event.raw if chunk == event.data else frame(chunk) if chunk else b""

    async def _chunk(self, chunk: Json) -> Json:
        """Empty while all its text is held: clients discard a reply with a chunk without parts."""
        if chunk.get(ENVELOPE):
            inner = await self._chunk(chunk[ENVELOPE])
            return inner and chunk | {ENVELOPE: inner}
        # Vertex sends the field with every chunk, and the counts only with the last.
        if (chunk.get("usageMetadata") or {}).get("promptTokenCount"):
            self.reply["usageMetadata"] = chunk["usageMetadata"]
        if not chunk.get("candidates"):
            return chunk
        candidates = [new for old in chunk["candidates"] if (new := await self._candidate(old))]
        return chunk | {"candidates": candidates} if candidates else {}

    async def _candidate(self, candidate: Json) -> Json:
        index, content = candidate.get("index", 0), candidate.get("content") or {}
        given, ends = content.get("parts") or [], bool(candidate.get("finishReason"))
        parts: list[Json] = []
        for number, part in enumerate(given, 1):
            if isinstance(part.get("text"), str) and not part.get("thought"):
                text = await self.said(index, part["text"], ends and number == len(given))
                if text or not part["text"] or len(part) > 1:
                    parts.append(part | {"text": text})
            elif "functionCall" in part:
                parts += [*await self._rest_of_text(index), await self._call(part)]
            else:
                parts.append(part)
        parts += await self._rest_of_text(index) if ends else []
        if parts == given:
            return candidate
        if not (parts or ends):
            return {}
        return candidate | {"content": {"role": "model"} | content | {"parts": parts}}

    async def _rest_of_text(self, index: int) -> list[Json]:
        text = await self.said(index, "", last=True)
        return [{"text": text}] if text else []

    async def _call(self, part: Json) -> Json:
        if part["functionCall"].get("willContinue") or "partialArgs" in part["functionCall"]:
            raise InputError(
                "a call that comes in pieces cannot be checked; "
                "turn off `streamFunctionCallArguments`"
            )
        return dict((await self.restored({"role": "model", "parts": [part]}))["parts"][0])
