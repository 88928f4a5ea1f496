"""What the transport adds to a bundle request, and how soon the command line and server start."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ctxsieve.client import Client
from ctxsieve.lsp import messages
from ctxsieve_protocol.context import BUNDLE, BundleParams, BundleResult
from ctxsieve_protocol.framing import Framer, frame

# The real server, with a service that hands each request straight back.
ECHO = """
from ctxsieve.cli import main
from ctxsieve.service import Service
from ctxsieve_protocol.context import BundleResult, Report, Tokens
report = Report(sequence=1, model=None, history="frozen", rewritten=False, cost=None, budget=None,
    tokens=Tokens(before=1, after=1, estimated=True), cuts=[], findings=[], alerts=[])
Service.call = lambda self, method, params: BundleResult(request=params.request, report=report)
main(["serve"])
"""


def sample_request(size=300_000):
    source = Path(json.__file__).read_text()
    steps = []
    for n in range(size // 2250):
        function = {"name": "bash", "arguments": json.dumps({"command": f"cat file{n}.py"})}
        steps.append({"role": "assistant", "tool_calls": [{"id": str(n), "function": function}]})
        steps.append({"role": "tool", "tool_call_id": str(n), "content": source[n : n + 2000]})
    return {"messages": steps}


def milliseconds(work, rounds, clock=time.perf_counter):
    times = []
    for _ in range(rounds):
        start = clock()
        work()
        times.append(1000 * (clock() - start))
    return f"{statistics.median(times):8.1f} ms"


def main():
    params = {"session": "s", "format": "openai-chat", "request": sample_request()}
    data = frame(json.dumps({"id": 1, "method": BUNDLE.name, "params": params}).encode())
    with Client(command=[sys.executable, "-c", ECHO]) as sieve:
        report = sieve.bundle(**params).report

        def server_side():
            [body] = Framer().feed(data)
            request = BundleParams.model_validate(messages.decode(body)["params"]).request
            frame(messages.encode_result(1, BundleResult(request=request, report=report)))

        size = f"{len(data) // 1000} KB"
        print(milliseconds(server_side, 200, time.process_time), f"CPU to read and write {size}")
        print(milliseconds(lambda: sieve.bundle(**params), 200), "round trip, client included")
        print(
            milliseconds(lambda: sieve.bundle(**params | {"request": {}}), 200), "empty round trip"
        )
    command = [sys.executable, "-I", "-m", "ctxsieve", "--help"]
    print(milliseconds(lambda: subprocess.check_output(command), 9), "ctxsieve --help")
    print(milliseconds(lambda: Client().__enter__().close(), 5), "start, initialize and exit")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CTXSIEVE_HOME=home, CTXSIEVE_OFFLINE="1")
        main()
