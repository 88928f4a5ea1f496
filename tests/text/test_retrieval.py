import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.text.retrieval import rank

NOISE = "\n".join(f"worker {n} is ready" for n in range(100))


def test_a_hit_names_its_text_and_lines():
    log = f"{NOISE}\nConnectionRefusedError: port 5432\n{NOISE}"
    best = rank("why was the connection refused on port 5432?", [NOISE, log], 3)[0]
    assert best.index == 1
    assert best.start <= 101 <= best.end
    assert best.text.split("\n") == log.split("\n")[best.start - 1 : best.end]


def test_rare_words_outrank_frequent_ones():
    assert "deadlock" in rank("worker deadlock", [NOISE, "a deadlock", NOISE + "!"], 5)[0].text


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("retry limit", "const retryLimit = 3"),
        ("retryLimit", "const retryLimit = 3"),
        ("retry limit", "RETRY_LIMIT = 3"),
        ("timeouts", "the request timeout"),
        ("cafe", "Café au lait"),
        ("数据库", "无法连接到数据库服务器"),
        ("src/app.py", "File src/app.py, line 3"),
        ("not", "it is not there"),
    ],
)
def test_spellings(query, text):
    assert [found.index for found in rank(query, ["other", text, "more"], 5)] == [1]


@pytest.mark.parametrize(
    "query", ['"alpha', "alpha NOT beta", "body:alpha*", "NEAR(alpha", "-alpha"]
)
def test_a_query_is_never_syntax(query):
    assert [found.text for found in rank(query, ["alpha beta", "alphabet"], 5)] == ["alpha beta"]


def test_repeated_text_is_one_hit_in_its_latest_place():
    assert [found.index for found in rank("same", ["same", "other", "same"], 5)] == [2]


def test_a_hit_in_a_huge_line_is_small():
    (found,) = rank("needle", ["head\n" + "hay " * 50_000 + "needle " + "hay " * 50_000], 5)
    assert (found.start, found.end) == (2, 2)
    assert "needle" in found.text
    assert len(found.text) <= 900


ANY_TEXT = st.text(st.characters() | st.sampled_from('\n"*^:() ab\0\ud800'))


@given(ANY_TEXT, st.lists(ANY_TEXT, max_size=4))
def test_any_hit_is_what_its_lines_hold(query, texts):
    for found in rank(query, [*texts, query], 10):
        lines = [*texts, query][found.index].split("\n")
        assert found.text in "\n".join(lines[found.start - 1 : found.end])
