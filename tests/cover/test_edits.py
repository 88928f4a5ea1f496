import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.cover.edits import JsonDefault, JsonItem, JsonValue, ShellBlock
from ctxsieve.text import jsonc

GAPS = st.sampled_from(["", " ", "\n", "\n\t", "\r\n  ", " // a {note},\n", "/* ] */"])
EDITS = [
    JsonDefault("f", "", ["version"], 1),
    JsonValue("f", "", ["setting"], "C:\\ours"),
    JsonValue("f", "", ["providers", "one", "url"], "http://ours"),
    JsonItem("f", "", ["hooks", "read"], {"command": "ours"}),
    JsonItem("f", "", ["hooks", "run"], {"command": "ours"}),
]
SHAPE = {
    "version": 2,
    "setting": "theirs // not a comment",
    "providers": {"one": {"url": None, "key": "k"}, "two": {}},
    "hooks": {"read": [{"command": "theirs"}, {}], "run": []},
}


@st.composite
def spelt(draw, value):
    """Some of the value, as a person might have typed it."""
    if not isinstance(value, dict | list):
        return json.dumps(value)
    is_object = isinstance(value, dict)
    parts = [
        draw(GAPS) + (f'"{key}":{draw(GAPS)}' if is_object else "") + draw(spelt(inner))
        for key, inner in (value.items() if is_object else enumerate(value))
        if draw(st.booleans())
    ]
    body = ",".join(parts) + (draw(st.sampled_from(["", ","])) if parts else "") + draw(GAPS)
    return f"{{{body}}}" if is_object else f"[{body}]"


@given(GAPS, spelt(SHAPE) | st.just(""), GAPS)
def test_json_edits_take_effect_and_are_undone_byte_for_byte(before, value, after):
    original = text = before + value + after
    traces = []
    for edit in EDITS:
        text, trace = edit.apply(text)
        traces.append(trace)
    assert all(edit.holds(text) for edit in EDITS)
    assert text.count("a {note}") == original.count("a {note}")
    for edit, trace in reversed(list(zip(EDITS, traces, strict=True))):
        text = edit.revert(text, trace)
    assert text == original


@pytest.mark.parametrize(
    ("changed", "left"),
    [
        ('{"a": 1, "setting": "ours"}', {"a": 1}),
        ('{\n  "a": 1, // note\n  "setting": "ours", "b": 2\n}', {"a": 1, "b": 2}),
        ('{\n  "a": 1, // note\n  "setting": "ours"}', {"a": 1}),
        ('{"setting": "theirs now"}', {"setting": "theirs now"}),
    ],
)
def test_only_our_part_leaves_a_file_that_has_changed_since(changed, left):
    edit = JsonValue("f", "", ["setting"], "ours")
    assert jsonc.get(edit.revert(changed, edit.apply("")[1])) == left


def test_a_default_stays_while_others_need_it():
    version, theirs = EDITS[0], EDITS[3]
    text, trace = version.apply("")
    assert jsonc.get(version.revert(theirs.apply(text)[0], trace), ["version"]) == 1


@pytest.mark.parametrize("original", ["", "\n", "a=1", "a=1\n", "a=1\r\n", "a=1\n\n", "a=1\r"])
@pytest.mark.parametrize("path", [".bashrc", "profile.ps1"])
def test_a_shell_block_is_undone_byte_for_byte(original, path):
    edit = ShellBlock(path, "", ". ours")
    text, trace = edit.apply(original)
    assert edit.holds(text) and edit.apply(text)[0] == text
    assert edit.revert(text, trace) == original
    assert edit.revert(text + "b=2\n", trace).split() == [*original.split(), "b=2"]


@pytest.mark.parametrize("text", ['{"a": 1 "b": 2}', '{"a"', "{} {}", "[1,,]", "{a: 1}", "/* open"])
def test_broken_json_is_an_error_that_names_the_line(text):
    with pytest.raises(ValueError, match="line 1"):
        jsonc.parse(text)
