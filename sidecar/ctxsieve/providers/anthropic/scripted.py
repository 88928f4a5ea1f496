"""Scripted replies in this format."""

from collections.abc import Callable, Iterator

from ctxsieve.providers import script
from ctxsieve.providers.script import IDS, Script, Turn, pieces_of
from ctxsieve.providers.sse import frame
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext


def _message(turn: Turn) -> Json:
    thought = {"type": "thinking", "thinking": "Next step.", "signature": turn.signature}
    blocks: list[Json] = [thought] if turn.signature else []
    blocks += [{"type": "text", "text": turn.text}] if turn.text else []
    for name, arguments in turn.calls:
        call = {"id": f"toolu_{next(IDS)}", "name": name, "input": arguments}
        blocks.append({"type": "tool_use", **call})
    usage = {"input_tokens": script.INPUT_TOKENS, "cache_read_input_tokens": script.CACHED_TOKENS}
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "tool_use" if turn.calls else "end_turn",
        "usage": usage | {"output_tokens": script.OUTPUT_TOKENS},
    }


def _message_events(reply: Json) -> Iterator[Json]:
    opening = {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": reply | opening}
    for index, block in enumerate(reply["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty: Json = {"input": {}}
            pieces = pieces_of(jsontext.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            empty = {key: "" for key in block if key != "type"}
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces_of(block[kind])]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield {
        "type": "message_delta",
        "delta": ending,
        "usage": {"output_tokens": script.OUTPUT_TOKENS},
    }
    yield {"type": "message_stop"}


def script_with(framing: Callable[[Json], bytes]) -> Script:
    return Script(_message, lambda reply: map(framing, _message_events(reply)))


SCRIPT = script_with(frame)
