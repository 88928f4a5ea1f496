"""Where gateways put Gemini's thought signatures, and so the stand-in for a dropped one."""

from ctxsieve.providers.gemini.signatures import STAND_IN
from ctxsieve.providers.wire import Json, objects
from ctxsieve.text import jsontext


def with_stand_ins(item: Json, original: Json) -> Json:
    details = objects(original.get("reasoning_details"))  # where OpenRouter puts them
    signed = [d for d in details if "gemini" in str(d.get("format")) and d.get("data")]
    if signed and "reasoning_details" not in item and item.get("tool_calls"):
        item = item | {"reasoning_details": [detail | {"data": STAND_IN} for detail in signed]}
    was_signed = {
        call["id"]
        for call in objects(original.get("tool_calls"))
        if "thought_signature" in jsontext.dumps(call.get("extra_content"))
    }
    if not was_signed or not item.get("tool_calls"):
        return item
    stand_in = {"extra_content": {"google": {"thought_signature": STAND_IN}}}
    calls = [
        call | stand_in if call.get("id") in was_signed and "extra_content" not in call else call
        for call in item["tool_calls"]
    ]
    return item | {"tool_calls": calls}
