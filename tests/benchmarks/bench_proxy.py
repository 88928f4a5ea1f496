"""What the proxy adds, beside a direct connection to the same scripted provider.

    python tests/benchmarks/bench_proxy.py [FOLDER]

The history is made of FOLDER's Python files, by default those of the standard library.
"""

import asyncio
import json
import os
import statistics
import sys
import sysconfig
import tempfile
import time
from itertools import cycle, pairwise
from pathlib import Path

import aiohttp
from aiohttp import web

from ctxsieve.proxy.scripted import ScriptedProvider, Turn, streamed_reply, whole_reply

HISTORY_CHARACTERS, RESULT_CHARACTERS = 400_000, 4000  # about 100,000 and 1,000 tokens
STEPS, STREAMS = 40, 20
EVENTS, EVENT_SECONDS = 150, 0.02
PATHS = {
    "anthropic": "/v1/messages",
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
}


class PacedProvider(ScriptedProvider):
    """It parses no request, so that a smaller one gives the proxy no head start."""

    paced = False

    async def answer(self, request, received):
        self.received.clear()
        text = "twelve " * (EVENTS if self.paced else 1)
        turn = Turn(text, (("bash", {"command": "ls"}),))
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in streamed_reply(received.format, whole_reply(received.format, turn, "m")):
            await response.write(event)
            if self.paced and b"twelve" in event:
                await asyncio.sleep(EVENT_SECONDS)
        return response


def pieces(folder):
    for file in cycle(sorted(folder.rglob("*.py"))[:2000]):
        text = file.read_text(errors="replace")
        for start in range(0, len(text) - RESULT_CHARACTERS, RESULT_CHARACTERS):
            yield f"{file.stem}_{start}.py", text[start : start + RESULT_CHARACTERS]


class Session:
    """An agent that reads a file at each step, under signed reasoning, with the recall tool."""

    def __init__(self, format, name, source, ahead=2):
        self.format, self.source = format, source
        self.items = [{"role": "user", "content": f"Review the code, task {name}"}]
        # It reaches the stated size halfway through the timed steps.
        for _ in range(HISTORY_CHARACTERS // RESULT_CHARACTERS - ahead):
            self.step()

    def step(self):
        (path, text), call = next(self.source), f"call_{len(self.items)}"
        function = {"name": "read", "arguments": json.dumps({"path": path})}
        thought = {"type": "thinking", "thinking": "Next.", "signature": call}
        use = {"type": "tool_use", "id": call, "name": "read", "input": {"path": path}}
        result = {"type": "tool_result", "tool_use_id": call, "content": text}
        self.items += {
            "anthropic": [
                {"role": "assistant", "content": [thought, use]},
                {"role": "user", "content": [result]},
            ],
            "openai-chat": [
                {"role": "assistant", "tool_calls": [{"id": call, "function": function}]},
                {"role": "tool", "tool_call_id": call, "content": text},
            ],
            "openai-responses": [
                {"type": "reasoning", "summary": [], "encrypted_content": call},
                {"type": "function_call", "call_id": call, **function},
                {"type": "function_call_output", "call_id": call, "output": text},
            ],
        }[self.format]
        field = "input" if self.format == "openai-responses" else "messages"
        tools = [{"name": "read"}, {"name": "ctxsieve_recall"}]
        body = {"model": "claude-opus-4-6", "stream": True, "tools": tools, field: self.items}
        return body


async def arrivals(http, url, body):
    """Milliseconds from sending to each piece of the reply."""
    start = time.perf_counter()
    async with http.post(url, data=body) as response:
        response.raise_for_status()
        return [(time.perf_counter() - start) * 1000 async for _ in response.content.iter_any()]


def encoded(body):
    return json.dumps(body).encode()


async def first_bytes(http, direct, proxy, source):
    for format, path in PATHS.items():
        session, pairs = Session(format, format, source, STEPS // 2), []
        for _ in range(STEPS + 1):
            body = encoded(session.step())
            pairs.append([(await arrivals(http, base + path, body))[0] for base in (direct, proxy)])
        cold, *added = [through - plain for plain, through in pairs]
        print(
            f"{format:17} direct p50 {statistics.median(plain for plain, _ in pairs):.1f} ms; "
            f"added p50 {statistics.median(added):.1f} ms (target 15), "
            f"p95 {statistics.quantiles(added, n=20)[-1]:.1f} ms; first request {cold:.0f} ms"
        )


async def concurrent(http, provider, direct, proxy, source):
    path = PATHS["anthropic"]
    sessions = [Session("anthropic", number, source) for number in range(STREAMS)]
    for session in sessions:
        await arrivals(http, proxy + path, encoded(session.step()))
    provider.paced = True
    bodies = [encoded(session.step()) for session in sessions]
    for name, base in (("direct", direct), ("proxied", proxy)):
        streams = await asyncio.gather(*(arrivals(http, base + path, body) for body in bodies))
        gaps = [later - earlier for times in streams for earlier, later in pairwise(times)]
        print(
            f"{STREAMS} streams, {name:8} an event every {EVENT_SECONDS * 1000:.0f} ms: "
            f"gap p99 {statistics.quantiles(gaps, n=100)[-1]:.0f} ms, longest {max(gaps):.0f} ms; "
            f"last first byte {max(times[0] for times in streams):.0f} ms, "
            f"all done {max(times[-1] for times in streams):.0f} ms"
        )


async def main(folder, scratch):
    provider, source = PacedProvider(None), pieces(folder)
    (scratch / "project" / ".git").mkdir(parents=True)
    environ = os.environ | {"CTXSIEVE_HOME": str(scratch / "state"), "CTXSIEVE_OFFLINE": "1"}
    async with provider.serving() as direct, aiohttp.ClientSession() as http:
        command = [sys.executable, "-m", "ctxsieve", "proxy", "--port", "0", "--upstream", direct]
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=scratch / "project",
            env=environ,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        try:
            proxy = (await process.stdout.readline()).decode().split()[2].rstrip(",")
            await first_bytes(http, direct, proxy, source)
            await concurrent(http, provider, direct, proxy, source)
        finally:
            process.terminate()
            await process.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        code = Path(sys.argv[1] if len(sys.argv) > 1 else sysconfig.get_path("stdlib"))
        asyncio.run(main(code, Path(temporary)))
