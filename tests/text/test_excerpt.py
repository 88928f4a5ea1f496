import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.errors import InputError
from ctxsieve.text.excerpt import excerpt
from ctxsieve.text.paging import page_of
from ctxsieve.text.size import estimate_tokens, tokens_by_length

PLACEHOLDER = "__SIEVE_token_0123456789ab__"
ORDERS = [
    {"id": n, "lines": [{"sku": "é,}"}, {"sku": "b"}], "state": "lost" if n % 400 == 7 else "paid"}
    for n in range(1000)
]
LOST = ORDERS[7::400]


def matching(text, pattern):
    return excerpt(text, None, None, pattern)


def pages(text, budget):
    """The text of each page, without the marker that leads to the next."""
    found = []
    while (page := page_of(text, len(found) + 1, budget, 1)).has_more:
        assert max(estimate_tokens(page.text), tokens_by_length(page.text)) <= budget * 1.1
        shown, said = page.text.rsplit("\n", 1)
        assert f"ask for page {len(found) + 2}" in said
        found.append(
            shown + "\n" if text.startswith("\n", sum(map(len, found)) + len(shown)) else shown
        )
    return [*found, page.text]


@pytest.mark.parametrize("pattern", ["lost", '"state":"lost"', r'"id": \d+.*lost'])
@pytest.mark.parametrize("before", ["", "HTTP 200: "])
def test_a_match_in_json_on_one_line_gives_whole_items(pattern, before):
    text = before + json.dumps({"page": {"orders": ORDERS}}, ensure_ascii=False)
    found = [line.split(" = ", 1) for line in matching(text, pattern).split("\n")]
    assert [path for path, _ in found] == [f"1:.page.orders[{order['id']}]" for order in LOST]
    assert [json.loads(item) for _, item in found] == LOST


def test_a_match_in_indented_json_gives_whole_items_with_their_line_numbers():
    lines = f"Exit code 0\n{json.dumps(ORDERS, indent=2)}".split("\n")
    items = []
    for item in matching("\n".join(lines), "lost").split("\n--\n"):
        numbered = [line.split(":", 1) for line in item.split("\n")]
        assert all(lines[int(number) - 1] == text for number, text in numbered)
        items.append(json.loads("".join(text for _, text in numbered).rstrip(",")))
    assert items == LOST


def test_json_that_was_cut_short_loses_no_match():
    assert matching(json.dumps({"orders": ORDERS})[:-500], "lost").count("lost") == len(LOST)


def test_a_long_line_is_narrowed_to_its_matches():
    filler = f"é {PLACEHOLDER} " * 3000
    found = matching(f"{filler}first needle{filler}second needle{filler}\n{filler}", "needle")
    assert "first needle" in found and "second needle" in found and len(found) < 1200
    assert "SIEVE" not in found.replace(PLACEHOLDER, "")


def test_pages_of_json_end_between_items():
    for page in pages(json.dumps(ORDERS), 2000) + pages(json.dumps(ORDERS, indent=1), 2000):
        assert all("state" in order for order in json.loads(f"[{page.strip().strip('[,]')}]"))


@given(
    st.lists(
        st.sampled_from(
            ["a line\n", "\n", "漢😀" * 90, "9f" * 300, PLACEHOLDER * 9, '{"a": [1, 2]}, ']
        )
    ),
    st.sampled_from([100, 300]),
)
def test_pages_add_up_to_the_text(pieces, budget):
    found = pages("".join(pieces), budget)
    assert "".join(found) == "".join(pieces)
    assert not any("SIEVE" in page.replace(PLACEHOLDER, "") for page in found)


def test_a_page_says_which_lines_it_holds_and_none_lies_past_the_end():
    text = "".join(f"line {n}\n" for n in range(11, 500))
    *lines, said = page_of(text, 2, 200, 11).text.split("\n")
    assert f"lines {lines[0][5:]}-{lines[-1][5:]}; ask for page 3" in said
    with pytest.raises(InputError, match="no page 2: the text has 1 page"):
        page_of(text, 2, 20_000, 1)
