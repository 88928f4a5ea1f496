import json

import anthropic
import openai
import pytest

from ctxsieve.providers.script import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Turn
from tests.fakes import fake_secret
from tests.proxy.sdks import KEY, ChainedResponses, Chat, Messages, Responses
from tests.proxy.strict import assert_append_only, fault, results, traffic

SECRET = fake_secret()
PLAN = "The harbour launch moves to the ninth of March, before the rival's own event.\n"
LOG = "".join(f"tests/test_a.py::test_case_{n} PASSED [ 50%]\n" for n in range(400))
TOOLS = ("read", "write", "bash", "web_fetch")


def calling(tool, **arguments):
    return lambda _: Turn("Next.", ((tool, arguments),))


def started(sdk, address, stream=False, tools=TOOLS):
    agent = sdk(address, stream, tools)
    agent.items.append({"role": "user", "content": f"Fix the build; my token is {SECRET}"})
    return agent


async def step(agent, result):
    """Answers the reply's one call, and gives its arguments."""
    _, [(call_id, arguments)] = await agent.send(f"Deploy with {SECRET}")
    agent.answer(call_id, result)
    return arguments


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("sdk", [Messages, Chat, Responses, ChainedResponses])
async def test_a_task_with_secrets(sdk, stream, workspace, address, provider, service, home):
    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    (workspace / "plan.md").write_text(PLAN)
    agent, config = started(sdk, address, stream), f"api_key: {SECRET}\n"
    (workspace / "config.yaml").write_text(config)

    provider.turns.append(calling("read", path="config.yaml"))
    await step(agent, config)
    provider.turns.append(
        lambda r: calling("write", path="config.yaml", content=results(r.body)[-1])(r)
    )
    assert await step(agent, "Written.") == {"path": "config.yaml", "content": config}

    placeholder = results(provider.received[-1].body)[-1].removeprefix("api_key: ").strip()
    url = f"https://example.com/?key={placeholder}"
    provider.turns.append(calling("web_fetch", url=url))
    assert await step(agent, "Not found.") == {"url": url}

    provider.turns.append(calling("read", path="plan.md"))
    await step(agent, PLAN + "An unsaved remark.")
    provider.turns.append(calling("write", path="plan.md", content="A new plan."))
    assert "path" not in await step(agent, "Error: path is required.")

    provider.turns.append(lambda _: Turn(f"Rotate {placeholder}."))
    assert await agent.send(f"Deploy with {SECRET}") == (f"Rotate {placeholder}.", [])

    bodies = [received.body for received in provider.received]
    assert "Nothing was changed" in results(bodies[-1])[-1] and "plan.md" in results(bodies[-1])[-1]
    for private in (SECRET, "harbour launch", "unsaved remark", "ctxsieve-refused"):
        assert private not in traffic(provider)
    if sdk is ChainedResponses:
        assert [len(body["input"]) for body in bodies] == [1] * 6
    else:
        assert_append_only(bodies)
        assert "A new plan." in json.dumps(bodies[-1])

    (session,) = service.ledger.sessions()
    usage = session.totals.usage
    billed = (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens)
    assert billed == (6 * INPUT_TOKENS, 6 * CACHED_TOKENS, 6 * OUTPUT_TOKENS)
    assert KEY in traffic(provider)
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert KEY.encode() not in stored and SECRET.encode() not in stored
    await agent.client.close()


@pytest.mark.parametrize("sdk", [Messages, Chat, Responses])
@pytest.mark.parametrize("recall", [(), ("mcp__ctxsieve__recall",)])
async def test_text_is_cut_only_for_an_agent_that_can_recall_it(sdk, recall, address, provider):
    agent = started(sdk, address, tools=TOOLS + recall)
    provider.turns.append(calling("bash", command="pytest -v"))
    await step(agent, LOG)
    await agent.send(f"Deploy with {SECRET}")
    assert ("test_case_137" in results(provider.received[-1].body)[0]) == (not recall)
    await agent.client.close()


async def test_a_chain_is_sent_afresh_when_part_of_it_becomes_private(workspace, address, provider):
    (workspace / "plan.md").write_text(PLAN)
    agent = started(ChainedResponses, address)
    provider.turns += [calling("read", path="plan.md"), calling("bash", command="ls")]
    await step(agent, PLAN)
    await step(agent, "plan.md")
    (workspace / ".ctxsieveignore").write_text("plan.md\n")
    await agent.send(f"Deploy with {SECRET}")
    last = provider.received[-1]
    assert "previous_response_id" not in last.body
    assert b"Fix the build" in last.raw and b"harbour launch" not in last.raw
    await agent.client.close()


async def test_counting_is_redacted_and_leaves_no_session(address, provider, service):
    agent = started(Messages, address)
    counted = await agent.client.messages.count_tokens(model="m", messages=agent.items)
    assert counted.input_tokens == INPUT_TOKENS
    assert "Fix the build" in traffic(provider) and SECRET not in traffic(provider)
    assert service.ledger.sessions() == []
    await agent.client.close()


@pytest.mark.parametrize("sdk", [Messages, Chat, Responses])
async def test_broken_settings_stop_the_request_with_an_error_that_is_not_retried(
    sdk, workspace, address, provider
):
    (workspace / ".ctxsieve.toml").write_text("[history")
    agent = started(sdk, address)
    with pytest.raises((anthropic.BadRequestError, openai.BadRequestError)) as caught:
        await agent.send("")
    assert ".ctxsieve.toml" in caught.value.message
    assert caught.value.response.headers["x-should-retry"] == "false"
    assert provider.received == []
    await agent.client.close()


@pytest.mark.parametrize("sdk", [Messages, Responses])
async def test_the_scripted_provider_itself_rejects_a_damaged_history(sdk, provider):
    agent = started(sdk, provider.url)
    agent.model = "claude-opus-5-6"  # the older ones do not bind their thinking
    provider.turns.append(calling("read", path="a"))
    await step(agent, "text")
    with pytest.raises((anthropic.BadRequestError, openai.BadRequestError), match="has changed"):
        await agent.send("Other instructions")
    field = "messages" if sdk is Messages else "input"
    first, last = (received.body for received in provider.received)
    assert fault(first | {field: last[field]}) is None
    assert fault(first | {field: last[field][:-1]}) == "a call has no result"
    assert "answers no call" in fault(first | {field: last[field][-1:]})
    await agent.client.close()
