"""Scripted replies in this format."""

from collections.abc import Iterator

from ctxsieve.providers import script
from ctxsieve.providers.script import Script, Turn, pieces_of
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext


def _reply(turn: Turn) -> Json:
    """The first call is signed, or else the text. As from Vertex, calls have no ids."""
    texts: list[Json] = [{"text": turn.text}] if turn.text else []
    calls: list[Json] = [{"functionCall": {"name": it, "args": args}} for it, args in turn.calls]
    for part in (calls or texts)[:1] if turn.signature else ():
        part["thoughtSignature"] = turn.signature
    content = {"role": "model", "parts": texts + calls}
    usage = {
        "promptTokenCount": script.INPUT_TOKENS + script.CACHED_TOKENS,
        "cachedContentTokenCount": script.CACHED_TOKENS,
        "candidatesTokenCount": script.OUTPUT_TOKENS - 10,
        "thoughtsTokenCount": 10,
        "totalTokenCount": script.INPUT_TOKENS + script.CACHED_TOKENS + script.OUTPUT_TOKENS,
    }
    candidate = {"content": content, "finishReason": "STOP", "index": 0}
    return {"candidates": [candidate], "usageMetadata": usage}


def _chunks(reply: Json) -> Iterator[Json]:
    [candidate] = reply["candidates"]
    pieces: list[Json] = []
    for part in candidate["content"]["parts"]:
        *opening, last = pieces_of(part.get("text", "")) or [""]
        pieces += [*({"text": it} for it in opening), part | {"text": last} if last else part]
    for piece in pieces[:-1]:
        yield {"candidates": [{"content": {"role": "model", "parts": [piece]}, "index": 0}]}
    ending = {"content": {"role": "model", "parts": pieces[-1:]}}
    yield reply | {"candidates": [candidate | ending]}


def _events(reply: Json) -> Iterator[bytes]:
    inner = reply.get("response")
    for chunk in _chunks(inner or reply):
        yield b"data: %s\r\n\r\n" % jsontext.dump_bytes({"response": chunk} if inner else chunk)


def _account(body: Json) -> Json:
    project = body.get("cloudaicompanionProject") or "scripted"
    return {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": project}


SCRIPT = Script(_reply, _events, _account)
