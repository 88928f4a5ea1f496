"""CPU time, children included, until the commands that run most often have done their first job.

python -m tests.benchmarks.bench_startup [PYTHON of another version, to run beside this one]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ctxsieve_protocol.framing import Framer, frame
from tests import fakes

ROUNDS = 5
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "TIKTOKEN_CACHE_DIR")
REQUEST = {"model": "gpt-5", "messages": [{"role": "user", "content": "Why does the build fail?"}]}


def run_true(start):
    process = start("exec", "--", "true")
    assert process.communicate()[0] == b"" and process.returncode == 0


def first_bundle(start):
    server, framer = start("serve"), Framer()
    bundle = {"session": os.urandom(4).hex(), "format": "openai-chat", "request": REQUEST}
    for message in (
        {"id": 1, "method": "initialize", "params": {"processId": None, "capabilities": {}}},
        {"method": "initialized", "params": {}},
        {"id": 2, "method": "ctxsieve/context/bundle", "params": bundle},
    ):
        os.write(server.stdin.fileno(), frame(json.dumps({"jsonrpc": "2.0", **message}).encode()))
        replies = []
        while "id" in message and not replies:
            data = os.read(server.stdout.fileno(), 1 << 16)
            assert data, "the server has ended"
            replies = [
                r for r in map(json.loads, framer.feed(data)) if r.get("id") == message["id"]
            ]
        assert all("result" in reply for reply in replies), replies
    server.kill()
    server.communicate()


def mcp_tools(start):
    server = start("mcp")
    client = {"name": "bench", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ):
        os.write(server.stdin.fileno(), json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        if "id" in message:
            assert "result" in json.loads(server.stdout.readline())
    server.kill()
    server.communicate()


def starter(python, folder, stderr=None):
    # The environment is bare, so the first round leaves bytecode, as an installation does.
    environ = {"HOME": str(folder), "CTXSIEVE_HOME": str(folder / "state"), "CTXSIEVE_OFFLINE": "1"}
    environ |= {name: value for name, value in os.environ.items() if name in KEPT_VARIABLES}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
    return lambda *arguments: subprocess.Popen(
        [*python, "-m", "ctxsieve", *arguments], cwd=folder / "app", env=environ, **streams
    )


def cpu_seconds(job, python, folder):
    before = sum(os.times()[2:4])
    job(starter([python], folder))
    return sum(os.times()[2:4]) - before


def measure(job, pythons, files):
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(pythons))]
        for folder in folders:
            (folder / "app").mkdir(parents=True)
            for name, text in files.items():
                (folder / "app" / name).write_text(text)
        pairs = list(zip(pythons, folders, strict=True))
        rounds = [[cpu_seconds(job, *pair) for pair in pairs] for _ in range(ROUNDS + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def main():
    pythons = [sys.executable, *sys.argv[1:2]]
    plain = {"app.py": "print('hello')\n"}
    private = plain | {".env": f"DB_PASSWORD={fakes.noise(20)}\nPORT=8080\n"}
    for label, job, files in (
        ("exec -- true", run_true, plain),
        ("exec -- true, with a .env", run_true, private),
        ("exec -- true, with settings", run_true, plain | {".ctxsieve.toml": "[privacy]\n"}),
        ("serve to its first bundle", first_bundle, plain),
        ("serve to its first bundle, with a .env", first_bundle, private),
        ("mcp to its list of tools", mcp_tools, plain),
    ):
        ours, *others = measure(job, pythons, files)
        beside = "".join(f", against {other:.2f} s: {ours / other:.0%}" for other in others)
        print(f"{label}: {ours:.2f} s{beside}")


if __name__ == "__main__":
    main()
