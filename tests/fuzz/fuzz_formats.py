"""Requests and logs: only InputError may escape, and a request comes back as it was."""

import copy
import json
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["ctxsieve.providers"]):
    from ctxsieve import providers
    from ctxsieve.agents.transcripts import message_lines, read_transcripts

from ctxsieve.errors import InputError
from ctxsieve.transcript import Transcript
from tests.agents.logs.test_formats import CHAT, DOCUMENTS
from tests.fuzz.mutation import mutated, torn
from tests.logs import ClaudeLog, codex_log, jsonl
from tests.providers.requests import REQUESTS

BODIES = [(format, make("word")) for format, make in REQUESTS.items()]
WHOLE = [*DOCUMENTS.values(), *(body for _, body in BODIES)]
BY_LINE = [ClaudeLog().user("go").bash("ls", "a").compact().reply("ok").records, codex_log(), CHAT]


def assert_is_text(transcript):
    for message in (transcript.preamble, *transcript.messages):
        for part in message.parts:
            assert {type(part.text), type(part.call_id), type(part.tool)} == {str}


def check_request(format, request):
    before = copy.deepcopy(request)
    providers.detect_format(request)
    parsed = providers.parse_request(format, request)
    assert_is_text(parsed)
    rendered = providers.render_request(format, parsed)
    assert rendered == before
    # As after redaction: the texts have changed.
    preamble, *messages = (
        message.with_parts(p.with_text(p.text.replace("word", "other")) for p in message.parts)
        for message in (parsed.preamble, *parsed.messages)
    )
    providers.render_request(format, Transcript(tuple(messages), preamble))
    assert request == before


def check_log(data):
    for transcript in read_transcripts(data):
        assert_is_text(transcript)
    message_lines(data)


def check(data):
    choices = atheris.FuzzedDataProvider(data)
    pick = choices.PickValueInList
    with suppress(InputError):
        match choices.ConsumeIntInRange(0, 2):
            case 0:
                format, request = pick(BODIES)
                check_request(format, mutated(request, choices))
            case 1:
                text = json.dumps(mutated(pick(WHOLE), choices), indent=pick([None, 1]))
                check_log(torn(text.encode(pick(["utf-8", "utf-8-sig", "utf-16"])), choices))
            case 2:
                check_log(torn(jsonl(mutated(pick(BY_LINE), choices)).encode(), choices))


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=80", "-len_control=0", *sys.argv[1:]], check)
    atheris.Fuzz()
