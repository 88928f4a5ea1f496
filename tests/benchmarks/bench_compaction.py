"""CPU time of shortening one result: typical ones, huge ones and awkward ones.

python tests/benchmarks/bench_compaction.py [FOLDER of runs, each {"messages": [...]}]
"""

import json
import random
import sys
import time
from pathlib import Path

from ctxsieve.actions import action_of, shell_action
from ctxsieve.compaction.dedup import DedupIndex
from ctxsieve.compaction.shorten import shorten
from ctxsieve.transcript import Kind, Message, Part, Role

HANDLE, GOAL = "0123456789", "Fix the timeout in sync_orders (orders.py)"
MB = 1_000_000
rng = random.Random(1)


def lines(size, make):
    made, total = [], 0
    while total < size:
        made.append(make(len(made)))
        total += len(made[-1]) + 1
    return "\n".join(made)


def word():
    return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(3, 9)))


def served(n):
    level = "ERROR" if n % 5000 == 7 else "INFO"
    return f"2026-01-05 10:00:{n % 60:02} {level} request {rng.getrandbits(48):x} took {n % 97} ms"


def cases():
    yield "2 KB file", "cat -n a.py", lines(2000, lambda n: f"{n + 1:6}\t    {word()} = {word()}()")
    yield "2 KB log", "./serve", lines(2000, served)
    yield "10 MB log", "./serve", lines(10 * MB, served)
    yield (
        "10 MB of errors",
        "make",
        lines(10 * MB, lambda n: f"{word()}.c:{n}: error: {word() * 6}"),
    )
    yield "10 MB of passes", "jest", lines(10 * MB, lambda n: f"  \x1b[32m✓\x1b[0m adds {n} items")
    yield "10 MB of tiny lines", "seq 9999999", lines(10 * MB, str)
    yield "10 MB of hits", "rg x", lines(10 * MB, lambda n: f"src/{n // 9}.py:{n}:x = {word() * 5}")
    rows = [{"id": n, "name": word(), "tags": [word(), word()]} for n in range(100_000)]
    yield "10 MB of JSON", "curl x", json.dumps(rows, indent=2)
    for filler in ("a", " ", "a/", "1 ", "[a](", '"', "<table>", "error ", "\x1b[", "a:", "\n"):
        for command in ("./run", "rg x", "find .", "cat a", "git diff"):
            yield f"1 MB of {filler!r}", command, filler * (MB // len(filler))
        yield f"1 MB of {filler!r}", "curl x", "<html>" + filler * (MB // len(filler))


def timed(text, action, **options):
    started = time.process_time()
    result = shorten(text, action, handle=HANDLE, goal=GOAL, **options)
    return time.process_time() - started, result.text if result else text


def replay(path):
    seen, calls = DedupIndex(), {}
    for index, message in enumerate(json.loads(path.read_bytes())["messages"]):
        parts = [Part(Kind.TEXT, message.get("content") or "")]
        for call in message.get("tool_calls") or ():
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            calls[call["id"]] = Part(Kind.CALL, arguments, call["id"], name)
            parts.append(calls[call["id"]])
        if call_id := message.get("tool_call_id"):
            seconds, text = timed(message["content"], action_of(calls[call_id]), seen=seen)
            parts = [Part(Kind.RESULT, text, call_id)]
            yield seconds
        seen.add(index, Message(Role(message["role"]), tuple(parts)), calls)


def main():
    timed("<html><p>" + "Loads the converter. " * 20, shell_action("curl x"))
    slowest = {}
    for name, command, text in cases():
        repeats = 20 if len(text) < MB // 2 else 1
        seconds = min(timed(text, shell_action(command))[0] for _ in range(repeats))
        slowest[name] = max(slowest.get(name, (0, "")), (seconds, command))
    for name, (seconds, command) in slowest.items():
        print(f"{name:24}{seconds * 1000:9.2f} ms  {command}")
    for folder in sys.argv[1:]:
        times = sorted(t for path in sorted(Path(folder).glob("*.json")) for t in replay(path))
        p50, p95 = (1000 * times[len(times) * share // 100] for share in (50, 95))
        print(f"{len(times)} recorded results: p50 {p50:.2f} ms, p95 {p95:.2f} ms")


if __name__ == "__main__":
    main()
