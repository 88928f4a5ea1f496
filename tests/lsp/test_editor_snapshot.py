import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from ctxsieve.lsp.editor.snapshot import Columns, Snapshot
from ctxsieve.text.outline import split_lines

UNITS = {
    "utf-8": lambda text: len(text.encode(errors="surrogatepass")),
    "utf-16": lambda text: sum(1 + (ord(character) > 0xFFFF) for character in text),
    "utf-32": len,
}
TEXTS = st.lists(st.sampled_from([*"aé€😀\f\v\x85\u2028\ud800\n\r", "\r\n"]), max_size=12).map(
    "".join
)


def position(text, offset, encoding):
    lines = re.split(r"\r\n|\r|\n", text[:offset])
    return types.Position(len(lines) - 1, UNITS[encoding](lines[-1]))


def replace(start, end, text):
    return types.TextDocumentContentChangePartial(types.Range(start, end), text)


@pytest.mark.parametrize("encoding", UNITS)
@given(text=TEXTS, data=st.data())
def test_edits_and_ranges_agree_with_the_client(encoding, text, data):
    page = Snapshot(split_lines(text), Columns(encoding))
    for _ in range(4):
        offsets = [n for n in range(len(text) + 1) if text[max(n - 1, 0) : n + 1] != "\r\n"]
        start, end = sorted(data.draw(st.sampled_from(offsets)) for _ in range(2))
        ends = [position(text, offset, encoding) for offset in (start, end)]
        assert page.range(start, end) == types.Range(*ends)
        typed = data.draw(TEXTS)
        page, text = page.edited([replace(*ends, typed)]), text[:start] + typed + text[end:]
        assert page.lines == split_lines(text)


@pytest.mark.parametrize(
    ("encoding", "line", "character", "expected"),
    [
        ("utf-16", 0, 99, "a😀|\r\nb"),
        ("utf-16", 9, 0, "a😀\r\nb|"),
        ("utf-16", 0, 2, "a|😀\r\nb"),
        ("utf-8", 0, 3, "a|😀\r\nb"),
    ],
)
def test_a_position_that_does_not_exist_is_clamped(encoding, line, character, expected):
    at = types.Position(line, character)
    page = Snapshot(split_lines("a😀\r\nb"), Columns(encoding))
    assert "".join(page.edited([replace(at, at, "|")]).lines) == expected
