"""When the proxy may cut, and what it says when it may not."""

import re
from contextlib import aclosing
from dataclasses import replace

import aiohttp
import pytest

from ctxsieve.client import recall_tool
from ctxsieve.mcp.tools import TOOLS
from ctxsieve.providers.upstream import Upstream
from ctxsieve.proxy.engine import open_engine
from ctxsieve.proxy.server import Proxy
from ctxsieve.proxy.summary import summary
from tests.proxy.strict import results
from tests.support import run_cli

LOG = "".join(f"tests/test_a.py::test_case_{n} PASSED\n" for n in range(700))
OURS = recall_tool("openai-chat")["function"]
BASH = {"name": "bash", "parameters": {"properties": {"command": {"type": "string"}}}}
MEMORY = {"name": "recall", "description": "Recall a saved fact by its handle."}


def step(tool, arguments, output):
    call = {"id": tool, "type": "function", "function": {"name": tool, "arguments": arguments}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": tool, "content": output},
    ]


def number(text):
    return int(text.replace(",", ""))


TESTED = [{"role": "user", "content": "Test it."}, *step("bash", '{"command": "pytest -v"}', LOG)]


@pytest.fixture
def send(service, provider):
    async def send(*histories, tools, by_command=False):
        """Gives the last request as the provider got it, and all that the user was told."""
        told, engine = [], open_engine(service.workspace.roots)
        proxy = Proxy(replace(engine, recalls_by_command=by_command), told.append)
        declared = {"tools": [{"type": "function", "function": tool} for tool in tools]}
        async with aclosing(proxy), aiohttp.ClientSession() as http:
            url = f"{await proxy.listen(Upstream(provider.url))}/v1/chat/completions"
            for messages in histories:
                body = {"model": "gpt-5", "messages": messages} | (declared if tools else {})
                async with http.post(url, json=body) as response:
                    assert response.ok, await response.text()
        return provider.received[-1].body, "\n".join([*told, *summary(proxy.metrics)])

    return send


@pytest.mark.parametrize(
    "tool",
    [
        {"name": "CtxsieveRecall"},
        OURS | {"name": "recall"},
        OURS | {"name": "fetch_cut_text"},
        OURS | {"name": "mcp_1__recall", "description": f"[MCP] {TOOLS['recall'].description}"},
    ],
    ids=lambda tool: tool["name"],
)
async def test_our_tool_counts_under_any_name_and_its_result_stays_whole(send, tool):
    recalled = LOG.replace("test_a", "test_b")
    history = TESTED + step(tool["name"], '{"handle": "0123456789"}', recalled)
    sent, told = await send(history, tools=[BASH, tool])
    assert len(results(sent)[0]) < 1000 and results(sent)[1] == recalled
    assert "recall" not in told


async def test_without_it_the_user_hears_once_what_that_cost_and_how_to_mend_it(send):
    longer = TESTED + step("recall", '{"handle": "tea"}', "Green.")
    sent, told = await send(TESTED, longer, tools=[BASH, MEMORY])
    assert results(sent)[0] == LOG
    [once] = re.findall(r"That added ~([\d,]+) tokens \(~\$0\.\d+\)", told)
    [both] = re.findall(r"missed +~\$0\.\d+; ~([\d,]+) input tokens.*--recall-by-command", told)
    anew = [[{"role": "user", "content": "Test this."}, *it[1:]] for it in (TESTED, longer)]
    _, mended = await send(*anew, tools=[BASH, MEMORY, OURS])
    whole, cut = (number(re.search(r"sent ~(\S+) of", it)[1]) for it in (told, mended))
    assert number(both) == pytest.approx(2 * number(once), abs=2)
    assert number(both) == pytest.approx(whole - cut, rel=0.1)


async def test_a_shell_recalls_by_command_where_the_user_says_so(send):
    sent, _ = await send(TESTED, tools=[BASH], by_command=True)
    assert sent["messages"][0]["content"].count("run `ctxsieve recall HANDLE`") == 1
    command = "recall " + re.search(r"recall (\w+)\]", results(sent)[0])[1]
    printed = run_cli(*command.split()).stdout
    assert printed == LOG
    recall = step("sh", f'{{"command": "ctxsieve {command}"}}', printed)
    later, _ = await send(TESTED + recall, tools=[BASH], by_command=True)
    assert later["messages"][:3] == sent["messages"] and results(later)[1] == LOG


async def test_an_agent_that_acts_through_text_does_too(send):
    history = [
        {"role": "system", "content": "Reply with exactly one bash command in a code block."},
        {"role": "user", "content": "Test it."},
        {"role": "assistant", "content": "```bash\npytest -v\n```"},
        {"role": "user", "content": LOG},
    ]
    sent, _ = await send(history, tools=[], by_command=True)
    system, *_, result = (message["content"] for message in sent["messages"])
    assert "`ctxsieve recall HANDLE`" in system and len(result) < 1000


async def test_the_flag_cuts_nothing_for_an_agent_without_a_shell(send):
    sent, _ = await send(TESTED, tools=[MEMORY], by_command=True)
    assert sent["messages"] == TESTED
