import contextlib
import copy
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.agents.logs.reader import Log
from ctxsieve.agents.transcripts import read_log, read_transcripts
from ctxsieve.errors import InputError
from tests.agents.logs.test_formats import DOCUMENTS, REQUESTS, read, usage
from tests.logs import ClaudeLog, codex_log, jsonl

RECORDS = ClaudeLog().user("Größe?").bash("ls", "a.py").reply("Fertig.").records
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
DOCUMENT = json.dumps([{"role": "user", "content": "Größe?"}], indent=1, ensure_ascii=False)


@pytest.mark.parametrize("text", [LINES, DOCUMENT], ids=["lines", "document"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\n\n"])
def test_however_it_was_saved(text, encoding, newline):
    data = ("\n" + text).replace("\n", newline).encode(encoding)
    assert read_transcripts(data) == read_transcripts(text)
    assert not read_log(io.BytesIO(data), Log()).skipped


def test_what_is_skipped_is_counted():
    log = read('rn": 1}\n' + LINES + '{"type": "hologram"}\n{"type": "user"}\n[1]\n{"type": "assi')
    assert usage(log) == usage(read(LINES))
    assert log.skipped == {
        "line that is not JSON": 1,
        "unknown record type hologram": 1,
        "malformed record": 2,
        "torn last line": 1,
    }


def test_a_torn_document_gives_what_it_holds():
    log = read(json.dumps(REQUESTS["chat"], indent=1)[:-30])
    assert log.runs[0].messages[0].text == "go"
    assert log.skipped["torn end"] == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (" \n", "empty"),
        ("hello", "not an agent log"),
        ('{"name": "x"}', "not an agent log"),
        ("{]", "not JSON"),
    ],
)
def test_other_files_are_refused(text, said):
    with pytest.raises(InputError, match=said):
        read_transcripts(text)


@given(st.data())
def test_a_value_of_the_wrong_type_never_crashes(data):
    samples = [*DOCUMENTS.values(), *REQUESTS.values(), RECORDS, codex_log()]
    chosen = data.draw(st.integers(0, len(samples) - 1))
    root = holder = copy.deepcopy(samples[chosen])
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (
            holder[key] and isinstance(holder[key], dict | list) and data.draw(st.integers(0, 4))
        ):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from([None, -1, 1e400, "x", [], [[]], {}, {"a": 1}, True]))
    with contextlib.suppress(InputError):
        log = read(jsonl(root) if chosen >= len(samples) - 2 else json.dumps(root))
        parts = [part for run in log.runs for message in run.messages for part in message.parts]
        assert all(isinstance(part.text, str) for part in parts)
        assert usage(log).prompt_tokens >= 0


def test_lines_gathered_into_a_list():
    assert read_transcripts(json.dumps(RECORDS, indent=1)) == read_transcripts(LINES)


@pytest.mark.parametrize(("count", "output", "skipped"), [("12", 12, 0), ("n/a", 0, 1), (-1, 0, 1)])
def test_a_count_is_read_or_named_as_skipped(count, output, skipped):
    log = read(jsonl(ClaudeLog().user("go").reply("ok", output_tokens=count).records))
    assert (usage(log).output_tokens, log.skipped.total()) == (output, skipped)
