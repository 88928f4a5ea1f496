from datetime import date

import pytest

from ctxsieve.cost.prices import Usage
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import fixed_factor
from ctxsieve.workspace.settings import Settings

DAY = date(2026, 12, 29)
ARN = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/"


def price(model, **prices):
    return Pricing(lambda: Settings(prices=prices)).price(model, day=DAY)


@pytest.mark.parametrize(
    ("model", "rates", "estimated_from"),
    [
        ("claude-opus-5-6", (4, 20), None),
        ("claude-opus-5-6[1m]", (4, 20), None),
        ("anthropic/claude-sonnet-5.6", (2, 10), None),
        ("claude-sonnet-5-6-20261215", (2, 10), None),
        ("claude-opus-5-6@default", (4, 20), None),
        ("claude-sonnet-4-5@20250929", (3, 15), None),
        ("global.anthropic.claude-opus-4-6-v1", (5, 25), None),
        ("us.anthropic.claude-opus-4-6-v1", (5.5, 27.5), None),
        ("eu.anthropic.claude-sonnet-4-5-20250929-v1%3A0", (3.3, 16.5), None),
        (f"{ARN}eu.anthropic.claude-haiku-4-5-20251001-v1:0", (1.1, 5.5), None),
        ("global.anthropic.claude-opus-5-6", (4, 20), None),
        ("us.anthropic.claude-opus-5-6", (4.4, 22), "claude-opus-5-6"),
        ("models/gemini-3.5-flash", (1.5, 9), None),
        ("publishers/google/models/gemini-3.1-pro-preview", (2, 12), None),
        ("claude-opus-7", (4, 20), "claude-opus-5-6"),
        ("claude-opus-4-9", (5, 25), "claude-opus-4-8"),
        ("gpt-9.1-sol", (2, 10), "gpt-6.2-sol"),
        ("gemini-9-pro-preview-01-15", (2, 12), "gemini-3.1-pro-preview"),
        ("claude-opus-5-5:fast", (8, 40), None),
        ("anthropic/claude-opus-5-fast", (10, 50), None),
        ("claude-opus-4-6:fast", (30, 150), None),
        ("claude-opus-5-6:fast", (8, 40), "claude-opus-5-5"),
        ("gpt-5.5:priority", (12.5, 75), None),
        ("gpt-5.5:flex", (2.5, 15), None),
    ],
)
def test_a_model_is_priced_under_each_of_its_names(model, rates, estimated_from):
    found = price(model)
    assert (found.input, found.output) == pytest.approx(rates)
    assert found.estimated_from == estimated_from


@pytest.mark.parametrize(
    "model", ["my-coder:7b", "claude-epic-9", "gpt-5.3-codex-spark", "claude-haiku-4-5:fast", ":"]
)
def test_what_has_no_family_or_tier_to_go_by_is_unpriced(model):
    assert price(model) is None


def test_a_tier_is_priced_before_the_day_on_which_its_price_was_checked():
    assert Pricing(Settings).price("gpt-5.5:priority", day=date(2026, 7, 1)).input == 12.5


@pytest.mark.parametrize(
    "model", ["claude-opus-5-6", "us.anthropic.claude-opus-4-6-v1", "gpt-6-sol"]
)
def test_a_long_lived_cache_costs_twice_the_input(model):
    found = price(model)
    assert found.cache_write_hour == pytest.approx(2 * found.input)
    assert found.cache_write == pytest.approx(1.25 * found.input)


def test_the_users_price_holds_for_other_spellings_and_scales_with_the_tier():
    own = {"claude-opus-5-5": {"input": 1, "output": 3}}
    assert price("claude-opus-5-5[1m]", **own).output == 3
    assert price("claude-opus-5-5:fast", **own).output == 6
    assert price("claude-opus-5-5", **own).cost(Usage(web_searches=3)) == pytest.approx(0.03)
    assert price("mine:priority", mine={"input": 1, "output": 3}) is None
    assert price("mine:priority", **{"mine:priority": {"input": 2, "output": 6}}).output == 6


@pytest.mark.parametrize(
    ("model", "factor"),
    [
        ("gpt-5.4", 1),
        (None, 1),
        ("claude-3-5-haiku-latest", 1.18),
        ("claude-opus-4-20250514", 1.18),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 1.18),
        ("claude-opus-4-6[1m]", 1.18),
        ("claude-opus-4-7", 1.5),
        ("claude-next", 1.5),
    ],
)
def test_each_family_has_its_tokenizer(model, factor):
    assert fixed_factor(model) == factor
