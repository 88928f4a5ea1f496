import json
import re

import pytest

from tests.lsp.editing import Document, configure, editor, span

PRICES = """
model = "shop-1"
[prices.shop-1]
input = 100
output = 0
cache_read = 10
cache_write = 125
"""
BODY = "        total += 1000\n" * 50
CODE = f"import os\nclass Cart:\n    def large(self):\n{BODY}    def small(self):\n        pass\n"


@pytest.fixture
def server(workspace):
    (workspace / ".ctxsieve.toml").write_text(PRICES)
    with editor(workspace) as started:
        yield started


def labels(document, *shown):
    return [(hint["position"]["line"], hint["label"]) for hint in document.hints(*shown)]


def priced(server, *texts):
    """A hint for these texts, at $100 a million."""
    count = sum(server.call("ctxsieve/text/count", text=text)["tokens"] for text in texts)
    return f"~{count} tokens · ~${count / 10_000:.4f}"


def test_hints_on_the_file_and_its_larger_parts(server, workspace):
    code = Document(server, workspace / "cart.py", CODE)
    assert labels(code) == [
        (0, f"file: {priced(server, CODE)}"),
        (1, priced(server, CODE[CODE.index("class") :])),
        (2, priced(server, f"    def large(self):\n{BODY}")),
    ]
    assert code.hints()[1]["position"]["character"] == len("class Cart:")
    assert [line for line, _ in labels(code, 2, 9)] == [2]

    code.edit(span(3, 0, 53), "")
    assert labels(code) == [(0, f"file: {priced(server, CODE.replace(BODY, ''))}")]

    notes = Document(server, workspace / "notes.md", f"# All\n## Long\n{BODY}## Short\ntext\n")
    assert [line for line, _ in labels(notes)] == [0, 1]


def test_hover_gives_the_assumptions(server, workspace):
    words = "word " * 2000 + "\n"
    count = server.call("ctxsieve/text/count", text=words)["tokens"]
    document = Document(server, workspace / "a.txt", words)
    text = document.hover(0)
    assert f"~{count:,} tokens" in text
    assert f"~${count * 100 / 1e6:.2f} to send once" in text
    assert f"~${count * (125 + 29 * 10) / 1e6:.2f} to keep in context for 30 requests" in text
    assert "shop-1 charges $100.00 per million" in text
    assert document.hover(1) is None

    (hint,) = document.hints()
    assert hint["tooltip"]["value"].replace("\\", "") == text


def test_a_hint_goes_first_where_the_end_of_its_line_is_off_the_screen(server, workspace):
    for width, column in ((60, 60), (100, 0)):
        (hint,) = Document(server, workspace / f"{width}.txt", "x" * width).hints()
        assert hint["position"]["character"] == column


def test_there_is_a_price_with_no_configuration(workspace):
    with editor(workspace) as server:
        assert "$0.0" in Document(server, "untitled:new", CODE).hints()[0]["label"]
        known = server.call("ctxsieve/editor/models")
    assert known["default"] in [model["name"] for model in known["models"]]


def test_the_editors_settings(server, workspace):
    code = Document(server, workspace / "cart.py", CODE)
    configure(server, model="[mine](http://a)", hintThreshold=1)
    server.wait_for("workspace/inlayHint/refresh")
    hints = code.hints()
    assert len(hints) == 4
    assert hints[0]["label"].endswith("unpriced")
    assert "[mine](" not in hints[0]["tooltip"]["value"]

    configure(server, hintThreshold="many")
    assert "ctxsieve.hintThreshold" in server.wait_for("window/showMessage")["message"]
    configure(server, hints=False)
    assert code.hints() == []


def test_each_message_of_a_transcript(server, workspace):
    messages = [{"role": "user", "content": "a" * 40}, {"role": "assistant", "content": "b" * 400}]
    records = [
        {"type": m["role"], "sessionId": "s", "uuid": str(n), "message": m | {"id": str(n)}}
        for n, m in enumerate(messages)
    ]
    log = "\ufeff" + "\r\n\r\n".join(map(json.dumps, records)) + '\r\n{"type": "us'
    texts = [message["content"] for message in messages]
    expected = [f"{m['role']}: {priced(server, m['content'])}" for m in messages]
    for name, text, lines in [
        ("log.jsonl", log, (0, 2)),
        ("request.json", json.dumps({"messages": messages}, indent=1), (2, 6)),
    ]:
        assert labels(Document(server, workspace / name, text))[1:] == list(
            zip(lines, expected, strict=True)
        )

    one_line = Document(server, workspace / "list.json", json.dumps(messages))
    assert labels(one_line)[1:] == [(0, f"2 messages: {priced(server, *texts)}")]
    assert len(Document(server, workspace / "package.json", '{"name": "a"}').hints()) == 1


def test_costly_files(server, workspace):
    (rules,) = Document(server, workspace / "AGENTS.md", "word " * 2000).published("instructions")
    assert re.search(
        r"every request: ~[\d.]+k tokens, ~\$[\d.]+ over 30 requests", rules["message"]
    )
    (lock,) = Document(server, workspace / "uv.lock", "small").published("lockfile")
    assert (rules["severity"], lock["severity"]) == (3, 4)
    Document(server, workspace / "api.go", "// Code generated. DO NOT EDIT.").published("generated")
