"""Made-up agents at work, each with a sidecar of its own, and a provider that bills by size."""

import asyncio
import re
import threading
from contextlib import AsyncExitStack, contextmanager

from tests.proxy.strict import StrictProvider
from tests.runs import log, read, shell, source, user

FAILING = "FAILED tests/test_tax.py::test_cents - AssertionError\n=== 1 failed, 24 passed in 2s ==="
BUILD_LOG = f"{log('build', 200)}\nERROR cannot resolve shop.tax\n{log('link', 200)}\n"
LONG_REPLY = 9000  # tokens


class Harness:
    """One session. The cache holds all that the request before sent."""

    def __init__(self, sidecar, name, goal):
        self.sidecar, self.name, self.messages = sidecar, name, [user(goal)]
        self.requests = self.cached = 0

    def send(self, step=(), output=120):
        self.messages += step
        request = {"model": "claude-sonnet-5-5", "messages": self.messages}
        report = self.sidecar.call(
            "ctxsieve/context/bundle", session=self.name, format="openai-chat", request=request
        )["report"]
        size, cached = report["tokens"]["after"], 0 if report["rewritten"] else self.cached
        usage = {"cacheReadTokens": cached, "cacheWriteTokens": max(size - cached, 0)}
        self.requests, self.cached = report["sequence"], size
        self.sidecar.call(
            "ctxsieve/ledger/record",
            session=self.name,
            sequence=self.requests,
            usage=usage | {"outputTokens": output},
        )

    def run(self, command, result, output=120):
        self.send(shell(f"c{self.requests}", command, result), output)

    def work(self, count):
        for _ in range(count):
            n = self.requests
            name = f"part{n}"
            self.send(read(name, source(name, 4 + n * 7 % 23)), output=60 + n * 37 % 300)


class BillingProvider(StrictProvider):
    """For Anthropic's format. It answers a failed build at length."""

    pace = 0  # seconds for each answer

    async def answer(self, request, received):
        await asyncio.sleep(self.pace)
        response = await super().answer(request, received)
        newest = str(received.body["messages"][-2:]) if received.format else ""
        usage = {
            "input_tokens": len(newest) // 4,
            "cache_read_input_tokens": len(received.raw) // 4,
            "output_tokens": LONG_REPLY if "cannot resolve" in newest else 80,
        }
        body = response.body.decode()
        for name, count in usage.items():
            body = re.sub(rf'"{name}": ?\d+', f'"{name}": {count}', body)
        response.body = body.encode()
        return response


@contextmanager
def in_a_thread(provider):
    """Serves it, since Playwright keeps this thread's event loop to itself."""
    stack, loop = AsyncExitStack(), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    serving = stack.enter_async_context(provider.serving())
    provider.url = asyncio.run_coroutine_threadsafe(serving, loop).result()
    try:
        yield provider
    finally:
        asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
