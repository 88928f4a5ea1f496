"""Folding under each model's rules for reasoning, and what the cache has to do with it."""

import json
import re
import time

import pytest

from tests.inprocess import InProcess
from tests.runs import source, thinking_step, unmarked, user

OLDER, NEWEST, GPT = "claude-opus-4-6", "claude-opus-5-5", "gpt-5.5"
EXPIRED = 4000


class Agent:
    """Takes steps that each reason and search, and bundles after each."""

    def __init__(self, workspace, monkeypatch, model, **params):
        self.sidecar, self.model, self.params = InProcess(workspace), model, params
        self.items, self.steps, self.now = [user("Tidy up.")], 0, 1.8e9
        monkeypatch.setattr(time, "time", lambda: self.now)

    def work(self, steps):
        for _ in range(steps):
            name, self.steps = f"s{self.steps}", self.steps + 1
            found, command = source(f"hit{name}", 40), f"./find {name}"
            self.items += (
                thinking_step(name, found, command)
                if self.model != GPT
                else [
                    {"type": "reasoning", "summary": [], "encrypted_content": f"by-{name}"},
                    {
                        "type": "function_call",
                        "call_id": name,
                        "name": "Bash",
                        "arguments": json.dumps({"command": command}),
                    },
                    {"type": "function_call_output", "call_id": name, "output": found},
                ]
            )
            self.bundle()
        return self

    def user_speaks(self, pause=0):
        self.items += [{"role": "assistant", "content": "Done."}, user(f"Go on, {self.steps}.")]
        return self.bundle(pause)

    def bundle(self, pause=0, session="s", **params):
        self.now += pause + 1
        field, format = (
            ("input", "openai-responses") if self.model == GPT else ("messages", "anthropic")
        )
        request = {"model": self.model, field: self.items}
        result = self.sidecar.call(
            "ctxsieve/context/bundle",
            session=session,
            format=format,
            request=request,
            **self.params | params,
        )
        self.sent, self.report = unmarked(result["request"][field]), result["report"]
        return self.report["rewritten"]

    def record(self, rejected=False, **usage):
        about = {"session": "s", "sequence": self.report["sequence"], "rejected": rejected}
        return self.sidecar.call("ctxsieve/ledger/record", usage=usage, **about)

    @property
    def reasoning(self):
        return [int(number) for number in re.findall(r"by-s(\d+)", json.dumps(self.sent))]


@pytest.fixture
def start(workspace, monkeypatch):
    return lambda model, **params: Agent(workspace, monkeypatch, model, **params)


def test_an_older_claude_folds_in_an_open_round_and_keeps_its_newest_thinking(start):
    agent = start(OLDER).work(12)
    assert agent.bundle(EXPIRED) and agent.reasoning == [7, 8, 9, 10, 11]


@pytest.mark.parametrize("model", [NEWEST, GPT])
@pytest.mark.parametrize(
    "params", [{}, {"history": "rewrite"}, {"history": "rewrite", "budget": 3000}]
)
def test_an_open_turn_goes_back_untouched_in_every_mode(start, model, params):
    agent = start(model, **params).work(12)
    before = agent.sent
    assert not agent.bundle(EXPIRED) and agent.sent == before
    assert agent.reasoning == list(range(12))


def test_the_newest_claude_folds_when_the_user_speaks_and_loses_that_thinking_for_good(start):
    agent = start(NEWEST).work(12)
    assert agent.user_speaks(EXPIRED) and agent.reasoning == []
    folded = agent.sent
    assert agent.work(2).sent[: len(folded)] == folded and agent.reasoning == [12, 13]


def test_words_beside_results_do_not_end_a_tool_round(start):
    agent = start(NEWEST).work(12)
    agent.items.append(user("And hurry."))
    assert not agent.bundle(EXPIRED)


def test_gpt_folds_earlier_turns_and_keeps_the_reasoning_of_the_steps_that_stay(start):
    agent = start(GPT).work(8)
    agent.user_speaks()
    turn = len(agent.items) - 1
    agent.work(8)
    assert agent.bundle(EXPIRED) and agent.reasoning == list(range(8, 16))
    assert agent.sent[turn - len(agent.items) :] == agent.items[turn:]


@pytest.mark.parametrize("model", [NEWEST, GPT])
def test_a_status_view_of_an_open_turn_leaves_out_all_of_it(start, model):
    agent = start(model).work(12)
    agent.bundle(purpose="status")
    assert agent.reasoning == [] and agent.report["budget"]["met"]


def test_a_fork_keeps_the_cache_of_its_parent(start):
    agent = start(OLDER).work(12)
    parent = agent.sent
    agent.items += thinking_step("side", "Found.")
    agent.bundle(session="fork")
    assert agent.sent[: len(parent)] == parent


def test_another_model_has_no_cache_yet(start):
    agent = start(OLDER).work(12)
    agent.model = "claude-sonnet-4-5"
    assert agent.bundle()


def test_a_rejected_rewrite_is_taken_back_and_the_session_goes_on_frozen(start, workspace):
    agent = start(NEWEST, history="rewrite").work(12)
    agent.user_speaks(EXPIRED)
    first = agent.work(12).sent
    assert agent.user_speaks(EXPIRED)
    assert [alert["code"] for alert in agent.record(rejected=True)["alerts"]] == [
        "rewrite-rejected"
    ]
    agent.sidecar = InProcess(workspace)
    assert not agent.bundle(EXPIRED) and agent.report["history"] == "frozen"
    assert agent.sent[: len(first)] == first


def test_a_cache_that_outlives_its_stated_lifetime_is_kept(start):
    agent = start(OLDER).work(2)
    agent.record(cache_write_tokens=20_000)
    agent.bundle(1800)
    agent.record(cache_read_tokens=20_000)
    assert not agent.work(10).bundle(1500) and agent.bundle(EXPIRED)


def test_a_provider_that_caches_nothing_makes_every_rewrite_free(start):
    agent = start(OLDER).work(8)
    for _ in range(4):
        assert not agent.work(1).report["rewritten"]
        agent.record(input_tokens=20_000)
    assert agent.work(1).report["rewritten"]
