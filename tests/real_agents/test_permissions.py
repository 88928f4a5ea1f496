"""With nobody to ask, an agent runs only the tools that ctxsieve has approved for it."""

import json

import pytest

from ctxsieve.proxy.scripted import Turn
from tests.fetch.site import html, serving, settings
from tests.proxy.strict import StrictProvider, results
from tests.real_agents.setups import Claude, Codex
from tests.real_agents.test_agents import ctxsieve, is_step, named


@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=named)
async def test_memory_is_approved_and_fetch_is_not(agent, environ, home, workspace):
    def call(tool, **arguments):
        name = f"mcp__ctxsieve__{tool}"
        if isinstance(agent, Codex):
            return "exec", f"text(await tools.{name}({json.dumps(arguments)}))"
        return name, arguments

    def script(received):
        if not is_step(received):
            return Turn("A title")
        seen[:] = results(received.body)
        return Turn("Next.", (calls[len(seen)],)) if len(seen) < len(calls) else Turn("All done.")

    settings(home, 'mcp_tool = true\nallow = ["localhost"]')
    seen, provider = [], StrictProvider(script)
    with serving() as site:
        site.pages["/"] = html("<p>Sencha</p>")
        calls = [call("memory", action="put", name="ci", kind="tool", text="Use make")]
        calls.append(call("fetch", url=site.url))
        async with provider.serving() as url:
            setup = agent.with_key(home, workspace, url)
            run = await ctxsieve(environ | setup.environ, "run", "--", *setup.command, "Go")
    assert "All done." in run.stdout, run.stdout + run.stderr
    assert "Saved ci." in seen[0]
    assert "permission" in seen[1] or "approval" in seen[1], seen[1]
    assert not site.requests
