"""Fuzz the framing and the message reader: `python fuzz_framing.py -max_total_time=60`."""

import sys

import atheris

with atheris.instrument_imports(include=["ctxsieve_protocol.framing", "ctxsieve.lsp.messages"]):
    from ctxsieve.lsp import messages
    from ctxsieve_protocol.framing import Framer, Refusal, frame

# Single bytes stand for what the fuzzer would take long to spell.
WORDS = {1: b"Content-Length: ", 2: b"\r\n\r\n", 3: b'{"id":', 4: b"[" * 70, 5: b"]" * 70}
WORDS |= {6: b"9" * 600, 7: b'"\\ud800"'}


def parse(stream, step):
    framer = Framer(limit=1500)
    return [e for at in range(0, len(stream), step) for e in framer.feed(stream[at : at + step])]


def check(data):
    stream = b"".join(WORDS.get(byte, bytes([byte])) for byte in data)
    events = parse(stream, len(stream) + 1)
    assert parse(stream, len(data) % 7 + 1) == events
    for event in [*events, *parse(frame(stream), 512)]:
        message = event if isinstance(event, Refusal) else messages.decode(event)
        request_id = messages.id_of(message) if isinstance(message, Refusal) else message.get("id")
        assert type(request_id) in (int, str, type(None))


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=200", *sys.argv[1:]], check)
    atheris.Fuzz()
