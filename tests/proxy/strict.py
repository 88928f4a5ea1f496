"""A scripted provider that is as strict as the real ones, and reads requests without our code."""

import hashlib
import json
from dataclasses import replace
from itertools import pairwise

from aiohttp import web

from ctxsieve.proxy.scripted import ScriptedProvider


def plain(value):
    """Without what may differ between two spellings of the same history."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "role" in value and isinstance(value.get("content"), str):
        value = value | {"content": [{"type": "text", "text": value["content"]}]}
    return {key: plain(item) for key, item in value.items() if key != "cache_control"}


def history(body):
    """What the provider caches, and binds reasoning to: instructions, tools, then each message."""
    items = body.get("messages", body.get("input"))
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    return plain([body.get("system", body.get("instructions")), body.get("tools"), *items])


def blocks(item):
    content = item.get("content")
    return [item, *(content if isinstance(content, list) else []), *(item.get("tool_calls") or [])]


def call_id(block):
    kind = block.get("type", "")
    return (
        block["id"]
        if kind in ("tool_use", "function")
        else kind.endswith("_call") and block["call_id"]
    )


def answered_id(block):
    if block.get("type", "").endswith("_call_output"):
        return block["call_id"]
    return block.get("tool_use_id") or block.get("tool_call_id")


def results(body):
    """The text of each tool result, in order."""
    found = [block for item in history(body)[2:] for block in blocks(item) if answered_id(block)]
    contents = [block.get("content", block.get("output")) for block in found]
    return [c if isinstance(c, str) else "\n".join(b.get("text", "") for b in c) for c in contents]


def signature(prefix):
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def fault(body):
    items, waiting = history(body), set()
    for index, item in enumerate(items[2:], 2):
        for block in blocks(item):
            signed = block.get("signature") or block.get("encrypted_content")
            if signed and signed != signature(items[:index]):
                return f"what precedes the reasoning in message {index - 2} has changed"
            if call_id(block):
                waiting.add(call_id(block))
            elif answered_id(block):
                if answered_id(block) not in waiting and "previous_response_id" not in body:
                    return f"message {index - 2} answers no call"
                waiting.discard(answered_id(block))
        if waiting and item.get("role") == "user":
            break
    return "a call has no result" if waiting else None


class StrictProvider(ScriptedProvider):
    def __init__(self, script):
        super().__init__(lambda r: replace(script(r), signature=signature(history(r.body))))
        self.faults = []

    async def answer(self, request, received):
        if received.format and (problem := fault(received.body)):
            self.faults.append(problem)
            error = {"type": "invalid_request_error", "message": problem}
            return web.json_response({"type": "error", "error": error}, status=400)
        return await super().answer(request, received)


def traffic(provider):
    """Everything that reached the provider."""
    return "\n".join(f"{r.path} {dict(r.headers)} {r.raw.decode()}" for r in provider.received)


def assert_append_only(bodies):
    assert len(bodies) > 1
    for earlier, later in pairwise(map(history, bodies)):
        assert later[: len(earlier)] == earlier
