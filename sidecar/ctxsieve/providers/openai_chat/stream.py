"""OpenAI Chat Completions streams. Only a choice's end tells that its calls are complete."""

from collections import Counter

from ctxsieve.providers.sse import Event, frame
from ctxsieve.providers.stream import Read, Restore, ToolCallBuffer
from ctxsieve.providers.wire import Json

_GROWING = ("arguments", "input")


class ChatBuffer(ToolCallBuffer):
    keep_alive = b": keep-alive\n\n"

    def __init__(self, read: Read, restore: Restore) -> None:
        super().__init__(read, restore)
        self._calls: dict[int, list[Json]] = {}  # by choice
        self._released: Counter[int] = Counter()  # some providers end a choice after each call
        self._speaking: set[int] = set()  # the choices whose text has not ended
        self._envelope: Json = {}

    @property
    def holding(self) -> bool:
        return bool(self._calls)

    async def _take(self, event: Event) -> bytes:
        data = event.data
        self.reply |= {key: data[key] for key in ("usage", "service_tier") if data.get(key)}
        if data.get("error"):
            self._calls.clear()
        if not data and b"[DONE]" in event.raw:
            unended = [{"index": index, "finish_reason": "stop"} for index in self._speaking]
            said = [await self._with_text(it) | {"finish_reason": None} for it in unended]
            last = (frame(self._envelope | {"choices": [it]}) for it in said if "delta" in it)
            return b"".join(last) + await self._release(list(self._calls)) + event.raw
        choices = data.get("choices") or []
        rest = [await self._with_text(self._without_calls(choice)) for choice in choices]
        ended = [choice.get("index", 0) for choice in choices if choice.get("finish_reason")]
        if rest == choices:
            return await self._release(ended) + event.raw
        self._envelope = {key: value for key, value in data.items() if key != "usage"}
        remainder = frame(data | {"choices": rest})
        if ended:
            return await self._release(ended) + remainder
        # An empty piece of a text that is held tells the agent that the reply goes on.
        says_more = data.get("usage") or any(any(c.get("delta", {}).values()) for c in rest)
        says_more = says_more or any((c.get("delta") or {}).get("content") for c in choices)
        return remainder if says_more else b""

    async def _with_text(self, choice: Json) -> Json:
        delta, index = choice.get("delta") or {}, choice.get("index", 0)
        piece, last = delta.get("content") or "", bool(choice.get("finish_reason"))
        if not isinstance(piece, str) or not (piece or last):
            return choice
        (self._speaking.discard if last else self._speaking.add)(index)
        text = await self.said(index, piece, last)
        return choice if text == piece else choice | {"delta": delta | {"content": text}}

    def _without_calls(self, choice: Json) -> Json:
        delta = dict(choice.get("delta") or {})
        pieces = list(delta.pop("tool_calls", None) or [])
        if older := delta.pop("function_call", None):
            pieces.append({"older": True, "function": older})
        for piece in pieces:
            _add(self._calls.setdefault(choice.get("index", 0), []), piece)
        return choice | {"delta": delta} if pieces else choice

    async def _release(self, choices: list[int]) -> bytes:
        frames = []
        for choice in choices:
            for held in self._calls.pop(choice, []):
                calls = [{"id": ""} | held | {"index": self._released[choice]}]
                message = await self.restored({"role": "assistant", "tool_calls": calls})
                [call] = message["tool_calls"]
                self._released[choice] += 1
                older = "older" in held
                delta = {"function_call": call["function"]} if older else {"tool_calls": [call]}
                part = {"index": choice, "delta": delta, "finish_reason": None}
                frames.append(frame(self._envelope | {"choices": [part]}))
        return b"".join(frames)


def _add(calls: list[Json], piece: Json) -> None:
    # Some compatible providers leave out the index, or give every call the same one.
    for call in reversed(calls):
        same_id = not piece.get("id") or call.get("id") in (None, piece["id"])
        if same_id and piece.get("index") in (None, call.get("index")):
            _merge(call, piece)
            return
    calls.append({})
    _merge(calls[-1], piece)


def _merge(call: Json, piece: Json) -> None:
    for key, value in piece.items():
        if isinstance(value, dict):
            _merge(call.setdefault(key, {}), value)
        elif key in _GROWING:
            call[key] = call.get(key, "") + (value or "")
        elif value is not None and not call.get(key):
            call[key] = value
