import pytest

from ctxsieve import providers
from ctxsieve.providers.models import Binding
from tests.runs import thinking_step, user

UNCHECKED = """claude-opus-4-6 claude-sonnet-4-5-20250929 claude-opus-4-20250514 claude-opus-5[1m]
    claude-3-7-sonnet-latest anthropic/claude-sonnet-4.5
    us.anthropic.claude-sonnet-5-20260101-v1:0"""
BOUND = """claude-opus-5-5 claude-haiku-5-5 claude-sonnet-5.6 claude-opus-5-10 claude-opus-6
    claude-fable-5-1 claude-mythos-preview claude-next my-gateway-alias"""


def rules(model, messages=None, format="anthropic", **fields):
    field = providers.PROVIDERS[format].messages_field
    request = {field: messages or [user("Go.")]} | fields
    return providers.model_rules(format, model, request, providers.parse_request(format, request))


@pytest.mark.parametrize("model", f"{UNCHECKED} {BOUND}".split())
def test_a_model_that_is_not_known_has_the_strictest_binding(model):
    expected = Binding.TOOL_ROUND if model in UNCHECKED.split() else Binding.PREFIX
    assert rules(model, [user("Go."), *thinking_step("a", "ok")]).binding is expected
    assert rules(model).binding is Binding.NONE


def test_a_request_for_reasoning_binds_the_turn_before_any_is_there():
    assert rules("gpt-5.5", format="openai-responses").binding is Binding.NONE
    asked = rules("gpt-5.5", format="openai-responses", reasoning={"effort": "high"})
    assert asked.binding is Binding.TURN


@pytest.mark.parametrize(
    ("model", "fields", "terms"),
    [
        ("claude-opus-4-6", {}, (0.1, 1.25, 300, 4096)),
        ("claude-sonnet-4-5", {"cache_control": {"ttl": "1h"}}, (0.1, 2, 3600, 1024)),
        ("claude-opus-5-6", {}, (0.05, 1.25, 300, 512)),
        ("claude-fable-5-1", {}, (0.025, 1.25, 300, 512)),
        ("gpt-5.4", {}, (0.1, 1, 600, 1024)),
        ("gpt-5.4", {"prompt_cache_retention": "24h"}, (0.1, 1, 86_400, 1024)),
        ("gpt-5.6-sol", {}, (0.1, 1.25, 1800, 1024)),
        ("gpt-6", {"prompt_cache_options": {"ttl": "12h"}}, (0.1, 2, 43_200, 1024)),
    ],
)
def test_cache_terms_follow_the_model_and_the_request(model, fields, terms):
    cache = rules(model, format="openai-chat", **fields).cache
    assert (cache.read, cache.write, cache.lifetime, cache.least) == terms
