import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.compaction.envelope import unwrap

REMINDER = "\n<system-reminder>\nBe careful.\n</system-reminder>\n"
WRAPPED = [
    ("BODY", None),
    ("Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\nBODY", 3),
    ("Exit code: 0\nWall time: 1 seconds\nOutput:\nBODY", 0),
    ("Script completed\nWall time 0.1 seconds\nOutput:\n\nBODY", None),
    ("<returncode>-9</returncode>\n<output>\nBODY</output>", -9),
    ("Exit code 2\nBODY", 2),
    ("BODY" + REMINDER * 2, None),
    ("<path>a</path>\n<type>file</type>\n<content>\nBODY\n\n(End of file)\n</content>", None),
    ("BODY\n[The command completed with exit code 1.]\n[Current working directory: /a]", 1),
    ("BODY\n\nCommand exited with code 2", 2),
    (
        "Command: ls\nDirectory: (root)\nOutput: BODY\nError: (none)\nExit Code: 4\nSignal: (none)",
        4,
    ),
    ("<untrusted_context>\nBODY\n</untrusted_context>", None),
    (
        "<untrusted_context>\nOutput: BODY\nExit Code: 5\nProcess Group PGID: 7\n"
        "</untrusted_context>",
        5,
    ),
    ('{"output": "BODY", "metadata": {"exit_code": 1}}', 1),
    ('Script completed\nWall time 1 seconds\nOutput:\n\n{"exit_code":101,"output":"BODY"}', 101),
]


@pytest.mark.parametrize(("text", "exit_code"), WRAPPED)
def test_each_harness_is_unwrapped_and_wrapped_again(text, exit_code):
    envelope = unwrap(text)
    assert (envelope.body, envelope.exit_code) == ("BODY", exit_code)
    assert envelope.wrap("NEW") == text.replace("BODY", "NEW")


def test_a_json_envelope_stays_json():
    envelope = unwrap(json.dumps({"output": 'a\n"b"', "metadata": {}}))
    assert json.loads(envelope.wrap('c\n"d"')) == {"output": 'c\n"d"', "metadata": {}}


def test_an_exit_code_in_the_body_is_not_the_command_s():
    assert unwrap("the child said: exit code 3\nbye").exit_code is None


@given(st.sampled_from([text for text, _ in WRAPPED[:-2]]), st.text())
def test_unwrapping_loses_nothing(template, body):
    text = template.replace("BODY", "." + body)
    assert unwrap(text).wrap(unwrap(text).body) == text
