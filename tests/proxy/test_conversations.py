"""Requests that name no session, and begin with the same prompt."""

import asyncio
import time
from contextlib import aclosing
from itertools import count

import pytest

from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.scripted import Turn
from ctxsieve.proxy.server import Proxy
from ctxsieve.session import conversations, retention
from ctxsieve.store.keys import CONVERSATIONS
from ctxsieve_protocol.context import BUNDLE, BundleParams
from tests.proxy.sdks import ChainedResponses, Chat, Messages, Responses

PROMPT = {"role": "user", "content": "Is this ticket urgent?"}


def requests_of(service):
    """Each session's count, by what follows the name of the first."""
    found = {it.name: it.totals.requests for it in service.ledger.sessions()}
    first = min(found, key=len)
    return {name.removeprefix(first): requests for name, requests in found.items()}


async def post(http, *messages):
    body = {"model": "gpt-5", "messages": messages}
    async with http.post("/v1/chat/completions", json=body) as response:
        return (await response.json())["choices"][0]["message"] if response.ok else None


def user(text):
    return {"role": "user", "content": text}


async def test_120_calls_with_one_prompt_are_120_sessions(http, service):
    await asyncio.gather(*(post(http, PROMPT) for _ in range(120)))
    assert requests_of(service) == {"": 1} | {f"-{n}": 1 for n in range(2, 121)}


@pytest.mark.parametrize("calls", [True, False])
@pytest.mark.parametrize(("kind", "stream"), [(Messages, True), (Responses, True), (Chat, False)])
async def test_follow_ups_find_their_session_after_a_restart(
    address, provider, service, kind, stream, calls
):
    numbers = count()
    call = (("bash", {"command": "ls"}),) if calls else ()
    provider.turns += [lambda _: Turn("Well." if calls else f"Take {next(numbers)}.", call)] * 9

    async def step(agent):
        _, made = await agent.send("Be brief.")
        agent.answer(made[0][0], "a.txt") if calls else agent.items.append(user("Go on."))

    agents = [kind(address, stream, ["bash"]) for _ in range(3)]
    for agent in agents:
        agent.items.append(PROMPT)
        await step(agent)
    async with aclosing(Proxy(open_engine(service.workspace.roots), print)) as proxy:
        again = await proxy.listen(Upstream(provider.url))
        for index in (0, 2, 0, 0):
            agents[index].client.base_url = again + ("" if kind is Messages else "/v1")
            await step(agents[index])
    await asyncio.gather(*(agent.client.close() for agent in agents))
    assert requests_of(service) == {"": 4, "-2": 1, "-3": 2}


async def test_a_stored_response_keeps_its_session(address, service):
    for _ in range(2):
        agent = ChainedResponses(address, False, ())
        for message in (PROMPT, user("Why?")):
            agent.items.append(message)
            await agent.send("Be brief.")
        await agent.client.close()
    assert requests_of(service) == {"": 2, "-2": 2}


async def test_a_retry_keeps_the_session_of_the_request_that_failed(http, provider, service):
    provider.refuses = lambda body: len(provider.received) < 3
    assert [bool(await post(http, PROMPT)) for _ in range(4)] == [False, False, True, True]
    assert requests_of(service) == {"": 3, "-2": 1}


async def test_runs_that_repeat_each_other_stay_apart(http, service):
    for _ in range(2):
        history = [PROMPT]
        for _ in range(8):
            history += [await post(http, *history), user("Go on.")]
    assert requests_of(service) == {"": 8, "-2": 8}


async def test_examples_in_a_prompt_are_part_of_the_opening(http, service):
    examples = PROMPT, {"role": "assistant", "content": "Done."}
    for ticket in ("The site is down.", "A typo.", "A typo."):
        await post(http, *examples, user(ticket))
    assert requests_of(service) == {"": 1, "-2": 1, "-3": 1}


async def test_a_harness_that_rewords_replies_keeps_its_session(http, service):
    await post(http, PROMPT)
    history = [PROMPT]
    for number in range(3):
        await post(http, *history)
        history += [{"role": "assistant", "content": f"Step {number}"}, user("Go on.")]
    assert requests_of(service) == {"": 1, "-2": 3}


async def test_a_session_from_before_there_were_links_goes_on(http, service):
    name = f"proxy-{service.store.fingerprint(PROMPT['content'])[:12]}"
    request = {"messages": [PROMPT]}
    service.call(BUNDLE, BundleParams(session=name, format="openai-chat", request=request))
    await post(http, PROMPT)
    await post(http, PROMPT, {"role": "assistant", "content": "It is."}, user("Why?"))
    assert requests_of(service) == {"": 2, "-2": 1}


async def test_links_last_as_long_as_their_sessions(http, service):
    await post(http, PROMPT, await post(http, PROMPT), user("Why?"))
    links = service.store.count(CONVERSATIONS)
    conversations.collect(service.store, time.time() + 1)
    assert service.store.count(CONVERSATIONS) >= links - 1 > 0
    retention.collect(service.store, days=-1)
    assert service.store.count(CONVERSATIONS) == 0
