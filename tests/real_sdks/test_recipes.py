"""Each recipe in the docs, run from the docs' own text."""

import re

import pytest

from ctxsieve.providers.script import OUTPUT_TOKENS
from ctxsieve.service import Service
from tests.real_sdks.harness import ROOT, STEPS, check_task, node_program, python_program

PAGES = "\n".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
RECIPES = {
    name: (language, code)
    for language, name, code in re.findall(r"(?ms)^```(\w+) recipe=(\S+)\n(.*?)^```", PAGES)
}
NODE_PRELUDES = {
    "vercel-ai": 'import { task, tools } from "./tools.mjs";\n',
    "anthropic-ts": """
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { task, tools as own } from "./tools.mjs";
const tools = Object.entries(own)
  .map(([name, it]) => betaZodTool({ name, run: it.execute, ...it }));
""",
}
AGENTS_STREAMED = """
import asyncio
async def main():
    result = Runner.run_streamed(agent, task)
    async for event in result.stream_events():
        if getattr(getattr(event, "data", None), "type", "") == "response.output_text.delta":
            print(event.data.delta, end="")
asyncio.run(main())
"""
LANGCHAIN_STREAMED = """
import asyncio
async def main():
    async for chunk, _ in agent.astream({"messages": [task]}, stream_mode="messages"):
        print(chunk.text if chunk.type == "AIMessageChunk" else "", end="")
asyncio.run(main())
"""
# The same recipes as people will vary them: each pattern is replaced.
LAST_LINE = r"print\(.*\n\Z"
VARIANTS = {
    "anthropic threaded": {"    thread=False.*\n": ""},
    "openai-agents streamed": {LAST_LINE: AGENTS_STREAMED},
    "langchain streamed": {LAST_LINE: LANGCHAIN_STREAMED},
    "langchain anthropic": {
        "_openai": "_anthropic",
        "ChatOpenAI": "ChatAnthropic",
        "gpt-5": "claude-opus-4-6",
    },
    "pydantic-ai openai": {
        r"\.anthropic": ".openai",
        "AnthropicModel": "OpenAIResponsesModel",
        "AnthropicProvider": "OpenAIProvider",
        "claude-opus-4-6": "gpt-5",
    },
    "vercel-ai openai": {"anthropic": "openai", "Anthropic": "OpenAI", "claude-opus-4-6": "gpt-5"},
}


@pytest.mark.parametrize("case", [*RECIPES, *VARIANTS])
async def test_a_recipe_keeps_secrets_cuts_recalls_and_is_billed(workspace, tmp_path, case):
    name = case.split()[0]
    language, code = RECIPES[name]
    for pattern, replacement in VARIANTS.get(case, {}).items():
        code, found = re.subn(pattern, replacement, code)
        assert found
    if language == "python":
        command = python_program(tmp_path, code)
    else:
        command = node_program(tmp_path, NODE_PRELUDES[name] + code)
    await check_task(workspace, command, anthropic_path="/v1" if name == "vercel-ai" else "")
    [session] = Service([workspace]).ledger.sessions()
    assert session.totals.usage.output_tokens == STEPS * OUTPUT_TOKENS


@pytest.mark.parametrize("name", ["openai-agents", "pydantic-ai", "langchain"])
def test_a_framework_needs_five_lines_at_most(name):
    imports, setup, _ = RECIPES[name][1].split("\n\n")
    assert imports.count("ctxsieve") + len(setup.splitlines()) <= 5


async def test_the_agents_sdk_can_take_recall_from_our_mcp_server(workspace, tmp_path):
    """It gives that tool the bare name `recall`."""
    code = """
import asyncio, os
from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.mcp import MCPServerStdio

async def main():
    server = {"command": "ctxsieve", "args": ["mcp"], "env": dict(os.environ)}
    async with MCPServerStdio(server, client_session_timeout_seconds=120) as sieve:
        own = [function_tool(function) for function in tools]
        agent = Agent(name="Coder", model="gpt-5", tools=own, mcp_servers=[sieve])
        print((await Runner.run(agent, task)).final_output)

set_tracing_disabled(True)
asyncio.run(main())
"""
    await check_task(workspace, ["ctxsieve", "run", "--", *python_program(tmp_path, code)])
