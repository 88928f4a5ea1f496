import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.errors import InputError, LimitError
from ctxsieve.providers import PROVIDERS, stream_buffer
from ctxsieve.providers.sse import Parser, frame
from ctxsieve.proxy.scripted import Turn, streamed_reply, whole_reply

TURN = Turn(
    "Prose keeps HIDDEN é.",
    (("write", {"content": "key = HIDDEN ✓"}), ("read", {"path": "a.txt"})),
    signature="c2lnbmVk",
)
every_format = pytest.mark.parametrize("format", PROVIDERS)


async def reveal(call):
    return call.with_text(call.text.replace("HIDDEN", "shown"))


def revealed(value):
    return json.loads(json.dumps(value).replace("HIDDEN", "shown"))


def parse(*chunks):
    parser = Parser()
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.close()


def stream(format, turn=TURN):
    return streamed_reply(format, whole_reply(format, turn, "model"))


async def through(format, *chunks):
    buffer = stream_buffer(format, reveal)
    return b"".join([await buffer.feed(event) for event in parse(*chunks)])


def chunk(delta, finish=None, choice=0):
    return frame({"choices": [{"index": choice, "delta": delta, "finish_reason": finish}]})


def chat_calls(output):
    choices = [choice for event in parse(output) for choice in event.data.get("choices", [])]
    return [call for choice in choices for call in choice["delta"].get("tool_calls", [])]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_events_are_split_at_any_line_ending(newline):
    text = b'\xef\xbb\xbfdata: {"a":\ndata:1}\n\n: note\n\nevent: x\ndata: [DONE]\n\ndata: {"b":2}'
    text = text.replace(b"\n", newline)
    assert [event.data for event in parse(text)] == [{"a": 1}, {}, {}, {"b": 2}]
    assert parse(*(bytes([byte]) for byte in text)) == parse(text)


@given(st.lists(st.lists(st.sampled_from([b"\r", b"\n", b"data: {}", b"\xff"])).map(b"".join)))
def test_no_split_changes_the_events_or_loses_a_byte(chunks):
    events = parse(*chunks)
    assert b"".join(event.raw for event in events) == b"".join(chunks)
    assert events == parse(b"".join(chunks))


def test_an_endless_event_is_an_error():
    with pytest.raises(LimitError):
        Parser(limit=10).feed(b"data: 0123456789")


@every_format
async def test_calls_are_restored_whole_or_byte_by_byte(format):
    source = b"".join(stream(format))
    output = await through(format, source)
    assert "key = shown ✓".encode() in output
    assert b"key = HIDDEN" not in output
    assert await through(format, *(bytes([byte]) for byte in source)) == output


@every_format
async def test_text_and_reasoning_pass_at_once_and_unchanged(format):
    buffer = stream_buffer(format, reveal)
    for event in parse(*stream(format, Turn(TURN.text, signature=TURN.signature))):
        assert await buffer.feed(event) == event.raw
    assert buffer.reply[PROVIDERS[format].usage_field]


@pytest.mark.parametrize("format", ["anthropic", "openai-responses"])
async def test_a_call_with_nothing_to_restore_keeps_its_bytes(format):
    events = stream(format, Turn(calls=(("read", {"path": "a.txt"}),)))
    assert await through(format, *events) == b"".join(events)


@pytest.mark.parametrize("format", ["anthropic", "openai-chat", "openai-responses"])
async def test_a_call_that_an_error_cuts_off_never_reaches_the_agent(format):
    events = stream(format)
    start = next(index for index, event in enumerate(events) if b'"write"' in event)
    error = frame({"type": "error", "error": {"message": "overloaded"}})
    assert await through(format, *events[: start + 3], error) == b"".join([*events[:start], error])


async def test_interleaved_blocks_still_open_in_order():
    events = parse(*stream("anthropic", Turn(calls=TURN.calls)))
    first, second = ([e.raw for e in events if e.data.get("index") == n] for n in (0, 1))
    output = parse(await through("anthropic", first[0], *second, *first[1:]))
    assert [e.data["index"] for e in output if "content_block" in e.data] == [0, 1]
    assert [e.data["index"] for e in output if e.data["type"] == "content_block_stop"] == [1, 0]


async def test_chat_calls_that_share_an_index_stay_apart_and_keep_unknown_fields():
    calls = [
        {"index": 0, "id": name, "function": {"name": name, "arguments": "HIDDEN"}, "extra": "x"}
        for name in "ab"
    ]
    output = await through(
        "openai-chat", chunk({"tool_calls": calls[:1]}), chunk({"tool_calls": calls[1:]}, "stop")
    )
    assert chat_calls(output) == revealed([calls[0], calls[1] | {"index": 1}])
    assert parse(output)[-1].data["choices"][0]["finish_reason"] == "stop"


async def test_chat_text_passes_while_a_call_waits_for_the_end_of_the_stream():
    buffer = stream_buffer("openai-chat", reveal)
    mixed = chunk({"content": "now", "function_call": {"name": "a", "arguments": "HID"}})
    rest = chunk({"function_call": {"arguments": "DEN"}})
    outputs = [await buffer.feed(event) for event in parse(mixed, rest, b"data: [DONE]\n\n")]
    assert outputs == [
        chunk({"content": "now"}),
        b"",
        chunk({"function_call": {"name": "a", "arguments": "shown"}}) + b"data: [DONE]\n\n",
    ]


async def test_a_shell_call_is_restored_in_every_event_that_shows_it():
    item = {"type": "shell_call", "call_id": "c", "action": {"commands": ["echo HIDDEN"]}}
    at = {"output_index": 0}
    output = await through(
        "openai-responses",
        frame({"type": "response.output_item.added", **at, "item": item}),
        frame({"type": "response.shell_call_command.delta", **at, "delta": "echo HIDDEN"}),
        frame({"type": "response.output_item.done", **at, "item": item}),
        frame({"type": "response.completed", "response": {"output": [item]}}),
    )
    assert (output.count(b"echo shown"), output.count(b"HIDDEN")) == (3, 0)


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("anthropic", {"type": "message_start"}),
        ("openai-chat", {"choices": [{"delta": {"tool_calls": ["hush"]}}]}),
        ("openai-responses", {"type": "response.output_item.added", "item": "hush"}),
    ],
)
async def test_an_event_of_the_wrong_shape_is_named_as_the_providers(format, data):
    with pytest.raises(InputError, match="the provider sent an event of an unknown shape"):
        await through(format, frame(data))


async def test_a_call_that_comes_whole_in_the_first_event_is_restored():
    message = whole_reply("anthropic", TURN, "model")
    (event,) = parse(
        await through("anthropic", frame({"type": "message_start", "message": message}))
    )
    blocks = message["content"]
    assert event.data["message"]["content"] == [*blocks[:-2], *revealed(blocks[-2:])]
    assert "shown" in str(event.data)


async def test_chat_calls_stay_apart_when_each_ends_the_choice():
    calls = [
        {"index": n, "id": f"c{n}", "function": {"name": "a", "arguments": "{}"}} for n in range(2)
    ]
    chunks = [chunk({"tool_calls": [call]}, "tool_calls") for call in calls]
    assert chat_calls(await through("openai-chat", *chunks)) == calls
