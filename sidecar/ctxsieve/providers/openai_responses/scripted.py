"""Scripted replies in this format."""

from collections.abc import Iterator

from ctxsieve.providers.openai_chat.scripted import scripted_usage
from ctxsieve.providers.script import IDS, Script, Turn, pieces_of
from ctxsieve.providers.sse import frame
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext


def _response(turn: Turn) -> Json:
    thought = {"type": "reasoning", "summary": [], "encrypted_content": turn.signature}
    items: list[Json] = [thought] if turn.signature else []
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        items.append({"type": "message", "role": "assistant", "content": content})
    for name, arguments in turn.calls:
        call = {"call_id": f"call_{next(IDS)}", "name": name, "status": "completed"}
        if isinstance(arguments, str):
            items.append({"type": "custom_tool_call", **call, "input": arguments})
        else:
            items.append({"type": "function_call", **call, "arguments": jsontext.dumps(arguments)})
    return {
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "output": [item | {"id": f"item_{next(IDS)}"} for item in items],
        "usage": scripted_usage("input", "output"),
    }


def _response_events(reply: Json) -> Iterator[Json]:
    events: list[tuple[str, Json]] = [("created", {"response": reply | {"output": []}})]
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("content", "arguments", "input") if key in item}
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        for part in item.get("content", []):
            at["content_index"] = 0
            events.append(("content_part.added", at | {"part": part | {"text": ""}}))
            events += [("output_text.delta", at | {"delta": p}) for p in pieces_of(part["text"])]
        for field in empty.keys() - {"content"}:
            name = f"{item['type']}_{field}"
            events += [(f"{name}.delta", at | {"delta": p}) for p in pieces_of(item[field])]
            events.append((f"{name}.done", at | {field: item[field]}))
        events.append(("output_item.done", {"output_index": index, "item": item}))
    for number, (name, data) in enumerate([*events, ("completed", {"response": reply})]):
        yield {"type": f"response.{name}", "sequence_number": number, **data}


SCRIPT = Script(_response, lambda reply: map(frame, _response_events(reply)))
