"""The stable address, served by the command that the editor runs."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager

import aiohttp

from ctxsieve.proxy.scripted import ScriptedProvider, Turn
from tests.cover.support import save, terminal
from tests.proxy.strict import traffic
from tests.support import CTXSIEVE

PLANS = [
    "The harbour launch moves to the ninth of March, before the rival's own event.",
    "Quarterly bonuses for the Lisbon warehouse are frozen until the audit closes.",
]


@asynccontextmanager
async def window(folder, plan):
    save(folder / ".ctxsieveignore", "plan.md\n")
    save(folder / "plan.md", plan)
    process = await asyncio.create_subprocess_exec(
        *CTXSIEVE, "address", "--serve", folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    await process.stdout.readline()
    try:
        yield process
    finally:
        process.stdin.close()
        assert await process.wait() == 0


async def post(url, text):
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    async with aiohttp.ClientSession() as http, asyncio.timeout(120):
        while True:
            try:
                async with http.post(f"{url}/chat/completions", json=body) as reply:
                    return reply.status
            except aiohttp.ClientConnectionError:
                await asyncio.sleep(0.1)


async def test_one_address_serves_all_windows_and_outlives_the_first(cover, home, tmp_path):
    provider = ScriptedProvider(lambda _: Turn("OK"))
    async with provider.serving() as upstream:
        chosen = {"providers": {"openai-compatible": {"settings": {"baseUrl": f"{upstream}/v1"}}}}
        file = save(home / ".cline/data/settings/providers.json", chosen)
        cover.protect("cline")
        url = json.loads(file.read_text())["providers"]["openai-compatible"]["settings"]["baseUrl"]
        async with window(tmp_path / "one", PLANS[0]) as first:
            assert await post(url, "Hello") == 200
            async with window(tmp_path / "two", PLANS[1]):
                assert await post(url, "\n".join(["Compare", *PLANS])) == 200
                first.stdin.close()
                await first.wait()
                assert await post(url, f"Shorten\n{PLANS[1]}") == 200
                assert await post(url.replace(url.split("/")[3], "0" * 24), "No token") == 404
    assert [received.path for received in provider.received] == ["/v1/chat/completions"] * 3
    assert "harbour" not in traffic(provider) and "Lisbon" not in traffic(provider)
    assert cover.status("cline")["lastTraffic"]


def test_cline_on_a_provider_that_cannot_be_redirected_runs_with_a_warning(cover, home, programs):
    save(home / ".cline/data/settings/providers.json", {"lastUsedProvider": "bedrock"})
    save(programs / "cline", "#!/bin/sh\necho ran\n", 0o755)
    cover.protect("cline")
    run = terminal("cline hi")
    assert run.stdout == "ran\n" and "not covered" in run.stderr and "bedrock" in run.stderr
