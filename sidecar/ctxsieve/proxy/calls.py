"""Tool calls in their wire forms, in any of the three formats."""

from collections.abc import Callable
from copy import deepcopy

from ctxsieve.core import jsontext
from ctxsieve.core.transcript import Kind, Part
from ctxsieve.proxy.sse import Json
from ctxsieve.proxy.streams.responses import ARGUMENTS

_FIELDS = ARGUMENTS | {"tool_use": "input"}
_NESTED = {"function": "arguments", "custom": "input"}


def call_in(item: Json) -> Part | None:
    inner = next((key for key in _NESTED if item.get(key)), None)
    owner, field = (
        (item[inner], _NESTED[inner]) if inner else (item, _FIELDS.get(item.get("type", "")))
    )
    if field is None or field not in owner:
        return None
    value = owner[field]
    text = value if isinstance(value, str) else jsontext.dumps(value)
    tool = owner.get("name") or item["type"].removesuffix("_call")
    return Part(Kind.CALL, text, item.get("call_id") or item.get("id") or "", tool)


def with_arguments(item: Json, text: str) -> Json:
    inner = next((key for key in _NESTED if item.get(key)), None)
    owner, field = (item[inner], _NESTED[inner]) if inner else (item, _FIELDS[item["type"]])
    owner = owner | {field: text if isinstance(owner[field], str) else jsontext.loads(text)}
    return item | {inner: owner} if inner else owner


def map_calls(reply: Json, change: Callable[[Json], Json]) -> Json:
    reply = deepcopy(reply)
    messages = [choice.get("message") or {} for choice in reply.get("choices") or []]
    lists = [reply.get("content"), reply.get("output"), *(m.get("tool_calls") for m in messages)]
    for items in lists:
        if isinstance(items, list):
            items[:] = map(change, items)
    for message in messages:
        if message.get("function_call"):
            message["function_call"] = change({"function": message["function_call"]})["function"]
    return reply
