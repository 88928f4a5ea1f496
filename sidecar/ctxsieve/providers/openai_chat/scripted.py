"""Scripted replies in this format."""

from collections.abc import Iterator

from ctxsieve.providers import script
from ctxsieve.providers.script import IDS, Script, Turn, pieces_of
from ctxsieve.providers.sse import frame
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext


def _completion(turn: Turn) -> Json:
    message: Json = {"role": "assistant", "content": turn.text or None}
    for name, arguments in turn.calls:
        function = {"name": name, "arguments": jsontext.dumps(arguments)}
        call = {"id": f"call_{next(IDS)}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    reason = "tool_calls" if turn.calls else "stop"
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": scripted_usage("prompt", "completion"),
    }


def _chunks(reply: Json) -> Iterator[Json]:
    (choice,) = reply["choices"]
    deltas: list[Json] = [{"role": "assistant"}]
    deltas += [{"content": piece} for piece in pieces_of(choice["message"]["content"] or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        parts = [call | {"function": call["function"] | {"arguments": ""}}]
        parts += [{"function": {"arguments": p}} for p in pieces_of(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]
    chunk = reply | {"object": "chat.completion.chunk", "usage": None}
    for delta in [*deltas, {}]:
        reason = None if delta else choice["finish_reason"]
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    yield chunk | {"choices": [], "usage": reply["usage"]}


def scripted_usage(read: str, written: str) -> Json:
    return {
        f"{read}_tokens": script.INPUT_TOKENS + script.CACHED_TOKENS,
        f"{read}_tokens_details": {"cached_tokens": script.CACHED_TOKENS},
        f"{written}_tokens": script.OUTPUT_TOKENS,
        "total_tokens": script.INPUT_TOKENS + script.CACHED_TOKENS + script.OUTPUT_TOKENS,
    }


SCRIPT = Script(_completion, lambda reply: [*map(frame, _chunks(reply)), b"data: [DONE]\n\n"])
