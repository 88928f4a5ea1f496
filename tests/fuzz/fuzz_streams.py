"""A provider's stream: no split changes its events, and only our own errors escape."""

import asyncio
import json
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["ctxsieve.providers"]):
    from ctxsieve.providers import PROVIDERS, stream_buffer
    from ctxsieve.providers.sse import Parser

from ctxsieve.errors import SieveError
from ctxsieve.proxy.scripted import Turn, streamed_reply, whole_reply
from tests.fuzz.mutation import mutated, torn

TURN = Turn("Prose é.", (("write", {"content": "HIDDEN ✓"}), ("read", {"path": "a"})), "c2ln")
LOOP = asyncio.new_event_loop()


def parse(stream, step):
    parser = Parser()
    chunks = (stream[at : at + step] for at in range(0, len(stream), step))
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.close()


SOUND = {
    format: [
        e.data for e in parse(b"".join(streamed_reply(format, whole_reply(format, TURN, "m"))), 999)
    ]
    for format in PROVIDERS
}


async def reveal(call):
    return call.with_text(call.text.replace("HIDDEN", "shown"))


async def through(format, events):
    buffer = stream_buffer(format, reveal)
    return b"".join([await buffer.feed(event) for event in events])


def check(data):
    choices = atheris.FuzzedDataProvider(data)
    format = choices.PickValueInList(list(SOUND))
    ending = choices.PickValueInList([b"\n\n", b"\r\n\r\n", b"\r\r"])
    bodies = mutated(SOUND[format], choices)
    stream = b"".join(b"data: %s%s" % (json.dumps(body).encode(), ending) for body in bodies)
    stream = torn(stream, choices)
    events = parse(stream, len(stream) + 1)
    assert b"".join(event.raw for event in events) == stream
    assert parse(stream, choices.ConsumeIntInRange(7, 200)) == events
    with suppress(SieveError):
        LOOP.run_until_complete(through(format, events))


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=80", "-len_control=0", *sys.argv[1:]], check)
    atheris.Fuzz()
