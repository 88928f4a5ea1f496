import copy
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve import providers
from ctxsieve.errors import InputError
from ctxsieve.providers.anthropic.cache import cache_markers, with_cache_markers
from ctxsieve.transcript import Kind, Message, Transcript
from tests.providers.requests import PIXEL, REQUESTS, anthropic, responses

each_format = pytest.mark.parametrize("format", REQUESTS)


def through(format, request, change):
    """Render `request` after `change` has replaced each part, or dropped it with None."""
    before = copy.deepcopy(request)
    parsed = providers.parse_request(format, request)
    preamble, *messages = (
        message.with_parts(filter(None, map(change, message.parts)))
        for message in (parsed.preamble, *parsed.messages)
    )
    rendered = providers.render_request(format, Transcript(tuple(messages), preamble))
    assert request == before
    return rendered


@each_format
@given(word=st.text())
def test_an_untouched_request_comes_back_equal(format, word):
    request = REQUESTS[format](word)
    assert through(format, request, lambda part: part) == request


@each_format
def test_every_text_can_be_changed_and_nothing_else_moves(format):
    def change(part):
        return part.with_text(part.text.replace("alpha", "omega"))

    assert through(format, REQUESTS[format]("alpha"), change) == REQUESTS[format]("omega")


@each_format
def test_the_format_is_detected(format):
    assert providers.detect_format(REQUESTS[format]("x")) == format


@each_format
def test_media_can_become_a_notice(format):
    def withhold(part):
        return replace(part, kind=Kind.TEXT, text="withheld") if part.kind is Kind.MEDIA else part

    rendered = str(through(format, REQUESTS[format]("x"), withhold))
    assert PIXEL not in rendered and "'text': 'withheld'" in rendered


def test_dropping_a_step_keeps_the_users_words_beside_its_results():
    request = anthropic("hello")
    parsed = providers.parse_request("anthropic", request).messages[2]
    kept = parsed.with_parts(part for part in parsed.parts if not part.call_id)
    assert providers.render_messages("anthropic", [kept]) == [
        {"role": "user", "content": request["messages"][2]["content"][-1:]}
    ]


def test_calls_lose_their_ids_with_the_reasoning_that_they_were_bound_to():
    items = through("openai-responses", responses("x"), lambda p: None if p.signed else p)["input"]
    assert items[1] == {"type": "function_call", "call_id": "a", "name": "f", "arguments": '"x"'}
    assert not any("id" in item or item.get("type") == "web_search_call" for item in items)


def test_a_message_is_the_same_whatever_its_spelling_and_markers():
    block = {"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}}
    items = [{"role": "user", "content": "hi"}, {"role": "user", "content": [block]}]
    plain, marked = providers.parse_messages("anthropic", items)
    assert plain == marked


def test_text_input_stays_text():
    shout = through("openai-responses", {"input": "hi"}, lambda p: p.with_text(p.text.upper()))
    assert shout == {"input": "HI"}


@each_format
def test_messages_from_a_log_can_be_written_in_any_format(format):
    parsed = providers.parse_request("openai-chat", REQUESTS["openai-chat"]("x")).messages[1:5]
    items = providers.render_messages(format, [Message(m.role, m.parts) for m in parsed])
    parts = [part for message in providers.parse_messages(format, items) for part in message.parts]
    assert [(part.kind, part.call_id) for part in parts] == [
        (Kind.TEXT, ""),
        *((kind, name) for kind in (Kind.CALL, Kind.RESULT) for name in "ab"),
    ]


@pytest.mark.parametrize(
    ("request_body", "problem"),
    [
        ({}, "needs a list of messages in `messages`"),
        ({"messages": ["hush"]}, "request.messages[0] must be an object"),
        ({"messages": [{"role": "hush"}]}, "request.messages[0].role must be one of"),
        ({"messages": [{"role": "user", "content": {"hush": 1}}]}, "content must be a string or"),
        ({"messages": [{"role": "tool", "content": "hush"}]}, "tool_call_id must be a string"),
    ],
)
def test_errors_name_the_place_and_not_the_content(request_body, problem):
    with pytest.raises(InputError) as raised:
        providers.parse_request("openai-chat", request_body)
    assert problem in str(raised.value) and "hush" not in str(raised.value)


def test_cache_markers_never_respell_a_message():
    blocks = {"role": "user", "content": [{"type": "text", "text": "one"}]}
    request = {"tools": [{"name": "t"}], "messages": [blocks, {"role": "user", "content": "two"}]}
    assert not list(cache_markers(request))
    marked = with_cache_markers(request, fresh_messages=len(request["messages"]) - 1)
    assert len(list(cache_markers(marked))) == 3
    assert marked["messages"][1] == request["messages"][1]
