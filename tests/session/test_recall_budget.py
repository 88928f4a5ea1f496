import pytest

from ctxsieve.text.size import estimate_tokens
from tests.runs import bundle, handles_in, log, recall, step, text_of, user


def recalled(text):
    return [user("Why is it slow?"), *step("r", "ctxsieve_recall", {"handle": "0" * 10}, text)]


@pytest.mark.parametrize("history", ["frozen", "rewrite"])
def test_a_recall_that_would_overflow_the_budget_is_cut(server, history):
    text = log("api", 600)
    messages, _ = bundle(server, recalled(text), budget=2000, history=history)
    assert 500 < estimate_tokens(text_of(messages)) <= 2000
    assert recall(server, handles_in(messages[-1]["content"])[-1]) == text


def test_a_recall_that_fits_is_whole(server):
    text = log("api", 600)
    assert bundle(server, recalled(text), budget=20_000)[0][-1]["content"] == text
